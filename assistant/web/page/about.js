// What Fireside remembers of the user and their people, and the ways to change it.

import { action, button, h, merged, patch } from "./dom.js";
import { forget } from "./forget.js";
import { ask, dialog } from "./forms.js";
import { empty, goToMessage, here, page, row } from "./place.js";
import { call } from "./service.js";
import { capital, counted, day, joined } from "./words.js";

let who = "";
const [people, list] = [h("div", { class: "chips", role: "group", "aria-label": "People" }), h("div")];

const remember = () =>
  ask("Remember", {
    text: here.project && `In the project ${here.project}.`,
    fields: [{ label: "Fact", placeholder: "such as: I am allergic to peanuts." }],
    verb: "Remember",
    busy: "Saving…",
    submit: (text) => call("memory.remember_in", { project: here.project, text }),
  });

const edit = ({ id, text }) =>
  ask("Reword", {
    fields: [{ label: "Fact", value: text, long: true }],
    verb: "Save",
    busy: "Saving…",
    submit: (text) => call("memory.edit", { fact_id: id, text }),
  });

async function explain({ id: fact_id, text, current, pinned, muted }) {
  const { quotes } = await call("memory.why", { fact_id });
  dialog("Why Fireside has this", (close) => {
    const doing = (label, work) => button(label, () => (close(), work()));
    const quote = ({ text, at, message_id }) =>
      row({
        words: `“${text}”`,
        remark: `${message_id ? "You said" : "Added"}, ${day(at)}`,
        actions: message_id && action("Open the chat", () => (close(), goToMessage(message_id))),
      });
    const choices = current && [
      doing(pinned ? "Unpin" : "Pin for every chat", () => call("memory.pin", { fact_id, pinned: !pinned })),
      doing(muted ? "Unmute" : "Never bring it up", () => call("memory.mute", { fact_id, muted: !muted })),
    ];
    return [
      h("p", { dir: "auto" }, text),
      ...quotes.map(quote),
      h(
        "div",
        { class: "buttons" },
        button("Close", () => close()),
        choices,
      ),
    ];
  });
}

function factRow(fact) {
  const { id: fact_id, text, state } = fact;
  const when = fact.valid_until ? `until ${day(fact.valid_until)}` : day(fact.at);
  const actions = [
    state === "review" && action("Keep", () => call("memory.keep", { fact_id }), text),
    state === "review" && action("Reject", () => call("memory.reject", { fact_id }), text),
    fact.current || state === "review"
      ? action("Edit", () => edit(fact), text)
      : action("Restore", () => call("memory.restore", { fact_id }), text),
    action("Why", () => explain(fact), text),
    action("Forget…", () => forget("Forget this?", [fact_id]), text),
  ];
  const remark = joined(
    fact.attribute && capital(fact.attribute),
    when,
    fact.project,
    fact.pinned && "pinned",
    fact.muted && "muted",
    fact.confidential && "a confidence",
  );
  return row({ words: text, remark, actions, faint: fact.muted || (!fact.current && state !== "review") });
}

const reflectionRow = ({ id: reflection_id, text }) =>
  row({
    words: text,
    remark: "Noticed across your chats",
    actions: [
      action("Keep", () => call("memory.approve", { reflection_id }), text),
      action("Reject", () => call("memory.dismiss", { reflection_id }), text),
    ],
  });

function drawLine(line) {
  if (typeof line === "string") return h("h2", {}, capital(line));
  if (line.empty) return empty(line.empty);
  return line.type === "Reflection" ? reflectionRow(line) : factRow(line);
}

function drawPerson({ id, name, relation, facts }) {
  const label = id === "you" ? "Me" : relation && relation !== name ? `${name} (${relation})` : name;
  return button(label, () => ((who = id === "you" ? "" : id), refresh()), {
    "data-id": id,
    title: counted(facts, "fact"),
  });
}

const refresh = merged(async () => {
  // Their page goes with the last fact about them.
  const { page, review } = await call("about", { who }).catch(() => call("about", { who: (who = "") }));
  const everyone = [page.person, ...page.others.filter((other) => other.facts || other.id === "you")];
  everyone.sort((a, b) => (b.id === "you") - (a.id === "you") || a.name.localeCompare(b.name));
  patch(people, everyone.length > 1 ? everyone : [], drawPerson);
  for (const chip of people.children) chip.ariaPressed = String(chip.dataset.id === page.person.id);
  const groups = Map.groupBy(page.timelines, (timeline) => timeline.heading);
  const lines = [
    ...(review.length ? ["To review: not used until you keep them", ...review] : []),
    ...[...groups].flatMap(([heading, timelines]) => [
      heading || "Other",
      ...timelines.flatMap(({ current, history }) => [...current, ...history]),
    ]),
  ];
  patch(
    list,
    lines.length
      ? lines
      : [{ empty: "Nothing yet. What you tell Fireside about yourself and your people is laid out here." }],
    drawLine,
  );
});

export const about = {
  element: page("About me", h("div", { class: "buttons" }, button("Add a fact", remember)), people, list),
  refresh,
};
