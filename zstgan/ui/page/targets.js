// The target, or the two that are blended, and the sliders.

import { chooseTarget } from "./actions.js";
import { $, check, element, fill, set, setAll } from "./dom.js";
import { answer, change, look, model, slot, state, update } from "./state.js";
import { classesInSight, tileQuestions } from "./sync.js";

const SWATCHES = {
  red: "#d81e2c",
  coral: "#ff6f59",
  orange: "#f7871e",
  yellow: "#f9d423",
  lime: "#9ccc3c",
  green: "#2e9b4f",
  teal: "#14a3a8",
  sky: "#6cc0f5",
  blue: "#2f6fe4",
  navy: "#1f2f7a",
  violet: "#7a42d6",
  lilac: "#c3a3ec",
  magenta: "#d6249f",
  pink: "#f9a3c3",
  burgundy: "#74122e",
  brown: "#7a4a26",
  black: "#17171a",
  white: "#fafafa",
};
const READING = "The first colour or sentence waits while a language model is downloading. The rest of the page works.";

const spoken = (name) => name.replace(/^\d+\.(?=\D)/, "").replaceAll("_", " ");
const letters = (text) =>
  spoken(text)
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");
const matches = () => model().classes.filter((name) => letters(name).includes(letters(state.search)));

function label({ kind, value }) {
  if (kind === "colour") return Object.keys(SWATCHES).find((name) => SWATCHES[name] === value) ?? value;
  return kind === "class" ? spoken(value) : kind === "text" ? `“${value}”` : `like ${state.files[value].name}`;
}

export function drawTargets() {
  const { target, second, share, strength, keep } = look();
  const { kind, value, note } = look()[slot()];
  const lacks = { colour: !model().findsSubjects, text: !model().takesText };
  const shownKind = lacks[state.kind] ? "class" : state.kind;
  check("kind", shownKind);
  for (const pane of document.querySelectorAll("[data-kind]")) pane.hidden = pane.dataset.kind !== shownKind;

  const isReading = state.pending.target && ["colour", "text"].includes(shownKind);
  const reading = isReading ? READING : shownKind === "text" && value === state.sentence && note;
  setAll({
    "colour-kind": { hidden: lacks.colour },
    "text-kind": { hidden: lacks.text },
    first: { textContent: label(target), ariaPressed: `${slot() === "target"}` },
    second: { textContent: second ? label(second) : "", ariaPressed: `${slot() === "second"}`, hidden: !second },
    blend: { textContent: second ? "✕" : "+ Blend", ariaLabel: second ? "Stop blending" : "Blend" },
    "share-row": { hidden: !second },
    "keep-row": { hidden: !model().findsSubjects },
    search: { value: state.search, placeholder: `Search ${model().classes.length} classes` },
    "no-match": { textContent: matches().length ? "" : `No class has “${state.search}” in its name.` },
    colour: { value: state.colour },
    sentence: { value: state.sentence },
    reading: { textContent: reading || "", className: isReading ? "note late" : "note" },
    refusal: { textContent: state.notes.target ?? "" },
    "use-example": { hidden: !state.example, ariaPressed: `${value === state.example}` },
  });
  if (state.example) set($("example"), { src: state.files[state.example].image });
  for (const [id, level] of Object.entries({ share, strength, keep: keep ?? answer("preview").keep ?? model().keep })) {
    $(id).value = level;
    $(`${id}-value`).value = level.toFixed(2);
  }
  fill("swatches", Object.entries(SWATCHES), swatch);
  check("swatch", kind === "colour" && value);
  drawTiles();
  check("class", kind === "class" && value);
}

function drawTiles() {
  const tiles = fill(
    "tiles",
    matches().map((name) => [name, model().unseen.includes(name)]),
    tile,
  );
  const hasSubject = tileQuestions([""]).length > 0;
  for (const {
    firstChild: input,
    children: [, image],
  } of tiles) {
    const { image: src, question } = answer(`tile ${input.value}`);
    const isShown = Boolean(hasSubject && src && question.model === state.work.model);
    set(image, isShown ? { src, className: "" } : { className: "blank" });
  }
}

const watcher = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => !entry.isIntersecting))
    classesInSight.delete(target.firstChild.value);
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) classesInSight.add(target.firstChild.value);
  for (const { target } of entries) if (!target.isConnected) watcher.unobserve(target);
  update();
});

function tile([name, isUnseen]) {
  const made = element(
    "label",
    { className: isUnseen ? "tile unseen" : "tile", title: spoken(name) },
    element("input", { type: "radio", name: "class", value: name }),
    element("img", { alt: "" }),
    element("span", {}, spoken(name)),
  );
  watcher.observe(made);
  return made;
}

function swatch([name, value]) {
  const made = element("input", { type: "radio", name: "swatch", value, title: name });
  made.style.background = value;
  return made;
}

function chooseColour(colour, gesture) {
  state.colour = colour;
  chooseTarget("colour", colour, gesture);
}

function activate(active) {
  const { kind, value } = look()[active];
  const field = { colour: "colour", text: "sentence", like: "example" }[kind];
  update({ slot: active, kind, ...(field && { [field]: value }) });
}

function toggleBlend() {
  const { classes } = model();
  const next = { kind: "class", value: classes[(classes.indexOf(look().target.value) + 1) % classes.length] };
  state.pending.target?.abort();
  change(() => (look().second = look().second ? null : next));
  activate(look().second ? "second" : "target");
}

// Radio buttons take left and right by themselves.
function moveByRow(event) {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const inputs = [...document.getElementsByName("class")];
  const columns = getComputedStyle($("tiles")).gridTemplateColumns.split(" ").length;
  const next = inputs[inputs.indexOf(event.target) + step * columns];
  next?.focus();
  next?.click();
}

function onSubmit(act) {
  return { onsubmit: (event) => (event.preventDefault(), act()) };
}

setAll({
  "kind-choice": { onchange: ({ target }) => update({ kind: target.value, notes: {} }) },
  first: { onclick: () => activate("target") },
  second: { onclick: () => activate("second") },
  blend: { onclick: toggleBlend },
  search: { oninput: ({ target }) => update({ search: target.value }) },
  find: onSubmit(() => {
    const best = matches().find((name) => letters(name) === letters(state.search)) ?? matches()[0];
    if (best) chooseTarget("class", best);
  }),
  tiles: {
    onclick: ({ target }) => target.name === "class" && chooseTarget("class", target.value),
    onkeydown: moveByRow,
  },
  swatches: { onchange: ({ target }) => chooseColour(target.value) },
  colour: { oninput: ({ target }) => chooseColour(target.value, "colour") },
  "use-example": { onclick: () => chooseTarget("like", state.example) },
  sentence: { oninput: ({ target }) => update({ sentence: target.value }) },
  describe: onSubmit(() => chooseTarget("text", state.sentence)),
});
for (const id of ["share", "strength", "keep"]) {
  $(id).oninput = () => change(() => (look()[id] = $(id).valueAsNumber), id);
  $(id).onchange = () => update({ gesture: null });
}
