// Handles what a marker types: the comment, the free mark and the rubric.

import { $, button, counted, current, element, typedNumber } from "./dom.js";
import { say } from "./screen.js";

const SUGGESTIONS = 6;

/** Saves at every keystroke, and offers the comments given before. */
export function wireComment(session) {
  const [field, list] = [$("comment"), $("earlier")];
  let offered = [];
  let chosen = -1;
  let isBegun = false;

  const save = () => {
    session.change({ comment: field.value }, isBegun);
    isBegun = true;
  };
  const use = (text) => {
    field.value = text;
    save();
    field.blur();
  };
  const drawList = () => {
    list.hidden = !offered.length;
    list.replaceChildren(...offered.map((text, at) => current(button(() => use(text), text), at === chosen)));
  };
  const offer = () => {
    const words = field.value.toLowerCase().split(/\s+/);
    const earlier = session.pile.comments(session.current[0].part, session.current);
    const fits = (text) => words.every((word) => text.toLowerCase().includes(word));
    [offered, chosen] = [earlier.filter(fits).slice(0, SUGGESTIONS), -1];
    drawList();
  };

  list.onmousedown = (event) => event.preventDefault(); // or the list would close before the click
  field.onfocus = () => {
    isBegun = false;
    offer();
  };
  field.onblur = () => (list.hidden = true);
  field.oninput = () => {
    save();
    offer();
  };
  field.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (step && offered.length) {
      chosen = (Math.max(chosen, step > 0 ? -1 : 0) + step + offered.length) % offered.length;
      drawList();
    } else if (event.key === "Enter" && chosen >= 0) use(offered[chosen]);
    else if (event.key === "Escape" || (event.key === "Enter" && !event.shiftKey)) field.blur();
    else return;
    event.preventDefault();
  };
}

/** Saves on leaving the field, so that the 1 of a mistyped 15 is never a mark. */
export function wireFreeMark(session, act) {
  const field = $("free");
  let isEdited = false;

  const save = () => {
    if (!isEdited) return true;
    const maximum = session.pile.questions[session.current[0].part].points;
    const free = field.value.trim() ? typedNumber(field.value) : null;
    if (free !== null && !(free >= 0 && free <= maximum)) {
      say(`“${field.value}” was not saved. Type a number from 0 to ${maximum}.`);
      return false;
    }
    isEdited = false;
    session.change({ ticks: null, free });
    return true;
  };

  field.onfocus = () => field.select();
  field.oninput = () => (isEdited = true);
  field.onblur = () => {
    save();
    isEdited = false;
    session.draw();
  };
  field.onkeydown = (event) => {
    if (event.key === "Escape") isEdited = false;
    else if (event.key !== "Enter") return;
    const goesOn = isEdited && field.value.trim();
    if (!save()) return field.select();
    field.blur();
    if (goesOn) act("done");
  };
}

/** Shows the editor in the rubric's place. `save` gets the new rubric, and says if it was taken. */
export function editRubric(pile, part, startsAnItem, save) {
  const { rubric } = pile.questions[part];
  const form = $("editor");
  const addRow = ({ id, points, text }) => {
    const uses = pile.answers.filter((each) => each.part === part && each.mark.ticks?.includes(id));
    const row = element(
      "div",
      {},
      element("input", { className: "text", value: text, ariaLabel: "Item", placeholder: "What the answer does" }),
      element("input", { className: "points", value: points, ariaLabel: "Points", inputMode: "decimal" }),
      element("small", {}, counted(uses.length, "answer")),
      button(() => deleteRow(row), "Delete"),
    );
    row.dataset.id = id;
    $("rows").append(row);
    return row.firstChild;
  };
  const deleteRow = (row) => {
    const neighbour = row.nextElementSibling ?? row.previousElementSibling;
    row.remove();
    (neighbour?.firstChild ?? form.querySelector("button.main")).focus();
  };
  const addEmptyRow = () => addRow({ id: Math.random().toString(36).slice(2), points: 0, text: "" }).focus();
  const show = (isShown) => {
    form.hidden = !isShown;
    $("rubric").hidden = isShown;
    if (!isShown) document.activeElement.blur();
  };

  $("rows").replaceChildren();
  $("shows-missed").checked = rubric.shows_missed;
  show(true);
  const [first] = rubric.criteria.map(addRow);
  if (startsAnItem || !first) addEmptyRow();
  else first.focus();
  $("add-row").onclick = addEmptyRow;

  return new Promise((resolve) => {
    const close = () => resolve(show(false));
    let isSaving = false;
    $("cancel").onclick = close;
    form.onkeydown = (event) => {
      if (event.key === "Escape") close();
    };
    form.onsubmit = async (event) => {
      event.preventDefault();
      if (isSaving) return;
      const known = new Set(rubric.criteria.map((each) => each.id));
      const criteria = [...$("rows").children]
        .map(({ dataset, children: [text, points] }) => ({
          id: dataset.id,
          points: typedNumber(points.value),
          text: text.value.trim(),
        }))
        .filter((each) => each.text || known.has(each.id));
      if (criteria.some((each) => !each.text || Number.isNaN(each.points))) {
        return say("Each item needs a few words and a number, such as 1, 0.5 or -1.");
      }
      isSaving = true;
      if (await save({ criteria, shows_missed: $("shows-missed").checked, revision: rubric.revision })) close();
      isSaving = false;
    };
  });
}
