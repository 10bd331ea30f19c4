// What a chat shows until the user has spoken in it.

import { h } from "./dom.js";
import { clock, joined, nearDay } from "./words.js";

const MOST_PLANS = 5;

function greeting({ incognito, project, walled, isFirst }) {
  if (incognito)
    return ["Incognito", "Fireside can use what it already knows, but this chat is gone once you leave it or lock."];
  if (project) {
    const outside = walled ? "only your name and standing instructions" : "all that is in no other project";
    return [project, `What you say here is recalled only in this project. Of the rest, it knows ${outside}.`];
  }
  if (isFirst)
    return [
      "Make yourself at home.",
      "Ask anything, or tell Fireside about yourself. What matters is remembered in every later chat.",
    ];
  return ["What’s on your mind?", "Earlier chats are recalled when they help."];
}

export function drawWelcome(setting) {
  const [heading, text] = greeting(setting);
  const plan = ({ on, at, text }) =>
    h("li", {}, h("span", {}, joined(nearDay(on), at && clock(at))), h("span", { dir: "auto" }, text));
  return h(
    "div",
    { class: "welcome" },
    !setting.hasBegun && [h("h2", { dir: "auto" }, heading), h("p", { class: "muted" }, text)],
    setting.today.length && h("ul", { "aria-label": "Coming up" }, setting.today.slice(0, MOST_PLANS).map(plan)),
  );
}
