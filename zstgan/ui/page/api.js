// Requests to the server. A failure is thrown with a message for the user.

import { state, update } from "./state.js";

export const OFFLINE = "The server does not answer. Start zstgan-cli serve again, and the page will carry on.";
const FORGOTTEN = 410;
const DAY = 24 * 3600 * 1000;

// The browser keeps a copy of each file, so that the work outlasts a reload and a restart of the server.
const shelf = await caches.open("zstgan");
for (const key of await shelf.keys()) {
  const isOld = Date.now() - (await shelf.match(key)).headers.get("shelved") > DAY;
  if (isOld && !(key.url.split("/").pop() in state.files)) await shelf.delete(key);
}

// Returns the token that stands for the file in requests.
export async function shelve(file) {
  const most = state.server.mostUploadBytes;
  if (file.size > most) {
    throw new Error(`${file.name} is larger than the page's ${most / 1e6} MB. Use zstgan-cli translate.`);
  }
  const token = crypto.randomUUID();
  await shelf.put(token, new Response(file, { headers: { shelved: Date.now() } }));
  state.files[token] = { name: file.name };
  return token;
}

export async function unshelve(token) {
  const copy = await shelf.match(token);
  if (!copy) throw new Error("The browser no longer has this file. Choose it again.");
  return copy.blob();
}

async function send(path, body, signal) {
  const response = await fetch(`api/${path}`, { method: "POST", body, signal }).catch(() => {
    signal?.throwIfAborted();
    update({ offline: true });
    throw new Error(OFFLINE);
  });
  if (response.ok || response.status === FORGOTTEN) return response;
  throw new Error(response.status < 500 ? await response.text() : "The server failed. Its terminal says why.");
}

// A file is uploaded when the server says that it lacks it.
export async function post(path, question, signal) {
  const uploaded = new Set();
  while (true) {
    const response = await send(path, JSON.stringify(question), signal);
    if (response.ok) return response;
    const token = await response.text();
    if (uploaded.has(token)) throw new Error("These files are too large together. Take fewer at a time.");
    uploaded.add(token);
    const body = await unshelve(token);
    await send(`upload/${token}?name=${encodeURIComponent(state.files[token].name)}`, body, signal);
  }
}

export async function ask(path, question = {}, signal) {
  return (await post(path, question, signal)).json();
}
