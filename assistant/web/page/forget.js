// Shows what an erasure takes before it happens, for the user to untick or tick.

import { button, h, toast } from "./dom.js";
import { dialog, form } from "./forms.js";
import { call } from "./service.js";

// Resolves with true if anything was erased.
export async function forget(title, ids) {
  let shown = await call("preview", { ids });
  let isReplanning = false;
  const [summary, list] = [h("p", { role: "status" }), h("div", { class: "checklist" })];

  async function toggle(event, place) {
    if (isReplanning) return event.preventDefault();
    const key = String(shown.plan.items[place].key);
    isReplanning = true;
    try {
      shown = await call("preview", { shown: shown.plan, toggled: place });
    } finally {
      isReplanning = false;
      draw();
    }
    list.querySelectorAll("input")[shown.plan.items.findIndex((item) => String(item.key) === key)]?.focus();
  }

  function draw() {
    summary.textContent = `This is erased for good: ${shown.amounts}.`;
    const items = shown.plan.items.map(({ label, text, goes, why }, place) =>
      h(
        "label",
        {},
        h("span", {}, h("small", {}, why ? `${label} (stays: ${why})` : label), text),
        h("input", { type: "checkbox", checked: goes, onclick: (event) => toggle(event, place) }),
      ),
    );
    list.replaceChildren(...items, ...shown.plan.notes.map((note) => h("p", { class: "muted" }, note)));
  }

  async function erase(close) {
    if (isReplanning) return; // What is confirmed must be what is shown.
    await call("erasure.carry_out", { plan: shown.plan });
    close(true);
    toast(`Erased ${shown.amounts}.`);
  }

  draw();
  return dialog(title, (close) => [
    summary,
    list,
    form({
      verb: "Erase",
      busy: "Erasing…",
      danger: true,
      submit: () => erase(close),
      others: [button("Cancel", () => close(), { autofocus: true })],
    }),
  ]);
}
