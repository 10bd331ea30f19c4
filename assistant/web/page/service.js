// The way to Fireside. The secret lives in this variable alone: in no cookie, no storage and no address.

let secret = "";

const news = new EventTarget();
export const hear = (kinds, listener) => {
  for (const kind of kinds.split(" ")) news.addEventListener(kind, (event) => listener(event.detail));
};
export const tell = (kind, detail) => news.dispatchEvent(new CustomEvent(kind, { detail }));

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export async function post(path, body = {}, headers = {}) {
  let response;
  try {
    response = await fetch(path, {
      method: "POST",
      headers: { "Content-Type": "application/json", ...headers },
      body: JSON.stringify(body, (_, value) => (typeof value === "string" ? value.toWellFormed() : value)),
      credentials: "omit",
    });
  } catch {
    throw new Refusal("Fireside does not answer. It may have stopped.", 0);
  }
  if (!response.ok) throw new Refusal((await response.json()).error, response.status);
  return response;
}

export const call = async (name, body) => (await post(`page/${name}`, body, { "X-Fireside-Session": secret })).json();

// Resolves once the page is let in. From then on it hears news, the last of which is always "closed".
export async function enter(proof) {
  const reader = (await post("enter", proof)).body.pipeThrough(new TextDecoderStream()).getReader();
  addEventListener("pagehide", () => reader.cancel());
  const opened = new Promise((resolve) => hear("opened", resolve));
  listen(reader);
  const welcome = await opened;
  secret = welcome.secret;
  return welcome;
}

async function listen(reader) {
  let [rest, failure] = ["", ""];
  try {
    for (let part; !(part = await reader.read()).done;) {
      const lines = (rest + part.value).split("\n");
      rest = lines.pop();
      for (const [kind, detail] of lines.flatMap((line) => Object.entries(JSON.parse(line)))) {
        if (kind === "closed") failure = detail;
        else tell(kind, detail);
      }
    }
  } catch {
    // However the line was cut, the page locks.
  }
  secret = "";
  tell("closed", failure);
}
