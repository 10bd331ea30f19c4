// The box that messages are written in. Fireside hears of each change, to get ready for it and to seal it on a lock.

import { obey } from "./commands.js";
import { action, button, h, merged } from "./dom.js";
import { here } from "./place.js";
import { call, hear } from "./service.js";
import { joined } from "./words.js";

export function composer({ send, stop, turnPage }) {
  let editing = null; // The message that gets a new version, and the draft that made way for it.
  const box = h("textarea", { rows: 1, dir: "auto", "aria-label": "Message", oninput: changed, onkeydown });
  const [sending, stopping] = [
    h("button", { class: "primary" }, "Send"),
    button("Stop", stop, { hidden: true, title: "Esc" }),
  ];
  const banner = h(
    "p",
    { class: "editing", hidden: true },
    "Editing: this sends a new version.",
    action("Cancel", stopEditing),
  );
  const status = h("p", { class: "status" });
  let told = Promise.resolve();
  const tell = merged(() => call("typed", { key: here.key, text: editing ? editing.draft : box.value }));

  function put(text) {
    box.value = text;
    fit();
  }

  function fit() {
    box.style.height = "auto";
    if (box.value) box.style.height = `${box.scrollHeight}px`;
  }

  function changed() {
    fit();
    told = tell();
  }

  function onkeydown(event) {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) onsubmit(event);
    const step = { PageUp: -1, PageDown: 1 }[event.key];
    if (step && box.scrollHeight <= box.clientHeight) {
      event.preventDefault();
      turnPage(step);
    }
  }

  function onsubmit(event) {
    event.preventDefault();
    if (!editing && obey(box.value, () => (put(""), changed()))) return;
    if (sending.hidden || !box.value.trim()) return;
    const [text, instead_of] = [box.value, editing?.id ?? ""];
    editing ? stopEditing() : put("");
    box.focus();
    send(text, instead_of);
  }

  function stopEditing() {
    if (editing) put(editing.draft);
    [editing, banner.hidden] = [null, true];
  }

  const showStatus = merged(async () => {
    const { model, activity } = await call("status");
    status.textContent = joined(model, activity);
  });
  hear("ActivityChanged SettingsChanged", showStatus);

  hear("WordsErased", async () => {
    stopEditing();
    await told.catch(() => {});
    const [before, left] = [box.value, await call("draft_after_erasure")];
    if (left !== before && box.value === before && before) put(left);
  });

  return {
    element: h(
      "form",
      { class: "composer column", onsubmit },
      banner,
      h("div", { class: "box" }, box, sending, stopping),
      status,
    ),
    focus: () => box.focus(),
    // Once Fireside knows all that was typed.
    settled: () => told.catch(() => {}),
    stopEditing,
    showStatus,
    get text() {
      return box.value;
    },
    get isEditing() {
      return editing !== null;
    },
    put(text) {
      put(text);
      told = tell();
    },
    edit(id, text) {
      [editing, banner.hidden] = [{ id, draft: editing?.draft ?? box.value }, false];
      put(text);
      box.focus();
    },
    handBack(text, instead_of) {
      instead_of ? this.edit(instead_of, text) : this.put([text, box.value].filter(Boolean).join("\n"));
    },
    describe({ awaiting_yes, summary }) {
      const usual = summary?.day ? "Write an entry" : "Write a message";
      box.placeholder = awaiting_yes ? "“yes” erases it, “no” keeps it, a number ticks or unticks" : usual;
    },
    setAnswering(is) {
      if (document.activeElement === stopping) box.focus();
      [sending.hidden, stopping.hidden] = [is, !is];
    },
  };
}
