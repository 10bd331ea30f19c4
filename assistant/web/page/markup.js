// Draws the tree that Fireside makes of a reply's Markdown. No element that could load anything is among these.

import { action, h, toast } from "./dom.js";

const PLAIN = new Set(["p", "blockquote", "hr", "strong", "em", "s", "code", "thead", "tbody", "tr", "th", "td"]);
const ADDRESS = /^(https?:\/\/|mailto:|www\.)/;

export const copy = (text) => navigator.clipboard.writeText(text).then(() => toast("Copied."));

export function draw(node) {
  if (typeof node === "string") return node;
  const [tag, detail, children] = node;
  const inside = children.map(draw);
  if (tag === "a" && ADDRESS.test(detail)) return link(detail, inside);
  if (tag === "pre") return code(detail, inside);
  if (tag === "table") return h("div", { class: "wide", tabindex: "0" }, h("table", {}, inside));
  if (tag === "ul" || tag === "ol") return h(tag, { role: "list", dir: "auto" }, inside);
  if (tag === "li") return h("li", {}, h("span", { class: "mark" }, detail), h("div", {}, inside));
  if (/^h\d$/.test(tag)) return h(tag < "h3" ? "h3" : "h4", { dir: "auto" }, inside);
  return h(PLAIN.has(tag) ? tag : "span", { "data-detail": detail, dir: tag === "p" && "auto" }, inside);
}

// The address is shown, and has no `href`, which a browser may look up or connect to before any click.
function link(address, inside) {
  const follow = () => open(address.replace(/^www\./, "https://www."), "_blank", "noopener,noreferrer");
  const onkeydown = (event) => event.key === "Enter" && follow();
  const words = h("a", { role: "link", tabindex: "0", onclick: follow, onkeydown }, inside);
  return h("span", {}, words, " ", h("small", {}, `(${address})`));
}

function code(language, inside) {
  const lines = h("pre", { tabindex: "0" }, h("code", {}, inside));
  return h(
    "figure",
    {},
    h(
      "figcaption",
      {},
      h("span", {}, language),
      action("Copy", () => copy(lines.textContent), "the code"),
    ),
    lines,
  );
}
