// The open chat: a stretch of its messages, the reply under way, and going from one chat to another.

import { composer } from "./composer.js";
import { action, announcer, button, h, merged, patch, toast } from "./dom.js";
import { drawEntry, fill } from "./entries.js";
import { ask } from "./forms.js";
import { chatOptions, forgetChat } from "./options.js";
import { here, moved, visit } from "./place.js";
import { call, hear, tell } from "./service.js";
import { drawWelcome } from "./welcome.js";
import { joined } from "./words.js";

const NEAR_THE_END = 80; // Pixels.

let shown = null; // As it was last read.
let stretch = {}; // Which of its messages to read. With nothing said, the last ones.
let [unfolded, leftovers] = [[], []];
let turn = null; // The one under way, in whichever chat.
let [isFollowing, switching] = [true, Promise.resolve()];

const title = h("h1", { dir: "auto", tabindex: "-1" });
const place = h("small");
const options = action("Options", () => chatOptions(shown.summary), "this chat");
const [list, live] = [h("div"), h("div")];
const column = h("div", { class: "column" }, list, live);
const onscroll = () =>
  (isFollowing = scroll.scrollHeight - scroll.scrollTop - scroll.clientHeight < NEAR_THE_END && !shown?.stop);
const scroll = h("section", { class: "scroll", "aria-label": "Messages", tabindex: "0", onscroll }, column);
const box = composer({
  send: (text, instead_of) => answer(instead_of ? "edit" : "send", text, instead_of),
  stop: () => call("stop"),
  turnPage: (step) => scroll.scrollBy(0, step * (scroll.clientHeight - NEAR_THE_END)),
});
const element = h("div", { class: "chat" }, h("div", { class: "bar" }, place, title, options), scroll, box.element);

const follow = () => isFollowing && (scroll.scrollTop = scroll.scrollHeight);
new ResizeObserver(follow).observe(scroll);

function draw() {
  const { summary, incognito, walled, today, entries, first, stop } = shown;
  const project = summary?.project ?? "";
  const isLive = turn?.key === here.key;
  title.textContent = incognito ? "Incognito" : (summary?.title ?? "New chat");
  place.textContent = joined(
    project,
    summary?.archived && "archived",
    incognito && "Nothing here is stored or learned",
  );
  options.hidden = incognito || !summary;
  element.classList.toggle("incognito", incognito);
  const hasBegun = entries.length > 0;
  const welcome = !isLive &&
    (!hasBegun || today.length) && { incognito, project, walled, today, hasBegun, isFirst: here.chats?.length === 0 };
  const items = [welcome, first && { step: -1 }, ...entries, stop ? { step: 1 } : null, ...leftovers].filter(Boolean);
  patch(list, items, (item) => (item.kind ? drawEntry(item) : item.step ? more(item.step) : drawWelcome(item)));
  live.replaceChildren(...(isLive ? [turn.element] : []));
  box.describe(shown);
  follow();
}

const more = (step) =>
  h(
    "div",
    { class: "more" },
    button(step < 0 ? "Show earlier messages" : "Show later messages", () => widen(step)),
  );

async function widen(step) {
  const { first, stop } = shown;
  const anchor = list.querySelector("article");
  const top = anchor.getBoundingClientRect().top;
  stretch = step < 0 ? { first: Math.max(0, first - shown.step), stop } : { first, stop: stop + shown.step };
  isFollowing = false;
  await read();
  scroll.scrollTop += anchor.getBoundingClientRect().top - top;
  if (step < 0) anchor.focus({ preventScroll: true });
}

const read = merged(async () => {
  const [key, asked] = [here.key, stretch];
  const reading = await call("chat", { key, unfolded, ...asked });
  if (key !== here.key || asked !== stretch) return;
  [shown, stretch] = [reading, { first: reading.first, stop: reading.stop }];
  draw();
});

// False if the user would rather stay.
async function go(where, around = "") {
  if (where.key !== here.key) {
    const question = { text: "This chat was never stored, so it is gone once you leave.", verb: "Leave" };
    if (shown?.incognito && shown.entries.length && !(await ask("Leave incognito?", question))) return false;
    box.stopEditing();
    const before = box.text;
    await box.settled();
    const { key, draft } = await call("go", where);
    [here.key, unfolded, leftovers, announcer.textContent] = [key, [], [], ""];
    box.put(draft + (box.text.startsWith(before) ? box.text.slice(before.length) : "")); // Typing may have begun.
  }
  [stretch, isFollowing] = [{ around }, !around];
  await read();
  [here.project, here.isIncognito] = [shown.summary?.project ?? "", shown.incognito];
  box.showStatus();
  return true;
}

function inTurn(work) {
  const going = switching.then(work);
  switching = going.catch(() => {}).then(moved);
  return going;
}

const open = (where, around) =>
  inTurn(async () => {
    if (!(await go(where, around))) return;
    visit("chat", { isFresh: true });
    const sought = [...list.children].find((entry) => around && entry.dataset.id === around);
    sought?.focus();
    sought?.scrollIntoView({ block: "center" });
    sought?.classList.add("sought");
  });

async function answer(kind, text = null, instead_of = "") {
  if (turn) return toast("A reply is still being written.");
  turn = { kind, element: h("div", {}, text && drawEntry({ kind: "Said", role: "user", text })) };
  box.setAnswering(true);
  await Promise.all([switching, box.settled()]);
  const key = (turn.key = here.key);
  [leftovers, isFollowing, announcer.textContent] = [[], true, "Fireside is writing…"];
  if (shown.stop) ((stretch = {}), read());
  draw();
  const result = await call("send", { key, action: kind, text, instead_of }).catch((error) => ({
    leftovers: [{ kind: "Notice", text: error.message, failure: true }],
    isLost: true,
  }));
  if (result.may_have_erased) tell("WordsErased");
  if (text && !result.accepted && (key === here.key || result.isLost)) box.handBack(text, instead_of);
  if (key === here.key) leftovers = result.leftovers;
  else if (result.leftovers[0]?.failure) toast(`In another chat: ${result.leftovers[0].text}`);
  turn = null;
  box.setAnswering(false);
  await Promise.all([read(), box.showStatus()]);
  const said = [...list.querySelectorAll(".assistant:last-of-type > div, .failure")].at(-1);
  announcer.textContent = (key === here.key && said?.innerText) || "";
}

hear("reply", (entry) => {
  if (!turn || !entry) return;
  if (turn.reply) fill(turn.reply, entry);
  else {
    turn.element.append((turn.reply = drawEntry(entry)));
    if (turn.kind !== "send") read(); // The version that it replaces goes.
  }
  follow();
});

hear("WordsErased", () => ((leftovers = []), read()));
hear("moved", () => shown?.entries.length === 0 && draw());

hear("resumed", async () => {
  if (!here.isIncognito) return;
  await chat.startAfresh(here.project, true);
  toast("The Fireside that had the vault open has closed, which ended this incognito chat.");
});

export const chat = {
  element,
  open,
  enterProject: (project) => inTurn(async () => (await go({ project })) && here.view.refresh()),
  refresh: async () => turn?.key === here.key || read(), // A turn's end reads all.
  focus: box.focus,
  edit: ({ id, text }) => box.edit(id, text),
  redo: (kind) => (box.focus(), answer(kind)),
  forget: () => (options.hidden ? toast("Nothing of this chat is stored.") : forgetChat(shown.summary)),
  unfold: (reply) => (unfolded.push(reply), read()),
  escape: () => (turn ? call("stop") : box.isEditing && box.stopEditing()),
  // The open chat is no more, and its draft goes with it.
  startAfresh(project, incognito = false) {
    shown = null;
    box.stopEditing();
    box.put("");
    return open({ project, incognito });
  },
};
