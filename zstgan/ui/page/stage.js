// The photo: before and after, and the subjects, parts, boxes and strokes that say where to redraw.

import { OFFLINE } from "./api.js";
import { $, check, element, fill, set, setAll } from "./dom.js";
import {
  answer,
  change,
  file,
  holds,
  isChosen,
  look,
  model,
  photo,
  state,
  subjects,
  unmarked,
  update,
} from "./state.js";

const MOST_BOXES = 24;
const LEAST_DRAG = 4; // In screen pixels, as the brush's size is.
const HINTS = {
  compare: "Drag to compare. Click to see it at 100%.",
  zoomed: "Drag to move around. Click to fit it again.",
  subjects: "Click a subject to leave it out, or to take it in.",
  parts: "Click the parts to redraw. With none, all are.",
  box: "Drag a box round each subject that you want.",
  brush: "Paint over what was missed.",
  eraser: "Rub out what should stay as it is.",
};

const tool = () => (model().findsSubjects ? state.tool : "compare");
const toggled = (list, item) => (list.includes(item) ? list.filter((each) => each !== item) : [...list, item]);
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export function drawStage() {
  const { photos, current } = state.work;
  const [result, chosen] = [answer("preview"), subjects().filter(isChosen)];
  const problem = state.offline ? OFFLINE : state.notes.photos || state.notes.model || result.error;
  check("tool", tool());
  $("stage").dataset.tool = tool();
  setAll({
    problem: { textContent: problem ?? "" },
    empty: { hidden: Boolean(photo()) },
    easel: { hidden: !photo() },
    tools: { hidden: !photo() },
    options: { hidden: !photo() },
    "tool-choice": { hidden: !model().findsSubjects },
    credit: { hidden: !(file()?.isSample && file().name === "flower.jpg") },
    strip: { hidden: photos.length < 2 },
  });
  if (!photo()) return;

  const { name, size, isClip, image: thumbnail } = file();
  const [viewBox, [width, height]] = [view().join(" "), size];
  $("easel").style.setProperty("--split", `${tool() === "compare" ? state.split : 0}%`);
  setAll({
    caption: { textContent: `${name}, ${width} × ${height}${isClip ? ", first frame" : ""}` },
    count: {
      textContent: chosen.length < subjects().length ? `${chosen.length}/${subjects().length}` : `${chosen.length}`,
    },
    hint: { textContent: HINTS[state.zoom && tool() === "compare" ? "zoomed" : tool()] },
    zoom: { ariaPressed: `${Boolean(state.zoom)}` },
    whole: { checked: photo().marks.whole },
    "brush-size": { value: state.brush },
    split: { value: state.split },
    comparison: { hidden: !result.image || tool() !== "compare" },
    "before-view": { viewBox },
    "after-view": { viewBox },
    marks: { viewBox },
    before: { width, height, href: answer("photo").image ?? thumbnail },
    after: { width, height, href: result.image ?? "", display: result.image ? "inline" : "none" },
  });
  drawMarks(chosen);
  const tokens = photos.map(({ token }) => token);
  fill("strip", tokens, thumbnailButton).forEach((button, index) =>
    set(button, { ariaPressed: `${index === current}` }),
  );
}

// The part of the photo that is on show. At 100%, each of its pixels is one of the screen's.
function view() {
  const { size } = file();
  if (!state.zoom) return [0, 0, ...size];
  const sides = [$("easel").clientWidth, $("easel").clientHeight].map((side) => side * devicePixelRatio);
  const corner = sides.map((side, axis) => {
    const spare = size[axis] - side;
    return Math.round(spare < 0 ? spare / 2 : clamp(state.zoom[axis] - side / 2, 0, spare));
  });
  return [...corner, ...sides];
}

function drawMarks(chosen) {
  const { asked = "" } = answer("subjects");
  fill("subjects", subjects(), subjectShape, asked).forEach((shape, index) =>
    set(shape, { ariaChecked: `${chosen.includes(subjects()[index])}` }),
  );

  // A longer outline is usually of a larger part, which must not cover a small one.
  const outlines = (name) => chosen.map(({ parts }) => parts[name] ?? "");
  const length = (name) => outlines(name).reduce((sum, path) => sum + path.length, 0);
  const names = model().parts.toSorted((one, other) => length(other) - length(one));
  const partShape = (name) => element("path", { d: outlines(name).join(""), "data-part": name, ...partActions(name) });
  const shapes = fill("parts", names, partShape, asked + photo().leftOut);
  const chips = fill("part-names", model().parts, (name) =>
    element("button", { value: name, ...partActions(name) }, name),
  );
  for (const node of [...shapes, ...chips]) {
    const name = node.dataset.part ?? node.value;
    node.ariaPressed = `${look().parts.includes(name)}`;
    node.classList.toggle("pointed", name === state.pointedPart);
  }

  const boxes = [...photo().marks.edits, state.drawing].filter(Array.isArray);
  fill("boxes", boxes, ([x, y, width, height]) => element("rect", { x, y, width, height }));
  const { points, width = 0, erases } = state.drawing ?? {};
  set($("stroke"), {
    d: points ? `M${points[0]} ${points.join(" ")}` : "",
    "stroke-width": width,
    class: erases ? "erases" : "",
  });
}

function thumbnailButton(token, index) {
  const { name, image } = state.files[token];
  const onclick = () => update({ work: { ...state.work, current: index }, zoom: null });
  return element("button", { title: name, onclick }, element("img", { src: image, alt: name }));
}

function subjectShape(subject, index) {
  const onclick = () =>
    change(() => {
      const others = photo().leftOut.filter((point) => !holds(subject, point));
      photo().leftOut = isChosen(subject) ? [...others, subject.point] : others;
    });
  const onkeydown = (event) => {
    if (![" ", "Enter"].includes(event.key)) return;
    event.preventDefault();
    onclick();
  };
  return element("path", {
    d: subject.path,
    role: "checkbox",
    tabindex: 0,
    ariaLabel: `Subject ${index + 1}`,
    onclick,
    onkeydown,
  });
}

function partActions(name) {
  return {
    onclick: () => change(() => (look().parts = toggled(look().parts, name))),
    onpointerenter: () => update({ pointedPart: name }),
    onpointerleave: () => update({ pointedPart: null }),
  };
}

function inPhoto({ clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform($("marks").getScreenCTM().inverse());
  return [Math.round(x), Math.round(y)];
}

const photoPixels = (screenPixels) => screenPixels / $("marks").getScreenCTM().a;

// Each tool takes the pointer's first event, and gives what to do as it moves and when it is lifted.
const GESTURES = {
  compare(down) {
    const [x, y, width, height] = view();
    const pans = state.zoom && down.target !== $("handle");
    const move = (event, hasMoved) => {
      if (!hasMoved) return;
      const bounds = $("easel").getBoundingClientRect();
      const [right, lower] = [event.clientX - down.clientX, event.clientY - down.clientY].map(photoPixels);
      if (pans) update({ zoom: [x + width / 2 - right, y + height / 2 - lower] });
      else update({ split: clamp(Math.round((1000 * (event.clientX - bounds.left)) / bounds.width) / 10, 0, 100) });
    };
    return { move, lift: (hasMoved) => hasMoved || update({ zoom: state.zoom ? null : inPhoto(down) }) };
  },
  box(down) {
    const inside = (event) => inPhoto(event).map((position, axis) => clamp(position, 0, file().size[axis]));
    const move = (event) => {
      const [[x0, y0], [x1, y1]] = [inside(down), inside(event)];
      const sides = [Math.abs(x1 - x0), Math.abs(y1 - y0)];
      update({
        drawing: Math.min(...sides) >= photoPixels(LEAST_DRAG) ? [Math.min(x0, x1), Math.min(y0, y1), ...sides] : null,
      });
    };
    return { move, lift: addBox };
  },
  brush() {
    const stroke = { points: [], width: Math.ceil(photoPixels(state.brush)), erases: tool() === "eraser" };
    const move = (event) =>
      update({ drawing: { ...stroke, points: [...(state.drawing?.points ?? []), inPhoto(event)] } });
    return { move, lift: () => change(() => photo().marks.edits.push(state.drawing)) };
  },
  eraser: () => GESTURES.brush(),
};

function addBox() {
  const { edits } = photo().marks;
  if (!state.drawing) return;
  if (edits.filter(Array.isArray).length < MOST_BOXES) {
    change(() =>
      Object.assign(photo(), {
        marks: { edits: [...edits, state.drawing], whole: false },
        leftOut: leftOutBeside(state.drawing),
      }),
    );
  } else state.notes.photos = `A photo takes ${MOST_BOXES} boxes. Mark more subjects with the Brush.`;
}

const leftOutBeside = ([left, top, width, height]) =>
  photo().leftOut.filter(([x, y]) => x < left || y < top || x > left + width || y > top + height);

$("easel").onpointerdown = (down) => {
  const gesture = down.isPrimary && !down.button && GESTURES[tool()]?.(down);
  if (!gesture) return;
  let hasMoved = false;
  $("easel").setPointerCapture(down.pointerId);
  set($("easel"), {
    onpointermove(event) {
      hasMoved ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > LEAST_DRAG;
      if (event.isPrimary) gesture.move(event, hasMoved);
    },
    onpointerup: (event) => event.isPrimary && gesture.lift(hasMoved),
    onlostpointercapture() {
      set($("easel"), { onpointermove: null, onpointerup: null });
      update({ drawing: null });
    },
  });
  gesture.move(down, false);
};

setAll({
  "tool-choice": { onchange: ({ target }) => update({ tool: target.value }) },
  zoom: {
    onclick: () =>
      update({ zoom: state.zoom ? null : (subjects().find(isChosen)?.point ?? file().size.map((side) => side / 2)) }),
  },
  split: { oninput: ({ target }) => update({ split: target.valueAsNumber }) },
  "brush-size": { oninput: ({ target }) => update({ brush: target.valueAsNumber }) },
  all: { onclick: () => change(() => (photo().leftOut = [])) },
  none: { onclick: () => change(() => (photo().leftOut = subjects().map(({ point }) => point))) },
  whole: {
    onchange: ({ target }) =>
      change(() => Object.assign(photo(), unmarked(), { marks: { edits: [], whole: target.checked } })),
  },
  reset: { onclick: () => change(() => Object.assign(photo(), unmarked())) },
});
new ResizeObserver(() => state.zoom && update()).observe($("easel"));
