// Where the user is, and what is around them. The address bar knows none of it.

import { h, merged } from "./dom.js";
import { call, tell } from "./service.js";

export const here = {
  view: null,
  project: "",
  key: "",
  isIncognito: false,
  chats: null,
  projects: [],
  due: [],
  to_review: 0,
  notices: [],
};
export const stage = h("div", { class: "stage" });
export const views = {}; // By name: each has an element and `refresh`, and may have `focus`.

export const moved = () => tell("moved");

export const lookAround = merged(async () => {
  Object.assign(here, await call("surroundings"));
  moved();
});

export async function visit(name, { isFresh = false } = {}) {
  const view = (here.view = views[name]);
  if (stage.firstChild !== view.element) stage.replaceChildren(view.element);
  document.body.classList.remove("choosing");
  moved();
  view.focus ? view.focus() : view.element.querySelector("h1").focus();
  if (!isFresh) await view.refresh();
}

export async function goToMessage(message_id) {
  const { conversation } = await call("chats.message", { message_id });
  await views.chat.open({ key: conversation }, message_id);
}

export function page(title, ...contents) {
  const heading = h("h1", { tabindex: "-1" }, title);
  return h("div", { class: "scroll" }, h("div", { class: "column page" }, heading, contents));
}

// One line of a list: its words, a remark, and what can be done with it.
export const row = ({ lead, words, remark, actions = [], faint = false }) =>
  h(
    "div",
    { class: faint ? "row faint" : "row" },
    lead,
    h("div", { class: "words" }, h("span", { dir: "auto" }, words), remark && h("small", {}, remark)),
    h("div", { class: "actions" }, actions),
  );

export const empty = (words) => h("p", { class: "empty" }, words);
