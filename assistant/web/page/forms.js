// Forms, and the dialogs that hold them.

import { button, h } from "./dom.js";

// `submit` is given the fields' values. What it throws is shown, and nothing typed is lost.
export function form({ fields = [], verb, busy = "", submit, others = [], danger = false }) {
  const inputs = fields.map(({ label, long, checked, ...attributes }) =>
    h(long ? "textarea" : "input", { required: attributes.type !== "checkbox", dir: "auto", checked, ...attributes }),
  );
  const [progress, problem] = [h("p", { class: "muted", role: "status" }), h("p", { class: "problem", role: "alert" })];
  const main = h("button", { class: danger ? "danger" : "primary" }, verb);
  const onsubmit = async (event) => {
    event.preventDefault();
    if (main.ariaDisabled) return;
    [main.ariaDisabled, progress.textContent, problem.textContent] = ["true", busy, ""];
    try {
      await submit(...inputs.map((input) => (input.type === "checkbox" ? input.checked : input.value)));
    } catch (error) {
      problem.textContent = error.message;
      inputs[0]?.focus();
      if (inputs[0]?.type === "password") inputs[0].select();
    }
    [main.ariaDisabled, progress.textContent] = [null, ""];
  };
  const labelled = fields.map(({ label }, place) => h("label", {}, h("span", {}, label), inputs[place]));
  return h("form", { onsubmit }, labelled, problem, progress, h("div", { class: "buttons" }, main, others));
}

// `contents` is given the way to close it. Resolves with what that was given, or with nothing if it was dismissed.
export function dialog(title, contents) {
  return new Promise((resolve) => {
    const box = h("dialog", { "aria-label": title, onclose: () => (box.remove(), resolve()) });
    const close = (answer) => (resolve(answer), box.close());
    box.append(h("h2", {}, title), ...contents(close).filter(Boolean));
    document.body.append(box);
    box.showModal();
  });
}

// A form in a dialog. Resolves with true if it was submitted.
export const ask = (title, { text, submit = () => {}, others = () => [], ...rest }) =>
  dialog(title, (close) => [
    text && h("p", { class: "muted" }, text),
    form({
      ...rest,
      submit: async (...values) => (await submit(...values), close(true)),
      others: [button("Cancel", () => close()), others(close)],
    }),
  ]);

export const show = (title, ...contents) =>
  dialog(title, (close) => [
    ...contents,
    h(
      "div",
      { class: "buttons" },
      button("Close", () => close()),
    ),
  ]);
