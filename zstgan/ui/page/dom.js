// Small helpers. Text only ever enters the page as text, never as markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const chosen = (group) => document.querySelector(`[name="${group}"]:checked`).value;

export function choose(group, value) {
  document.querySelector(`[name="${group}"][value="${value}"]`).click();
}

export function onChoice(group, react) {
  for (const input of document.getElementsByName(group)) input.onchange = () => react(input.value);
  react(chosen(group));
}

// Calls `take` with a file that is picked through one of the buttons, or dropped on the zone.
export function onFile(input, buttons, zone, take) {
  for (const button of buttons) button.onclick = () => input.click();
  input.onchange = () => {
    if (input.files.length) take(input.files[0]);
    input.value = "";
  };
  zone.ondragover = () => zone.classList.add("dropping");
  zone.ondragleave = () => zone.classList.remove("dropping");
  zone.ondrop = (event) => {
    zone.classList.remove("dropping");
    if (event.dataTransfer.files.length) take(event.dataTransfer.files[0]);
  };
}
