// Finding a message: by its words while they are typed, and also by meaning and time after a pause.

import { button, h, merged, patch } from "./dom.js";
import { here, page, views } from "./place.js";
import { call, hear } from "./service.js";
import { counted, day, joined } from "./words.js";

const PAUSE = 400; // Milliseconds.
const BEFORE_A_MATCH = 60; // Characters.

let [quick, timer] = [true, 0];
const results = h("div", { class: "hits" });
const summary = h("p", { class: "muted", role: "status" });
const input = h("input", {
  dir: "auto",
  "aria-label": "Search your chats",
  placeholder: "Words, a subject, or a time such as “last March”",
});

function marked(text, words) {
  const sought = words.match(/[\p{L}\p{N}]{2,}/gu);
  if (!sought) return text;
  const pattern = new RegExp(`(${sought.join("|")})`, "iu");
  const start = Math.max(0, text.search(pattern) - BEFORE_A_MATCH);
  const shown = start ? `…${text.slice(start).replace(/^\S{0,20}\s/, "")}` : text;
  return shown.split(pattern).map((part, place) => (place % 2 ? h("mark", {}, part) : part));
}

function drawHit({ id, chat, role, at, text, words, title }) {
  const where = h("small", {}, joined(title, role === "user" ? "You" : "Fireside", day(at)));
  return button([where, h("span", { dir: "auto" }, marked(text, words))], () => views.chat.open({ key: chat }, id));
}

const refresh = merged(async () => {
  const [words, isQuick] = [input.value, quick];
  const hits = words.trim() ? await call("search", { words, project: here.project, quick: isQuick }) : [];
  const titles = new Map(here.chats?.map(({ id, title }) => [id, title]));
  patch(
    results,
    hits.map((hit) => ({ ...hit, words, title: titles.get(hit.chat) })),
    drawHit,
  );
  const found = hits.length ? counted(hits.length, "message") : isQuick ? "Looking…" : "Nothing was found";
  summary.textContent = joined(words.trim() && found, here.project && `Only in ${here.project}`);
});

input.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(() => ((quick = false), refresh()), PAUSE);
  quick = true;
  refresh();
});

hear("WordsErased", () => ((input.value = ""), results.replaceChildren()));

export const search = {
  element: page("Search", h("search", {}, input), summary, results),
  refresh,
  focus: () => (input.focus(), input.select()),
};
