// The photo: before and after, and the boxes and strokes that say where to redraw.

import { $, choose, chosen, onChoice } from "./dom.js";

const HINTS = {
  box: "What is striped gets redrawn. Drag a box around each subject that you want instead.",
  brush: "What is striped gets redrawn. Paint over what was missed.",
  eraser: "What is striped gets redrawn. Rub out what should stay as it is.",
};
// Stripes show on a subject of any colour, and cannot pass for a result.
const STRIPES = ["#6340d4a0", "#ffffff70"];
// In screen pixels, as the brush's size is.
const STRIPE_WIDTH = 5;
const LEAST_DRAG = 4;

export class Stage {
  #size = [1, 1];
  #edits = []; // Each is {box} or {stroke}, in the photo's pixels.
  #drawing = null;
  #found = null;
  #changed;

  constructor(changed) {
    this.#changed = changed;
    onChoice("view", (view) => {
      $("stage").dataset.view = view;
      this.#draw();
    });
    onChoice("tool", (tool) => {
      $("hint").textContent = HINTS[tool];
      $("brush-size").hidden = tool === "box";
    });
    $("whole").onchange = () => this.#edit(this.#edits);
    $("undo").onclick = () => this.#edit(this.#edits.slice(0, -1));
    $("reset").onclick = () => this.#edit([]);

    $("split").oninput = () => $("comparison").style.setProperty("--split", `${$("split").value}%`);
    onDrag($("comparison"), ([x]) => {
      $("split").value = (100 * x) / $("frame").clientWidth;
      $("split").oninput();
    });
    onDrag($("overlay"), (at, start) => this.#drag(at, start), () => this.#finish());
  }

  get where() {
    if ($("whole").checked) return { whole: true };
    const all = (kind) => this.#edits.filter((edit) => kind in edit).map((edit) => edit[kind]);
    return { boxes: all("box"), strokes: all("stroke") };
  }

  open(photo) {
    const [width, height] = (this.#size = photo.size);
    $("before").src = photo.image;
    $("frame").style.setProperty("--aspect", width / height);
    $("caption").textContent = `${photo.file.name}, ${width} × ${height}`;
    $("empty").hidden = true;
    $("frame").hidden = $("views").hidden = $("whole").checked = false;
    this.showResult(null);
    this.showSubjects(null);
    choose("view", "result");
    this.#edit([]);
  }

  showResult(image) {
    $("comparison").hidden = !image;
    if (image) $("after").src = image;
  }

  // The boxes and the mask's image, or null for none.
  showSubjects(found) {
    this.#found = found;
    $("count").textContent = `(${found?.boxes.length ?? 0})`;
    this.#draw();
  }

  #edit(edits) {
    this.#edits = edits;
    $("undo").disabled = $("reset").disabled = !edits.length;
    this.#changed();
  }

  #drag(at, start) {
    const scale = this.#size[0] / $("frame").clientWidth;
    const inPhoto = (point) => point.map((position) => Math.round(position * scale));
    if (chosen("tool") === "box") {
      const inside = (point) => inPhoto(point).map((position, axis) => clamp(position, this.#size[axis]));
      const [[x0, y0], [x1, y1]] = [inside(start), inside(at)];
      const box = [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];
      this.#drawing = Math.min(box[2], box[3]) >= LEAST_DRAG * scale ? { box } : null;
    } else {
      const width = Math.ceil($("brush-size").value * scale);
      this.#drawing ??= { stroke: { points: [], width, erases: chosen("tool") === "eraser" } };
      this.#drawing.stroke.points.push(inPhoto(at));
    }
    this.#draw();
  }

  #finish() {
    if (!this.#drawing) return;
    const edits = [...this.#edits, this.#drawing];
    this.#drawing = null;
    $("whole").checked = false;
    this.#edit(edits);
  }

  #draw() {
    const canvas = $("overlay");
    if (!canvas.clientWidth) return;
    const [width, height] = this.#size;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const pen = canvas.getContext("2d");
    pen.scale(canvas.width / width, canvas.height / height);
    pen.lineCap = pen.lineJoin = "round";

    if (this.#found) pen.drawImage(this.#found.mask, 0, 0, width, height);
    if (this.#drawing?.stroke) {
      const { points, width: thickness, erases } = this.#drawing.stroke;
      pen.globalCompositeOperation = erases ? "destination-out" : "source-over";
      pen.lineWidth = thickness;
      pen.moveTo(points[0][0] + 0.01, points[0][1]); // A path of no length leaves no dot.
      for (const point of points) pen.lineTo(...point);
      pen.stroke();
    }
    pen.globalCompositeOperation = "source-in";
    const screenPixel = width / canvas.clientWidth;
    pen.fillStyle = pen.createPattern(stripes(), "repeat");
    pen.fillStyle.setTransform(new DOMMatrix().rotate(45).scale(screenPixel));
    pen.fillRect(0, 0, width, height);

    pen.globalCompositeOperation = "source-over";
    pen.strokeStyle = "#fff";
    pen.shadowColor = "#000";
    pen.shadowBlur = 3;
    pen.lineWidth = 1.5 * screenPixel;
    for (const box of this.#found?.boxes ?? []) pen.strokeRect(...box);
    pen.setLineDash([6 * screenPixel, 6 * screenPixel]);
    for (const box of [...(this.where.boxes ?? []), this.#drawing?.box]) if (box) pen.strokeRect(...box);
  }
}

function stripes() {
  const tile = new OffscreenCanvas(STRIPES.length * STRIPE_WIDTH, 1);
  const pen = tile.getContext("2d");
  for (const [index, colour] of STRIPES.entries()) {
    pen.fillStyle = colour;
    pen.fillRect(index * STRIPE_WIDTH, 0, STRIPE_WIDTH, 1);
  }
  return tile;
}

const clamp = (value, most) => Math.min(Math.max(value, 0), most);

// Calls `move` with where the pointer is and where it began, from the surface's top left.
function onDrag(surface, move, end) {
  surface.onpointerdown = (down) => {
    if (!down.isPrimary || down.button) return;
    const start = [down.offsetX, down.offsetY];
    surface.setPointerCapture(down.pointerId);
    surface.onpointermove = (event) => event.isPrimary && move([event.offsetX, event.offsetY], start);
    move(start, start);
  };
  surface.onlostpointercapture = () => {
    surface.onpointermove = null;
    end?.();
  };
}
