// The coming days, and the lists.

import { action, button, h, merged, patch, toast } from "./dom.js";
import { ask } from "./forms.js";
import { empty, page, row } from "./place.js";
import { call } from "./service.js";
import { capital, clock, day, daysAgo, joined, nearDay } from "./words.js";

const WHEN = { label: "When", placeholder: "such as: Friday at 9, in 20 minutes, every Monday" };

let steps = 0;
const [days, lists, stretch] = [h("div"), h("div"), h("span", { role: "status" })];

async function change(name, body) {
  const { id, text } = await call(`planner.${name}`, body);
  toast(text, () => call("planner.undo", { change_id: id }));
}

const schedule = () =>
  ask("Add to the agenda", {
    fields: [{ label: "What" }, WHEN, { label: "Remind me. It rings if Fireside is running", type: "checkbox" }],
    verb: "Add",
    submit: (words, when, rings) => change("schedule", { words, when, rings }),
  });

const addTo = (name) =>
  ask("Add to a list", {
    fields: [{ label: "Item" }, { label: "List. A new name starts one", value: name }],
    verb: "Add",
    submit: (words, listed) => change("add", { words, listed }),
  });

const move = ({ id, text, repeats }) =>
  ask("Move", {
    text: repeats ? `${text}: it repeats, and all its times move.` : text,
    fields: [WHEN],
    verb: "Move",
    submit: (when) => change("move", { id, when }),
  });

const finish = ({ id, on, repeats }, done) => change("finish", { id, done, on: repeats ? on : null });

const remove = (item) =>
  item.repeats
    ? ask(`Remove ${item.text}`, {
        fields: [{ label: `Every time, and not only on ${day(item.on)}`, type: "checkbox" }],
        verb: "Remove",
        submit: (always) => finish(always ? { id: item.id } : item, false),
      })
    : finish(item, false);

const tickOff = (item) => button("", () => finish(item, true), { class: "tick", "aria-label": `Done: ${item.text}` });
const choices = (item) => [
  action("Move", () => move(item), item.text),
  action("Remove", () => remove(item), item.text),
];

export const dueRow = (item) =>
  row({
    words: [h("strong", {}, "Reminder: "), item.text],
    remark: joined(daysAgo(item.on) && day(item.on), item.at && clock(item.at)),
    actions: [
      action("Done", () => change("finish", { id: item.id, done: true, on: item.on }), item.text),
      action("Snooze", () => change("snooze", { id: item.id }), item.text),
    ],
  });

function drawDay(line) {
  if (!line)
    return empty(
      "Nothing is on in these days. Mention a plan in a chat, as in “dentist on Friday at 3”, or add one here.",
    );
  if (typeof line === "string") return h("h3", {}, nearDay(line), h("small", {}, day(line)));
  const until = line.until && `${line.vague ? "by" : "until"} ${day(line.until)}`;
  const remark = joined(
    line.at && clock(line.at),
    line.kind !== "event" && line.kind,
    until,
    line.repeats,
    line.project,
  );
  return row({ lead: tickOff(line), words: line.text, remark, actions: choices(line) });
}

function drawList(line) {
  if (!line)
    return empty("There are no lists yet. Say “add milk to the shopping list” in a chat, or add something here.");
  if (line.name)
    return h("h3", {}, capital(line.name), !line.project && action("Add", () => addTo(line.name), `to ${line.name}`));
  return row({
    lead: tickOff(line),
    words: line.text,
    remark: line.due && `due ${day(line.due)}`,
    actions: choices(line),
  });
}

const refresh = merged(async () => {
  const shown = await call("agenda", { steps });
  stretch.textContent = `${day(shown.first)} – ${day(shown.last)}`;
  const dated = [...Map.groupBy(shown.items, (item) => item.on)].flat(2);
  const listed = shown.lists.flatMap(([name, items]) => [{ name, project: items[0]?.project }, ...items]);
  patch(days, dated.length ? dated : [null], drawDay);
  patch(lists, listed.length ? listed : [null], drawList);
});

const turn = (sign, label, step) =>
  button(sign, () => ((steps += step), refresh()), { class: "quiet", "aria-label": label });

export const agenda = {
  refresh,
  element: page(
    "Agenda and lists",
    h(
      "div",
      { class: "buttons" },
      button("Add a plan", schedule),
      button("Add to a list", () => addTo("to do")),
    ),
    h("h2", {}, "Agenda", h("span", { class: "paging" }, turn("‹", "Earlier", -1), stretch, turn("›", "Later", 1))),
    days,
    h("h2", {}, "Lists"),
    lists,
  ),
};
