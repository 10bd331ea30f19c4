// A bar for long work, with the way to stop it.

import { button, h } from "./dom.js";
import { call, hear } from "./service.js";

export function progress() {
  const [words, bar] = [h("span"), h("progress", { "aria-label": "Progress" })];
  let isStopped = false;
  const stop = button("Stop", () => ((isStopped = true), call("cancel")));
  const element = h("div", { class: "progress", hidden: true }, words, bar, stop);
  hear("progress", ([doing, done, total]) => {
    if (!element.hidden && total) [words.textContent, bar.value] = [doing, done / total];
  });
  return {
    element,
    // `work` is given a function that says whether Stop was pressed.
    async during(doing, work) {
      if (!element.hidden) return;
      [isStopped, element.hidden, words.textContent] = [false, false, doing];
      bar.removeAttribute("value");
      try {
        await work(() => isStopped);
      } finally {
        element.hidden = true;
      }
    },
  };
}
