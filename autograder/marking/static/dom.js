// Builds and updates elements. Only HTML that the server has typeset is ever assigned to innerHTML.

export const $ = (id) => document.getElementById(id);

/** Returns an element with these properties and children. Strings become text. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const button = (onclick, ...children) => element("button", { type: "button", onclick }, ...children);
export const key = (name) => element("kbd", {}, name);
export const points = (number) => (number === null ? "–" : String(number).replace("-", "−"));
export const signed = (number) => (number > 0 ? "+" : "") + points(number);
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** Parses a typed number, which may have a decimal comma. Returns NaN if it is none. */
export function typedNumber(text) {
  const plain = text.trim().replace(",", ".").replace("−", "-");
  return /^[-+]?(\d+\.?\d*|\.\d+)$/.test(plain) ? Number(plain) : NaN;
}

export function current(made, isCurrent) {
  made.setAttribute("aria-current", isCurrent);
  return made;
}

const shown = new WeakMap();

/** Leaves unchanged HTML alone, so that a figure does not flicker from one answer to the next. */
export function setHtml(target, html) {
  if (shown.get(target) !== html) target.innerHTML = html;
  shown.set(target, html);
}

/** Closes the dialog that is open, which then resolves with the value. */
export let closeDialog = () => {};

/** Shows a dialog, and resolves with what is passed to `close`. Escape passes nothing. */
export function dialog(fill) {
  const box = $("dialog");
  return new Promise((resolve) => {
    closeDialog = (value) => {
      box.close();
      resolve(value);
    };
    box.oncancel = () => closeDialog();
    box.onkeydown = null;
    box.replaceChildren(...fill(closeDialog));
    box.showModal();
  });
}
