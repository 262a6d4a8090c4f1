// Joins the parts, and draws the header, the downloads and the commands.

import * as actions from "./actions.js";
import { unshelve } from "./api.js";
import { $, element, fill, onFiles, save, setAll } from "./dom.js";
import { drawStage } from "./stage.js";
import { answer, file, listeners, photo, state, travel } from "./state.js";
import { askNext, isBusy, watchServer } from "./sync.js";
import { drawTargets } from "./targets.js";

function draw() {
  if (!state.server) return;
  const { model, follows, photos } = state.work;
  const menu = [
    ["", follows ? `Auto: ${model}` : "Auto"],
    ...Object.keys(state.server.models).map((name) => [name, name]),
  ];
  fill("model", menu, ([value, text]) => element("option", { value }, text));
  const isReady = isBusy() || Boolean(answer("preview").image);
  const what = photos.length > 1 ? `${photos.length} as a zip` : file()?.isClip ? "the clip" : "full size";
  setAll({
    main: { ariaBusy: `${isBusy()}`, inert: false },
    header: { inert: false },
    model: { value: follows ? "" : model },
    undo: { disabled: !state.past.length },
    redo: { disabled: !state.future.length },
    sample: { hidden: !state.server.models[model].sample },
    "download-result": { textContent: `Download ${what}`, disabled: !isReady && photos.length < 2 },
    "download-style": { disabled: !photo() },
    "next-step": { disabled: !isReady || photos.length > 1 },
    saving: { hidden: !state.download },
    task: { textContent: state.download?.task ?? "" },
    progress: { value: state.download?.share ?? 0 },
    saved: { textContent: state.notes.download ?? "" },
  });
  drawStage();
  drawTargets();
  drawCommands();
}

function drawCommands() {
  const { commands, question } = answer("preview");
  const steps = commands ? [...photo().steps, { commands, choices: question.choices }] : [];
  const lines = steps.flatMap((step) => step.commands.lines);
  setAll({ command: { textContent: lines.join("\n") }, copy: { hidden: !lines.length } });

  const original = state.files[steps[0]?.choices.photo];
  const inputs = steps.flatMap(({ commands, choices }) =>
    Object.entries(commands.inputs).map(([kind, name]) => ({ kind, name, of: choices })),
  );
  if (original)
    inputs.unshift({ kind: original.isSample ? "sample" : "photo", name: original.name, of: steps[0].choices });
  fill("needs", inputs, ({ kind, name, of }) => {
    if (["photo", "like"].includes(kind)) return element("li", {}, name);
    const onclick = async () =>
      kind === "sample" ? save(new File([await unshelve(of.photo)], name)) : actions.download(kind, { of });
    return element("li", {}, element("button", { className: "link", onclick }, name));
  });
}

// The second click of a double click does nothing.
const onClick = (act) => ({ onclick: ({ detail }) => detail < 2 && act() });
const takeExample = ([example]) => actions.chooseTarget("like", example);

setAll({
  model: { onchange: ({ target }) => actions.chooseModel(target.value) },
  undo: { onclick: () => travel("past", "future") },
  redo: { onclick: () => travel("future", "past") },
  sample: onClick(actions.openSample),
  "download-result": onClick(() => actions.download("result")),
  "download-style": onClick(() => actions.download("style")),
  "next-step": onClick(actions.nextStep),
  cancel: onClick(actions.cancelDownload),
  copy: onClick(async () => {
    await navigator.clipboard.writeText($("command").textContent);
    $("command").animate({ backgroundColor: ["var(--tint)", "var(--well)"] }, 900);
  }),
});
onFiles($("photo-file"), [$("choose-photo"), $("empty")], document.documentElement, actions.openPhotos);
onFiles($("example-file"), [$("choose-example")], $("targets"), takeExample);
document.onpaste = ({ clipboardData: { files } }) => {
  if (files.length) (state.kind === "like" ? takeExample : actions.openPhotos)([...files]);
};
document.onkeydown = (event) => {
  const isTyping = event.target.matches("[type=text], [type=search]");
  if (isTyping || !(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z") return;
  event.preventDefault();
  $(event.shiftKey ? "redo" : "undo").click();
};

listeners.push(actions.keepSample, draw, askNext, actions.startDownload);
watchServer();
