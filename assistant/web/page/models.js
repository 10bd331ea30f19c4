// Choosing the chat model, and fetching whatever it lacks.

import { button, h, merged, patch, toast } from "./dom.js";
import { page, row, visit } from "./place.js";
import { progress } from "./progress.js";
import { call } from "./service.js";
import { joined, size } from "./words.js";

const [list, problem, bar] = [h("div"), h("p", { class: "problem", role: "alert" }), progress()];

const use = (name) =>
  bar.during("Connecting…", async () => {
    problem.textContent = "";
    try {
      await call("use_model", { name });
    } catch (error) {
      problem.textContent = error.message;
      return problem.isConnected || toast(error.message);
    }
    toast(`${name} is now in use.`);
    if (list.isConnected) await visit("chat");
  });

function drawOffer({ name, summary, memory, licence, chosen, recommended, bytes }) {
  const label = bytes ? `Download ${size(bytes)}` : "Use";
  const choose = button(label, () => use(name), {
    class: recommended && !chosen && "primary",
    "aria-label": `${label}: ${name}`,
  });
  return row({
    words: [h("strong", {}, name), recommended && h("span", { class: "badge" }, "best for this computer")],
    remark: [summary, h("br"), joined(memory && `Needs ${size(memory)} of RAM`, licence)],
    actions: chosen ? h("span", { class: "badge" }, "in use") : choose,
  });
}

const refresh = merged(async () => {
  const { offers, encoders, ready } = await call("models");
  patch(
    list,
    offers.map((offer) => ({
      ...offer,
      chosen: ready && offer.chosen,
      bytes: encoders + (offer.installed ? 0 : offer.size),
    })),
    drawOffer,
  );
});

const TEXT =
  "The model writes the replies, here on this computer. You can switch at any time. Downloads come from Hugging Face.";

export const models = {
  element: page("Choose a model", h("p", { class: "muted" }, TEXT), bar.element, problem, list),
  refresh,
};
