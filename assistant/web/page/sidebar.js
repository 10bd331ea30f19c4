// The ways to the other views, the projects, and the list of chats.

import { COMMANDS } from "./commands.js";
import { button, h, icon, patch } from "./dom.js";
import { here, views, visit } from "./place.js";
import { newProject, projectOptions } from "./options.js";
import { call, hear } from "./service.js";
import { period } from "./words.js";

const CHATS_AT_ONCE = 100;
const VIEWS = { search: "Search", about: "About me", agenda: "Agenda and lists", documents: "Documents" };

let [most, inArchive] = [CHATS_AT_ONCE, false];
const list = h("div", { class: "chats" });
const toReview = h("span", { class: "badge" });
const ways = Object.entries(VIEWS).map(([name, label]) =>
  button([icon(name), label, name === "about" && toReview], () => visit(name), { "data-view": name }),
);
const projects = h("select", { "aria-label": "Project", onchange: () => views.chat.enterProject(projects.value) });
const options = button("Edit", () => projectOptions(here.project), {
  class: "quiet",
  "aria-label": "Edit this project",
});

function lines() {
  const within = (here.chats ?? []).filter((chat) => chat.project === here.project);
  const chats = within.filter((chat) => chat.archived === inArchive);
  const groups = Map.groupBy(chats.slice(0, most), (chat) => (chat.pinned ? "Pinned" : period(chat.at)));
  const line = ({ id, title }) => ({ id, title });
  return [
    here.isIncognito && { id: here.key, title: "Incognito" },
    ...[...groups].flatMap(([heading, members]) => [{ heading }, ...members.map(line)]),
    here.chats && !chats.length && { note: "Your chats will be listed here." },
    chats.length > most && { more: true },
    (inArchive || within.length > chats.length) && { archive: inArchive ? "Back from the archive" : "Archive" },
  ].filter(Boolean);
}

function drawLine({ heading, note, more, archive, id, title }) {
  if (heading) return h("h2", {}, heading);
  if (note) return h("p", { class: "muted" }, note);
  if (more) return button("Show more", () => ((most *= 2), draw()), { class: "muted" });
  if (archive) return button(archive, () => ((inArchive = !inArchive), draw()), { class: "muted" });
  return button(title, () => views.chat.open({ key: id }), { dir: "auto", "data-key": id });
}

function draw() {
  patch(projects, ["", ...here.projects.map(({ name }) => name)], (name) =>
    h("option", { value: name }, name || "No project"),
  );
  projects.value = here.project;
  options.hidden = !here.project;
  toReview.textContent = here.to_review ? `${here.to_review} to review` : "";
  patch(list, lines(), drawLine);
  for (const way of ways) way.ariaCurrent = here.view === views[way.dataset.view] ? "page" : null;
  for (const line of list.children)
    line.ariaCurrent = here.view === views.chat && line.dataset.key === here.key ? "page" : null;
}

export function sidebar(profile) {
  hear("moved", draw);
  return h(
    "nav",
    { id: "sidebar", "aria-label": "Fireside" },
    h(
      "p",
      { class: "brand" },
      h("img", { src: "icon.svg", alt: "" }),
      "Fireside",
      profile !== "default" && h("small", {}, profile),
    ),
    h(
      "div",
      { class: "ways" },
      button([icon("plus"), "New chat"], COMMANDS.new.run, { class: "new" }),
      button([icon("incognito"), "Incognito chat"], COMMANDS.incognito.run),
      ways,
    ),
    h(
      "div",
      { class: "projects" },
      projects,
      options,
      button(icon("plus"), newProject, { class: "quiet", "aria-label": "New project" }),
    ),
    h("section", { "aria-label": "Chats" }, list),
    h(
      "div",
      { class: "foot" },
      button([icon("lock"), "Lock"], COMMANDS.lock.run, { class: "quiet" }),
      button("Model", COMMANDS.models.run, { class: "quiet" }),
      button("Help", COMMANDS.help.run, { class: "quiet" }),
      button("Quit", () => call("quit"), { class: "quiet" }),
    ),
  );
}
