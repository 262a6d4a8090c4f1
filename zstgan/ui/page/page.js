// Keeps the result in step with the choices. One request is under way at a time and the newest choices go
// next, so a slider builds no queue. The classes' images are drawn when nothing else is wanted.

import { ask, model, post, Upload } from "./api.js";
import { $, choose, element, onFile } from "./dom.js";
import { Stage } from "./stage.js";
import { Targets } from "./targets.js";

let photo = null;
let hasSubjects = false;
let shown = null; // The choices and the command of the result on show.
let working = false;
let waits = 0;
const stale = { subjects: false, result: false };

const stage = new Stage(() => refresh({ subjects: true }));
const targets = new Targets(refresh, work);

function currentChoices() {
  const [share, strength, keep] = ["share", "strength", "keep"].map((id) => $(id).valueAsNumber);
  const keepMoved = model.findsSubjects && $("keep").value !== usualKeep;
  return { photo, where: stage.where, ...targets.choices, share, strength, keep: keepMoved ? keep : null };
}

function refresh({ subjects = false } = {}) {
  stale.subjects ||= subjects;
  stale.result = true;
  showWaiting();
  work();
}

async function work() {
  if (working || !photo) return;
  working = true;
  for (let tile; stale.result || (tile = hasSubjects && targets.takeTile()); ) {
    await (stale.result ? waitFor(redraw) : drawTile(tile));
  }
  working = false;
}

async function redraw() {
  const choices = currentChoices();
  const findAgain = stale.subjects || !hasSubjects;
  stale.subjects = stale.result = false;
  try {
    if (findAgain) await findSubjects(choices);
    const { image, command, notes } = await ask("preview", choices);
    if (choices.photo !== photo) return;
    stage.showResult(image);
    $("reading").textContent = notes;
    showCommand({ choices, command });
    showProblem("");
  } catch (error) {
    stage.showResult(null);
    showCommand(null);
    throw error;
  }
}

async function findSubjects(choices) {
  let found = null;
  targets.outdateTiles();
  try {
    const { boxes, mask } = await ask("subjects", choices);
    const image = element("img", { src: mask });
    await image.decode();
    found = { boxes, mask: image };
  } finally {
    hasSubjects = Boolean(found);
    stage.showSubjects(found);
    if (!found && model.findsSubjects && choices.photo === photo) choose("view", "subjects");
  }
}

async function drawTile({ target, show }) {
  try {
    show((await ask("tile", { photo, where: stage.where, target })).image);
  } catch (error) {
    showProblem(error.message);
  }
}

// Shows that the page is at work, and then what went wrong.
async function waitFor(task) {
  waits += 1;
  showWaiting();
  try {
    await task();
  } catch (error) {
    showProblem(error.message);
  }
  waits -= 1;
  showWaiting();
}

function showWaiting() {
  $("main").setAttribute("aria-busy", waits > 0 || (stale.result && photo !== null));
}

function showProblem(message) {
  if ($("problem").textContent === message) return;
  $("problem").textContent = message;
  $("problem").hidden = !message;
  $("problem").scrollIntoView({ block: "nearest" });
}

function showCommand(result) {
  shown = result;
  $("recipe").hidden = $("download-result").disabled = $("download-style").disabled = !result;
  if (!result) return;
  const { choices, command } = result;
  const link = (name, onclick) => element("button", { className: "link", onclick }, name);
  const { file, isSample } = choices.photo;
  const inputs = [isSample ? link(file.name, () => save(file, file.name)) : file.name];
  if (choices.target.kind === "like" && !command.needs.includes("style")) inputs.push(choices.target.value.file.name);
  inputs.push(...command.needs.map((kind) => link(command.files[kind], () => download(kind))));
  $("command").textContent = command.line;
  $("needs").replaceChildren("Run it in a folder with ", ...inputs.flatMap((input) => [", ", input]).slice(1));
  $("copy").textContent = "Copy";
}

function download(kind) {
  const { choices, command } = shown;
  waitFor(async () => save(await (await post(`${kind}_file`, choices)).blob(), command.files[kind]));
}

function save(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function openPhoto(file, isSample = false) {
  photo = Object.assign(await Upload.of(file), { isSample });
  $("credit").hidden = !isSample;
  stage.open(photo);
}

async function openSample() {
  await openPhoto(new File([await (await fetch("flower.jpg")).blob()], "flower.jpg"), true);
}

const takePhoto = (file) => waitFor(() => openPhoto(file));
const takeExample = (file) => waitFor(async () => targets.pick({ kind: "like", value: await Upload.of(file) }));

$("model").textContent = model.name;
document.body.classList.toggle("whole-frames", !model.findsSubjects);
$("keep").value = model.keep;
const usualKeep = $("keep").value;
for (const slider of document.querySelectorAll(".slider input")) {
  slider.oninput = () => {
    slider.nextElementSibling.value = slider.valueAsNumber.toFixed(2);
    refresh();
  };
  slider.oninput();
}

onFile($("photo-file"), [$("choose-photo"), $("empty")], $("stage"), takePhoto);
onFile($("example-file"), [$("choose-example")], $("targets"), takeExample);
document.ondragover = document.ondrop = (event) => event.preventDefault(); // A miss would leave the page.
document.onpaste = ({ clipboardData: { files } }) => {
  if (files.length) takePhoto(files[0]);
};
$("download-result").onclick = () => download("result");
$("download-style").onclick = () => download("style");
$("copy").onclick = async () => {
  await navigator.clipboard.writeText(shown.command.line);
  $("copy").textContent = "Copied";
};
$("sample").hidden = !model.suitsSample;
$("sample").onclick = () => waitFor(openSample);
if (model.suitsSample) waitFor(openSample);
