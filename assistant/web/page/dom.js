// Building elements. Words only ever become text nodes.

// A browser would otherwise save what is typed, to suggest or restore it, or send it off to be checked.
const UNREMEMBERED = { autocomplete: "off", spellcheck: "false", autocorrect: "off", "data-gramm": "false" };

const ICONS = {
  about: "M12 12a4 4 0 1 0 0-8 4 4 0 0 0 0 8zM4 21c0-4 3.5-6 8-6s8 2 8 6",
  agenda: "M4 6h16v14H4zM4 10h16M8 3v4M16 3v4",
  documents: "M6 3h8l5 5v13H6zM13 3v6h6",
  incognito:
    "M3 11h18M6 11l2-7h8l2 7M7 20a2.5 2.5 0 1 1 0-5 2.5 2.5 0 0 1 0 5zM17 20a2.5 2.5 0 1 1 0-5 2.5 2.5 0 0 1 0 5zM10 17h4",
  lock: "M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3",
  menu: "M4 7h16M4 12h16M4 17h16",
  plus: "M12 5v14M5 12h14",
  search: "M11 17a6 6 0 1 0 0-12 6 6 0 0 0 0 12zM20 20l-4.5-4.5",
};

export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  const defaults = ["input", "textarea", "form"].includes(tag) ? UNREMEMBERED : {};
  for (const [name, value] of Object.entries({ ...defaults, ...attributes })) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "value") element.value = value;
    else if (value || value === 0) element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

export const button = (label, onclick, attributes = {}) =>
  h("button", { type: "button", onclick, ...attributes }, label);

// A small button in a row. A screen reader also hears what it acts on.
export const action = (label, onclick, subject) =>
  button(label, onclick, { class: "quiet", "aria-label": subject && `${label}: ${subject.slice(0, 80)}` });

const drawnFrom = new WeakMap();

// Makes `parent` show `items`. What has not changed is left alone, and so keeps its focus and its selection.
export function patch(parent, items, draw) {
  const old = Map.groupBy(parent.children, (element) => drawnFrom.get(element));
  const wanted = items.map((item) => {
    const source = JSON.stringify(item);
    const element = old.get(source)?.shift() ?? draw(item);
    drawnFrom.set(element, source);
    return element;
  });
  const place = [...parent.children].findIndex((element) => element.contains(document.activeElement));
  for (const element of [...old.values()].flat()) element.remove();
  let next = parent.firstElementChild;
  for (const element of wanted) {
    if (element === next) next = next.nextElementSibling;
    else parent.insertBefore(element, next);
  }
  if (place >= 0 && !parent.contains(document.activeElement)) {
    const heirs = [...wanted.slice(place), ...wanted.slice(0, place).reverse()].map((one) =>
      one.querySelector("button"),
    );
    (heirs.find(Boolean) ?? document.querySelector("h1"))?.focus({ preventScroll: true });
  }
}

export const toasts = h("div", { class: "toasts", role: "status" });
export const announcer = h("div", { class: "unseen", "aria-live": "polite" });

export function toast(words, undo) {
  const note = h("p", {}, words, undo && action("Undo", () => (note.remove(), undo())));
  toasts.replaceChildren(note);
  setTimeout(() => note.remove(), (undo ? 10_000 : 4000) + 40 * words.length);
}

// Calls while `work` runs are merged into one more run, and all wait for it.
export function merged(work) {
  let running = null;
  let again = false;
  const run = async () => {
    try {
      while (again) {
        again = false;
        await work();
      }
    } finally {
      running = null;
    }
  };
  return () => {
    again = true;
    return (running ??= run());
  };
}
