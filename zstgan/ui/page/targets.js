// The target, or the two that are blended: each a class, an example or a sentence.

import { model } from "./api.js";
import { $, choose, element, onChoice } from "./dom.js";

const spoken = (name) => name.replace(/^\d+\.(?=\D)/, "").replaceAll("_", " ");
const label = ({ kind, value }) =>
  kind === "class" ? spoken(value) : kind === "text" ? `“${value}”` : `like ${value.file.name}`;
const classTarget = (index) => ({ kind: "class", value: model.classes[index % model.classes.length] });

export class Targets {
  #slots = { target: classTarget(0), second: null };
  #active = "target";
  #tiles = model.classes.map((name) => this.#tile(name));
  #inSight = new Set();
  #drawn = new Set();
  #changed;

  constructor(changed, tilesWanted) {
    this.#changed = changed;
    $("text-kind").hidden = !model.takesText;
    onChoice("kind", (kind) => {
      for (const pane of document.querySelectorAll("[data-kind]")) pane.hidden = pane.dataset.kind !== kind;
    });

    $("tiles").append(...this.#tiles);
    const watcher = new IntersectionObserver((entries) => {
      for (const { target, isIntersecting } of entries) this.#inSight[isIntersecting ? "add" : "delete"](target);
      tilesWanted();
    });
    for (const tile of this.#tiles) watcher.observe(tile);
    $("search").placeholder = `Search ${model.classes.length} classes`;
    $("search").oninput = () => {
      const typed = spoken($("search").value).trim().toLowerCase();
      for (const tile of this.#tiles) tile.hidden = !tile.textContent.toLowerCase().includes(typed);
    };

    $("describe").onsubmit = (event) => {
      event.preventDefault();
      this.pick({ kind: "text", value: $("sentence").value });
    };
    $("first").onclick = () => this.#activate("target");
    $("second").onclick = () => this.#activate("second");
    $("blend").onclick = () => this.#blend(classTarget(model.classes.indexOf(this.#slots.target.value) + 1));
    $("unblend").onclick = () => this.#blend(null);
    this.#show();
  }

  get choices() {
    return { ...this.#slots };
  }

  pick(target) {
    this.#slots[this.#active] = target;
    this.#activate(this.#active);
    this.#changed();
  }

  // A class that is in sight and has no image of the present subject. It is not given twice.
  takeTile() {
    const tile = this.#tiles.find((each) => this.#inSight.has(each) && !this.#drawn.has(each));
    if (!tile) return null;
    this.#drawn.add(tile);
    const show = (image) => (tile.firstChild.style.backgroundImage = `url("${image}")`);
    return { target: { kind: "class", value: tile.value }, show };
  }

  outdateTiles() {
    this.#drawn.clear();
  }

  #tile(name) {
    const tile = element(
      "button",
      { className: "tile", value: name, title: spoken(name) },
      element("div"),
      element("span", {}, spoken(name)),
    );
    tile.classList.toggle("unseen", model.unseen.includes(name));
    tile.onclick = () => this.pick({ kind: "class", value: name });
    return tile;
  }

  #blend(second) {
    this.#slots.second = second;
    this.#activate(second ? "second" : "target");
    this.#changed();
  }

  #activate(slot) {
    this.#active = slot;
    choose("kind", this.#slots[slot].kind);
    this.#show();
  }

  #show() {
    const { target, second } = this.#slots;
    const { kind, value } = this.#slots[this.#active];
    $("first").textContent = label(target);
    $("first").setAttribute("aria-pressed", this.#active === "target");
    $("second").textContent = second ? label(second) : "";
    $("second").setAttribute("aria-pressed", this.#active === "second");
    $("second").hidden = $("unblend").hidden = $("share-row").hidden = !second;
    $("blend").hidden = Boolean(second);
    for (const tile of this.#tiles) tile.setAttribute("aria-pressed", kind === "class" && tile.value === value);
    $("example").hidden = kind !== "like";
    if (kind === "like") $("example").src = value.image;
    if (kind === "text") $("sentence").value = value;
  }
}
