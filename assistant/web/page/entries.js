// How each entry of a chat looks: a message, and under it what was recalled and learned.

import { action, button, h, patch, toast } from "./dom.js";
import { forget } from "./forget.js";
import { show } from "./forms.js";
import { copy, draw } from "./markup.js";
import { goToMessage, views } from "./place.js";
import { call } from "./service.js";
import { day, dayAndTime, joined } from "./words.js";

const note = (lead, words, actions = [], kind = "") =>
  h(
    "div",
    { class: `note ${kind}` },
    h("span", { class: "lead" }, lead),
    h("span", { class: "words", dir: "auto" }, words),
    actions,
  );

function versions({ id, versions: all }) {
  const place = all.indexOf(id);
  const turn = (step) => call("chats.choose_version", { message_id: all.at((place + step) % all.length) });
  return [
    button("‹", () => turn(-1), { class: "quiet", "aria-label": "Older version" }),
    h("small", {}, `${place + 1}/${all.length}`),
    button("›", () => turn(1), { class: "quiet", "aria-label": "Newer version" }),
  ];
}

function actions(entry) {
  const can = (command) => entry.at && entry.can.includes(command);
  return h(
    "div",
    { class: "actions" },
    can("copy_message") && action("Copy", () => copy(entry.text)),
    can("edit_message") && action("Edit", () => views.chat.edit(entry)),
    can("rewrite") && entry.remark && entry.role === "assistant" && action("Continue", () => views.chat.redo("resume")),
    can("rewrite") && action("Write again", () => views.chat.redo("regenerate")),
    can("forget_message") && action("Forget…", () => forget("Forget this message?", [entry.id])),
  );
}

// Also for a reply that is growing, of which only what has changed is drawn anew.
export function fill(article, entry) {
  const [header, thinking, body] = article.children;
  header.querySelector(".remark").textContent = joined(
    entry.role === "user" && entry.at && dayAndTime(entry.at),
    entry.remark,
  );
  thinking.hidden = !entry.thinking;
  thinking.lastChild.textContent = entry.thinking?.trim() ?? "";
  if (entry.blocks) patch(body, entry.blocks, draw);
  else body.textContent = entry.text;
  return article;
}

const DRAWERS = {
  Said(entry) {
    const name = entry.speaker ?? (entry.role === "user" ? "You" : "Fireside");
    const article = h(
      "article",
      { class: entry.role, "data-id": entry.id, tabindex: "-1" },
      h(
        "header",
        {},
        h("h2", {}, name),
        h("small", { class: "remark" }),
        entry.versions?.length > 1 && versions(entry),
        actions(entry),
      ),
      h("details", {}, h("summary", {}, "Thinking"), h("p", { class: "verbatim" })),
      h("div", { class: entry.blocks ? "prose" : "verbatim", dir: "auto" }),
    );
    return fill(article, entry);
  },

  Recollected({ reply, memory, mark }) {
    const which = { reply_id: reply, memory_id: memory.id };
    const markAs = async (wrong) => {
      await call("memory.mark", { ...which, wrong });
      toast(
        `It won't be recalled ${wrong ? "until you keep or correct it under About me" : "for messages like this"}.`,
      );
    };
    const [source] = memory.message_ids;
    const when = source ? button(day(memory.at), () => goToMessage(source), { class: "link" }) : day(memory.at);
    const choices = mark
      ? [h("small", {}, `marked ${mark}`), action("Undo", () => call("memory.unmark", which), memory.text)]
      : h(
          "span",
          { class: "actions" },
          action("Wrong", () => markAs(true), memory.text),
          action("Irrelevant", () => markAs(false), memory.text),
        );
    return note(["↳ recalled from ", when, memory.outdated && " (outdated)"], memory.text, choices);
  },

  Cited: ({ label, text }) =>
    note(["↳ from ", button(label, () => show(label, h("p", { class: "verbatim" }, text)), { class: "link" })], text),

  More: ({ reply, label }) => note(["↳ ", button(label, () => views.chat.unfold(reply), { class: "link" })], ""),

  Learned({ fact_id, text, doubtful }) {
    const reject = action(doubtful ? "Reject" : "Undo", () => call("memory.reject", { fact_id }), text);
    const keep = doubtful && action("Keep", () => call("memory.keep", { fact_id }), text);
    return note(doubtful ? "? remember this" : "✓ remembered", text, [keep, reject]);
  },

  Retired: ({ fact_id, text, is_done }) =>
    note(
      is_done ? "✓ done" : "✗ no longer true",
      text,
      action("Undo", () => call("memory.restore", { fact_id }), text),
    ),

  Tracked({ change: { id, text, undone } }) {
    const turn = action(undone ? "Redo" : "Undo", () => call("planner.undo", { change_id: id, undone: !undone }), text);
    return note(undone ? "✗ undone" : "✓", text, turn, "whole");
  },

  Notice: ({ text, failure }) => note("!", text, [], failure ? "whole failure" : "whole warning"),
};

export const drawEntry = (entry) => DRAWERS[entry.kind](entry);
