// Keeps the server's answers in step with the state. One question is under way at a time, and the next is
// taken from the state as it is by then, so a slider builds no queue and no answer comes out of order.

import { ask } from "./api.js";
import { answer, choices, file, isChosen, model, photo, state, subjects, update } from "./state.js";

const SHOWN_SIDE = 1600;
const HEARTBEAT_MS = 500;

export const classesInSight = new Set();
let isAsking = false;

function mainQuestions() {
  if (!state.server || !photo()) return [];
  const now = choices();
  const side = Math.max(SHOWN_SIDE, ...(state.zoom ? file().size : []));
  return [
    { route: "photo", question: { photo: now.photo, side } },
    { route: "subjects", question: { model: now.model, photo: now.photo, marks: now.marks } },
    { route: "preview", question: { choices: now, side } },
  ];
}

// The classes are drawn on the largest chosen subject.
export function tileQuestions(classes) {
  if (!photo() || answer("subjects").error || (model().findsSubjects && !subjects().length)) return [];
  const { model: chosenModel, photo: token, marks } = choices();
  const common = { model: chosenModel, photo: token, marks, subject: Math.max(subjects().findIndex(isChosen), 0) };
  return [...classes].map((name) => ({ route: "tile", key: `tile ${name}`, question: { ...common, name } }));
}

const isOpen = ({ route, key = route, question }) => state.answers[key]?.asked !== JSON.stringify(question);
export const isWaiting = () => Object.values(state.pending).some(Boolean);
export const isBusy = () => isWaiting() || mainQuestions().some(isOpen);

export async function askNext() {
  if (isAsking || state.offline || state.pending.photos) return;
  const next = mainQuestions().find(isOpen) ?? tileQuestions(classesInSight).find(isOpen);
  if (!next) return;
  isAsking = true;
  const { route, key = route, question } = next;
  const about = { asked: JSON.stringify(question), question, token: photo().token };
  const told = await ask(route, question).catch((error) => ({ error: error.message }));
  isAsking = false;
  update({ answers: { ...state.answers, [key]: { ...told, ...about } } });
}

// Notices a server that is gone, back or new, and how far a download is.
export async function watchServer() {
  try {
    const { download } = state;
    const { started, progress } = await ask(`status?download=${download?.key}`);
    if (started !== state.server?.started) adopt({ ...(await ask("setup")), started });
    else if (state.offline) update({ offline: false, answers: {}, notes: {} });
    if (progress && download === state.download) update({ download: Object.assign(download, progress) });
  } catch (error) {
    update({ notes: { photos: error.message } });
  }
  setTimeout(watchServer, HEARTBEAT_MS);
}

function adopt(server) {
  const { work } = state;
  if (server.first !== state.serverFirst || !(work.model in server.models)) {
    Object.assign(work, { model: server.first, follows: server.follows });
  }
  for (const [name, { target, second }] of Object.entries(work.looks)) {
    const isGone = (each) => each?.kind === "class" && !server.models[name]?.classes.includes(each.value);
    if (isGone(target) || isGone(second)) delete work.looks[name];
  }
  if (JSON.stringify(server.models) !== JSON.stringify(state.server?.models))
    Object.assign(state, { past: [], future: [] });
  update({ server, serverFirst: server.first, offline: false, answers: {}, notes: {} });
}
