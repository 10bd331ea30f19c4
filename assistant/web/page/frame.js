// What stands around every view: the sidebar, reminders and notices. It also passes news on to the view.

import { about } from "./about.js";
import { agenda, dueRow } from "./agenda.js";
import { chat } from "./chat.js";
import { onShortcut } from "./commands.js";
import { documents, takeDroppedFiles } from "./documents.js";
import { action, announcer, button, h, icon, merged, patch, toast, toasts } from "./dom.js";
import { models } from "./models.js";
import { here, lookAround, stage, views, visit } from "./place.js";
import { search } from "./search.js";
import { call, hear } from "./service.js";
import { sidebar } from "./sidebar.js";

const [SHORTEST_REST, LONGEST_REST] = [100, 2000]; // Milliseconds.
const CHANGES = "ChatsChanged MemoryChanged PlansChanged NoticesChanged SettingsChanged WordsErased resumed";

const banners = h("div", { class: "banners", role: "status" });
const dismissed = new Set();
const menu = button(icon("menu"), () => toggleMenu(), {
  class: "quiet",
  "aria-label": "Menu",
  "aria-controls": "sidebar",
});

function toggleMenu() {
  menu.ariaExpanded = String(document.body.classList.toggle("choosing"));
}

const toTheMenu = () => (menu.checkVisibility() ? menu : document.querySelector("nav button")).focus();

function drawBanners() {
  const notice = (words) =>
    h(
      "div",
      { class: "row" },
      h("div", { class: "words" }, words),
      action("Dismiss", () => (dismissed.add(words), drawBanners())),
    );
  const shown = [...here.notices.filter((words) => !dismissed.has(words)), ...here.due];
  patch(banners, shown, (item) => (typeof item === "string" ? notice(item) : dueRow(item)));
  menu.ariaExpanded = String(document.body.classList.contains("choosing"));
}

// An import brings news many times a second, and reading must leave it time to work.
const paced = (work) =>
  merged(async () => {
    const started = performance.now();
    await work();
    const rest = Math.min(SHORTEST_REST + 2 * (performance.now() - started), LONGEST_REST);
    await new Promise((resolve) => setTimeout(resolve, rest));
  });

function onKey(event) {
  if (document.querySelector("dialog") || event.isComposing) return;
  if (event.key === "Escape") {
    if (document.body.classList.contains("choosing")) (toggleMenu(), menu.focus());
    else here.view === chat ? chat.escape() : visit("chat");
  }
  onShortcut(event);
}

export async function begin() {
  Object.assign(views, { chat, search, about, agenda, documents, models });
  here.view = chat;
  const { profile, ready } = await call("setting");
  document.body.replaceChildren(
    button("Skip to the main part", () => (here.view.focus ?? (() => stage.querySelector("h1").focus()))(), {
      class: "skip",
    }),
    h("header", { class: "narrow" }, menu, h("span", { class: "brand" }, "Fireside")),
    sidebar(profile),
    h("main", {}, banners, stage, toasts, announcer),
    button("Skip to the menu", toTheMenu, { class: "skip" }),
  );
  addEventListener("keydown", onKey);
  takeDroppedFiles();
  hear("moved", drawBanners);
  hear("IdleWorkFailed", (reason) => here.view === models || toast(reason));
  hear(CHANGES, paced(lookAround));
  hear(
    CHANGES,
    paced(() => here.view.refresh()),
  );
  hear("WordsErased", () => {
    announcer.replaceChildren();
    toasts.querySelector("p:has(button)")?.remove(); // One that can be undone quotes what it is about.
    for (const view of [about, agenda, documents]) if (view !== here.view) view.refresh();
  });
  lookAround();
  await (ready ? chat.open({}) : Promise.all([visit("models"), chat.enterProject("")]));
}
