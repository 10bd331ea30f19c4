// Adding documents, and forgetting them.

import { action, button, h, merged, patch } from "./dom.js";
import { forget } from "./forget.js";
import { empty, here, page, row, visit } from "./place.js";
import { progress } from "./progress.js";
import { call, hear } from "./service.js";
import { counted, day, joined, size } from "./words.js";

const MOST_BYTES = 100e6;

const [list, report, where, bar] = [h("div"), h("div", { role: "status" }), h("span"), progress()];

const inBase64 = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.slice(reader.result.lastIndexOf(",") + 1));
    reader.onerror = () => reject(new Error("It can't be read. Add a folder with “fireside docs add”."));
    reader.readAsDataURL(file);
  });

async function upload(file, project) {
  if (file.size > MOST_BYTES)
    throw new Error(`It is over ${size(MOST_BYTES)}, the limit here. Add it with “fireside docs add”.`);
  return call("add_document", { name: file.name, data: file.size ? await inBase64(file) : "", project });
}

const add = (files, project = here.project) =>
  bar.during("Reading…", async (isStopped) => {
    report.replaceChildren();
    for (const file of files) {
      if (isStopped()) break;
      const [words, kind] = await upload(file, project).then(
        (told) => [told, "muted"],
        (error) => [error.message, "problem"],
      );
      report.append(h("p", { class: `verbatim ${kind}` }, `${file.name}: ${words}`));
    }
  });

// It is never put in the page, where the browser would note the file's name to restore the form.
function choose() {
  const picker = h("input", { type: "file", multiple: true, onchange: () => add([...picker.files]) });
  picker.click();
}

// Left to itself, the browser would leave this page to show a dropped file.
export function takeDroppedFiles() {
  addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
  addEventListener("drop", (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    const files = [...event.dataTransfer.files];
    if (here.view === documents) add(files);
    else visit("documents"); // Dropped on a chat, it may have been meant for that chat alone.
  });
}

function drawDocument(one) {
  if (!one) return empty("No documents yet.");
  const { id, name, at, passages, conversation, project, folder } = one;
  const remark = joined(
    day(at),
    counted(passages, "passage"),
    conversation ? "in one chat" : project,
    folder && "in a watched folder",
  );
  return row({ words: name, remark, actions: action("Forget…", () => forget("Forget this document?", [id]), name) });
}

const refresh = merged(async () => {
  where.textContent = here.project ? ` They are for the project ${here.project} alone.` : "";
  const all = await call("files.documents");
  patch(list, all.length ? all : [null], drawDocument);
});

hear("WordsErased", () => report.replaceChildren());

export const documents = {
  refresh,
  element: page(
    "Documents",
    h("div", { class: "buttons" }, button("Add documents", choose)),
    h(
      "p",
      { class: "muted" },
      "Choose files, or drop them here: PDF, Word, Markdown, text, pictures and more. Answers draw on them, and name the page.",
      where,
    ),
    bar.element,
    report,
    list,
  ),
};
