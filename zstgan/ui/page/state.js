// All that the page knows. Controls change it, and the page is drawn from it alone.

const UNDO_STEPS = 100;

// A reload restores these.
const lasting = {
  // What decides the result, and so what Undo covers. Each model has a look of its own.
  work: { photos: [], current: 0, model: null, follows: true, looks: {} },
  files: {}, // By token: a name, a size and a thumbnail.
  serverFirst: null, // The model that the server was started with.
  tool: "compare",
  brush: 36,
  kind: "class",
  slot: "target", // Or "second", in a blend.
  search: "",
  sentence: "",
  colour: "#2f6fe4",
  example: null,
};

export const state = {
  ...lasting,
  ...JSON.parse(sessionStorage.getItem("zstgan")),
  past: [],
  future: [],
  gesture: null, // The changes of one gesture are undone together.
  server: null,
  offline: false,
  answers: {}, // The server's latest, each with its question.
  pending: {}, // Photos or a target that the server has yet to accept.
  notes: {}, // By the place where each is shown.
  download: null,
  split: 50,
  zoom: null, // The point that is in the middle at 100%.
  drawing: null,
  pointedPart: null,
};

addEventListener("pagehide", () => {
  const saved = Object.fromEntries(Object.keys(lasting).map((key) => [key, state[key]]));
  const inUse = JSON.stringify([state.work, state.example]);
  saved.files = Object.fromEntries(Object.entries(state.files).filter(([token]) => inUse.includes(token)));
  sessionStorage.setItem("zstgan", JSON.stringify(saved));
});

export const listeners = [];

export function update(values) {
  Object.assign(state, values);
  for (const listener of listeners) listener();
}

// `edit` changes the work in place.
export function change(edit, gesture = null) {
  const goesOn = gesture && gesture === state.gesture;
  const past = goesOn ? state.past : [...state.past, structuredClone(state.work)].slice(-UNDO_STEPS);
  edit(state.work);
  update({ past, future: [], gesture, notes: {} });
}

// From "past" to "future" is Undo, and the reverse is Redo.
export function travel(from, to) {
  if (!state[from].length) return;
  for (const task of Object.values(state.pending)) task?.abort();
  state[to].push(state.work);
  update({ work: state[from].pop(), gesture: null, notes: {}, zoom: null });
}

export const model = () => state.server.models[state.work.model];
export const photo = () => state.work.photos[state.work.current];
export const file = () => state.files[photo()?.token];
export const slot = () => (look().second ? state.slot : "target");
export const unmarked = () => ({ marks: { edits: [], whole: false }, leftOut: [] });

export function look(name = state.work.model) {
  const target = { kind: "class", value: state.server.models[name].classes[0] };
  return (state.work.looks[name] ??= { target, second: null, share: 0.5, strength: 1, keep: null, parts: [] });
}

// As choices.py has them.
export function choices(of = photo()) {
  const { marks, leftOut } = model().findsSubjects ? of : unmarked();
  return structuredClone({ model: state.work.model, photo: of.token, marks, left_out: leftOut, ...look() });
}

// It may be of earlier choices while a newer one is on its way, but never of another photo.
export function answer(name) {
  const latest = state.answers[name];
  return latest && latest.token === photo()?.token ? latest : {};
}

const hitTester = new OffscreenCanvas(1, 1).getContext("2d");

export function holds(subject, point) {
  subject.shape ??= new Path2D(subject.path);
  return hitTester.isPointInPath(subject.shape, ...point, "evenodd");
}

export const subjects = () => answer("subjects").subjects ?? [];
export const isChosen = (subject) => !photo().leftOut.some((point) => holds(subject, point));
