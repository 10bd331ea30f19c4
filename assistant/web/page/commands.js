// Keys, and commands typed in the box. Replies name the terminal app's, and none may be sent as a message by mistake.

import { h, toast } from "./dom.js";
import { show } from "./forms.js";
import { here, views, visit } from "./place.js";
import { call } from "./service.js";

const command = (title, run, key = "") => ({ title, run, key });
const start = (incognito) => views.chat.open({ project: here.project, incognito });

export const COMMANDS = {
  new: command("Start a new chat", () => start(false), "O"),
  incognito: command("Start a chat that stores nothing", () => start(true)),
  search: command("Search your chats", () => visit("search"), "F"),
  memory: command("See and change what is remembered", () => visit("about")),
  agenda: command("See the agenda and lists", () => visit("agenda")),
  documents: command("Add or forget documents", () => visit("documents")),
  models: command("Choose a model", () => visit("models")),
  delete: command("Forget this chat", () => views.chat.forget()),
  lock: command("Lock", () => call("lock"), "L"),
  help: command("Show this list", help),
};

function help() {
  const line = (title, ...ways) =>
    h("tr", {}, h("th", { scope: "row" }, title), h("td", {}, ways.map((way) => way && h("kbd", {}, way))));
  const commands = Object.entries(COMMANDS).map(([name, { title, key }]) =>
    line(title, key && `Ctrl+Shift+${key}`, `/${name}`),
  );
  show(
    "Keys and commands",
    h(
      "table",
      { class: "keys" },
      line("Add a line", "Shift+Enter"),
      line("Scroll the chat", "PgUp", "PgDn"),
      line("Stop the reply, or go back to the chat", "Esc"),
      commands,
    ),
    h("p", { class: "muted" }, "Settings, backups, import and the rest are in the terminal app: run “fireside”."),
  );
}

export function onShortcut(event) {
  const pressed = Object.values(COMMANDS).find(({ key }) => event.code === `Key${key}`);
  if (!(pressed && event.shiftKey && (event.ctrlKey || event.metaKey))) return;
  event.preventDefault();
  pressed.run();
}

// False if the text is a message. A command that the page lacks stays in the box.
export function obey(text, emptyTheBox) {
  if (!/^\/[a-z]+(\s|$)/i.test(text)) return false;
  const name = text.slice(1).trim().toLowerCase();
  if (Object.hasOwn(COMMANDS, name)) {
    emptyTheBox();
    COMMANDS[name].run();
  } else toast("This page has no such command. /help lists them. To send it as it is, start with a space.");
  return true;
}
