// The way in, and the way out.

import { button, h, toast } from "./dom.js";
import { card, knock, stopped, unlock } from "./door.js";
import { begin } from "./frame.js";
import { call, hear, Refusal } from "./service.js";

const BETWEEN_TOUCHES = 1000; // Milliseconds.

addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Refusal)) return;
  event.preventDefault(); // The console would keep its words.
  if (![401, 423].includes(event.reason.status)) toast(event.reason.message);
});

const blank = () => card("Locking…", "");
hear("leaving", blank);
addEventListener("pagehide", blank);
addEventListener("pageshow", (event) => event.persisted && location.reload());

hear("closed", (failure) => {
  // Only a fresh page is sure to hold nothing of the last.
  const startAfresh = () => knock().then(() => location.reload(), stopped);
  if (failure)
    return card("Locked, with a problem.", failure, h("div", { class: "buttons" }, button("Go on", startAfresh)));
  blank();
  startAfresh();
});

function keepUnlockedWhileInUse() {
  let last = 0;
  const touch = () => {
    if (Math.abs(Date.now() - last) < BETWEEN_TOUCHES) return;
    last = Date.now();
    call("touch");
  };
  for (const kind of ["keydown", "pointerdown", "pointermove", "wheel", "input"]) {
    addEventListener(kind, touch, { capture: true, passive: true });
  }
  touch();
}

unlock().then(() => (keepUnlockedWhileInUse(), begin()), stopped);
