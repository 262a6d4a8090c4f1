// Small helpers. Text only ever enters the page as text, never as markup.

export const $ = (id) => document.getElementById(id);

// Only what differs is set, so a field keeps its caret and an image is not loaded again.
export function set(node, values) {
  for (const [name, value] of Object.entries(values)) {
    if (node instanceof SVGElement && !/^(on|aria)/.test(name)) {
      if (node.getAttribute(name) !== String(value)) node.setAttribute(name, value);
    } else if (node[name] !== value) node[name] = value;
  }
  return node;
}

export function setAll(valuesById) {
  for (const [id, values] of Object.entries(valuesById)) set($(id), values);
}

export function element(tag, values, ...children) {
  const isShape = ["path", "rect"].includes(tag);
  const made = isShape ? document.createElementNS($("marks").namespaceURI, tag) : document.createElement(tag);
  made.append(...children);
  return set(made, values);
}

// Gives a node a child for each item, and returns them. While the key stays, so do the children and the focus.
export function fill(id, items, make, key = JSON.stringify(items)) {
  if ($(id).filledWith !== key) $(id).replaceChildren(...items.map(make));
  $(id).filledWith = key;
  return [...$(id).children];
}

export function check(group, value) {
  for (const input of document.getElementsByName(group)) input.checked = input.value === value;
}

// Calls `take` with the files that are picked through one of the buttons, or dropped on the zone.
export function onFiles(input, buttons, zone, take) {
  for (const button of buttons) button.onclick = () => input.click();
  input.onchange = () => {
    if (input.files.length) take([...input.files]);
    input.value = "";
  };
  zone.ondragover =
    zone.ondragleave =
    zone.ondrop =
      (event) => {
        event.preventDefault();
        event.stopPropagation();
        zone.classList.toggle("dropping", event.type === "dragover");
        if (event.type === "drop" && event.dataTransfer.files.length) take([...event.dataTransfer.files]);
      };
}

export function save(file) {
  const href = URL.createObjectURL(file);
  element("a", { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
