// What the user asks for that takes the server's time.

import { ask, post, shelve } from "./api.js";
import { save } from "./dom.js";
import { change, choices, file, isChosen, look, model, photo, slot, state, subjects, unmarked, update } from "./state.js";
import { isWaiting } from "./sync.js";

const MOST_PHOTOS = 50;
const THUMBNAIL_SIDE = 240;

// The work changes only once the server accepts the choice, and a later choice cancels an earlier one.
// `check` returns what to do then. A refusal is noted at `place`.
async function propose(place, check) {
  state.pending[place]?.abort();
  const task = new AbortController();
  update({ pending: { ...state.pending, [place]: task }, notes: {} });
  try {
    const accept = await check(task.signal);
    if (!task.signal.aborted) accept();
  } catch (error) {
    if (!task.signal.aborted) {
      state.notes[place] = error.message;
      if (!state.download?.key) state.download = null; // It was waiting for this choice.
    }
  }
  if (state.pending[place] === task) update({ pending: { ...state.pending, [place]: null } });
}

async function open(file, signal) {
  const token = await shelve(file);
  Object.assign(state.files[token], await ask("photo", { photo: token, side: THUMBNAIL_SIDE }, signal));
  return token;
}

const showing = (tokens) => (work) => {
  state.zoom = null;
  return Object.assign(work, { photos: tokens.map((token) => ({ token, ...unmarked(), steps: [] })), current: 0 });
};

export function openPhotos(files) {
  propose("photos", async (signal) => {
    if (files.length > MOST_PHOTOS) {
      throw new Error(`The page takes ${MOST_PHOTOS} photos at a time. For more, use zstgan-cli translate --batch.`);
    }
    const tokens = [];
    const refusals = [];
    for (const file of files) {
      signal.throwIfAborted();
      await open(file, signal).then(
        (token) => tokens.push(token),
        (error) => refusals.push(error.message),
      );
    }
    if (!tokens.length) throw new Error(refusals.join("\n"));
    const suiting = state.work.follows && (await ask("model", { photos: tokens }, signal));
    return () => {
      change((work) => Object.assign(showing(tokens)(work), work.follows && suiting));
      state.notes.photos = refusals.join("\n");
    };
  });
}

// `apply` is given the edit of the work.
export function openSample(apply = change) {
  const name = model().sample;
  propose("photos", async (signal) => {
    const token = await open(new File([await (await fetch(name)).blob()], name), signal);
    state.files[token].isSample = true;
    return () => apply(showing([token]));
  });
}

// Until the user opens a photo, the model's own sample is on show. That is no step for Undo.
export function keepSample() {
  if (!state.server || state.pending.photos || state.notes.photos || !model().sample) return;
  if (!photo() || (file().isSample && file().name !== model().sample)) openSample((edit) => edit(state.work));
}

// With no name, the model follows the photo.
export function chooseModel(name) {
  propose("model", async (signal) => {
    const photos = state.work.photos.map(({ token }) => token);
    const model = name || (await ask("model", { photos }, signal)).model;
    return () => change((work) => Object.assign(work, { model, follows: !name }));
  });
}

// For an example, `value` is a file or its token.
export function chooseTarget(kind, value, gesture) {
  const [model, into] = [state.work.model, slot()];
  state.kind = kind;
  propose("target", async (signal) => {
    const target = { kind, value: value instanceof File ? await open(value, signal) : value };
    const question = { model, target, whole: photo()?.marks.whole };
    const route = kind === "like" ? "target" : "target?sentence"; // A colour is read as one.
    if (kind !== "class") Object.assign(target, await ask(route, question, signal));
    return () => {
      if (kind === "like") state.example = target.value;
      // Each kind of target brings its own default for Keep.
      const keep = into === "target" && kind !== look(model).target.kind ? null : look(model).keep;
      change(() => Object.assign(look(model), { [into]: target, keep }), gesture);
    };
  });
}

// `of` are the choices of an earlier step. `take` gets the file.
export function download(kind, { of, take = save } = {}) {
  if (state.download) return;
  update({ download: { kind, of, take, task: "Preparing", share: 0, control: new AbortController() }, notes: {} });
}

export function cancelDownload() {
  state.download?.control.abort();
  update({ download: null });
}

// It starts only when no choice is pending, so it is of the newest choices.
export async function startDownload() {
  const { download } = state;
  if (!download || download.key || isWaiting()) return;
  download.key = crypto.randomUUID();
  const [first, ...others] =
    download.kind === "result" ? state.work.photos.map((each) => choices(each)) : [download.of ?? choices()];
  const { signal } = download.control;
  let note;
  try {
    const response = await post(`download/${download.key}`, { kind: download.kind, first, others }, signal);
    const { name, notes } = JSON.parse(response.headers.get("X-About"));
    download.take(new File([await response.blob()], name), first);
    note = notes;
  } catch (error) {
    note = error.message;
  }
  if (!signal.aborted) update({ download: null, notes: { ...state.notes, download: note } });
}

// The result becomes the photo. The subjects that were left out are now the chosen ones.
export function nextStep() {
  const take = (result, made) =>
    propose("photos", async (signal) => {
      const { commands } = await ask("preview", { choices: made, side: 1 }, signal);
      const token = await open(result, signal);
      return () => {
        if (photo().token !== made.photo) return;
        const done = made.left_out.length ? subjects().filter(isChosen) : [];
        const steps = [...photo().steps, { choices: made, commands }];
        change(() => Object.assign(photo(), { token, steps, leftOut: done.map(({ point }) => point) }));
      };
    });
  download("result", { take });
}
