// The dialogs that change a chat or a project.

import { button } from "./dom.js";
import { forget } from "./forget.js";
import { ask } from "./forms.js";
import { here, lookAround, views } from "./place.js";
import { call } from "./service.js";

const tick = (label, checked) => ({ label, type: "checkbox", checked });
const forgetting = (label, close, work) => button(label, () => (close(), work()), { class: "quiet apart" });

export async function forgetChat({ id, project }) {
  if (await forget("Forget this chat?", [id])) await views.chat.startAfresh(project);
}

export const chatOptions = ({ id: key, title, project, pinned, archived }) =>
  ask("This chat", {
    fields: [
      { label: "Name", value: title, required: false },
      { label: "Project", value: project, required: false, placeholder: "None. A new name starts one" },
      tick("Pinned", pinned),
      tick("Archived", archived),
    ],
    verb: "Save",
    async submit(name, place, pin, archive) {
      if (name !== title) await call("chats.rename", { key, name });
      if (place !== project) here.project = await call("chats.move", { key, project: place });
      if (pin !== pinned) await call("chats.pin", { key, pinned: pin });
      if (archive !== archived) await call("chats.archive", { key, archived: archive });
    },
    others: (close) => forgetting("Forget this chat…", close, () => forgetChat({ id: key, project })),
  });

export const newProject = () =>
  ask("New project", {
    text: "What you say in a project is recalled only there.",
    fields: [{ label: "Name", pattern: ".*\\S.*" }],
    verb: "Create",
    async submit(name) {
      const project = await call("projects.enter", { name });
      await lookAround();
      await views.chat.open({ project });
    },
  });

export function projectOptions(name) {
  const { instructions, walled } = here.projects.find((project) => project.name === name);
  return ask("This project", {
    fields: [
      { label: "Name", value: name },
      { label: "Instructions for its chats", value: instructions, long: true, required: false },
      tick("Walled: of the rest of your life, it knows only your name and standing instructions", walled),
    ],
    verb: "Save",
    async submit(new_name, instructions, walled) {
      here.project = await call("projects.change", { name, new_name, instructions, walled });
    },
    others: (close) =>
      forgetting("Forget this project…", close, async () => {
        const ids = await call("projects.contents", { name });
        if (!(await forget("Forget this project?", ids))) return;
        await (ids.includes(here.key) ? views.chat.startAfresh("") : views.chat.open({}));
      }),
  });
}
