// All that comes before the chat: unlocking, a new vault and its recovery key.

import { button, h } from "./dom.js";
import { form } from "./forms.js";
import { enter, post } from "./service.js";

const BETWEEN_KNOCKS = 20_000; // Milliseconds. They tell Fireside that its page is still open.
const PASSPHRASE = { label: "Passphrase", type: "password" };
const AGAIN = { label: "Once more", type: "password" };

export function card(heading, text, ...contents) {
  const title = h("h1", { tabindex: "-1" }, heading);
  const flame = h("img", { src: "icon.svg", alt: "Fireside" });
  document.body.replaceChildren(h("main", { class: "card" }, flame, title, h("p", { class: "muted" }, text), contents));
  (document.querySelector("input") ?? title).focus();
}

export const stopped = () =>
  card(
    "Fireside has stopped.",
    "You can close this tab. To come back, open Fireside from the menu, or run “fireside serve --open”.",
  );

export const knock = async () => (await post("door")).json();

// Resolves once the vault is open.
export async function unlock() {
  const { has_vault } = await knock();
  // Another program could take the port, so a page that has lost Fireside must not ask for the passphrase.
  const knocking = setInterval(() => knock().catch(() => (clearInterval(knocking), stopped())), BETWEEN_KNOCKS);
  const { recovery_key } = await new Promise((resolve) => {
    (has_vault ? askForPassphrase : askForNewVault)(async (proof) => resolve(await enter(proof)));
  });
  clearInterval(knocking);
  if (recovery_key) await showRecoveryKey(recovery_key);
}

function askForPassphrase(prove) {
  const others = [button("I forgot it", () => askForRecoveryKey(prove), { class: "quiet" })];
  const submit = (passphrase) =>
    prove({ passphrase }).catch((error) => {
      throw error.status === 401 ? new Error("Wrong passphrase. Try again.") : error;
    });
  card(
    "Welcome back.",
    "This page is locked.",
    form({ fields: [PASSPHRASE], verb: "Unlock", busy: "Unlocking…", submit, others }),
  );
}

function askForNewVault(prove) {
  const submit = (passphrase, again) => prove({ passphrase, again });
  card(
    "Welcome. Choose a passphrase.",
    "Everything you say stays on this computer, encrypted with it. A few unrelated words make a good one, and nobody can reset it for you.",
    form({ fields: [PASSPHRASE, AGAIN], verb: "Create my vault", busy: "Making your vault…", submit }),
  );
}

function askForRecoveryKey(prove) {
  const fields = [{ label: "Recovery key" }, { ...PASSPHRASE, label: "New passphrase" }, AGAIN];
  const others = [button("Back", () => askForPassphrase(prove), { class: "quiet" })];
  const submit = (recovery_key, passphrase, again) => prove({ recovery_key, passphrase, again });
  card(
    "Get back in.",
    "Type the recovery key that you were shown when this vault was made, and choose a new passphrase.",
    form({ fields, verb: "Recover", busy: "Sealing the vault anew…", submit, others }),
  );
}

const showRecoveryKey = (key) =>
  new Promise((resolve) =>
    card(
      "Write down your recovery key.",
      "If you forget your passphrase, this is the only way back in. It is never shown again. Keep it away from this computer: whoever has it can open your vault.",
      h("p", { class: "key" }, key),
      h("div", { class: "buttons" }, button("I have written it down", resolve, { class: "primary" })),
    ),
  );
