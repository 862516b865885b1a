// Draws the page from the session's state. It changes nothing else.

import { $, button, counted, current, element, key, points, setHtml } from "./dom.js";
import { isMarked, isWaiting, keyOf } from "./pile.js";
import { greyRepeats } from "./repeats.js";

export function say(text) {
  $("said").textContent = text;
}

export function drawSaving(text, hasFailed = false) {
  $("saving").textContent = text;
  $("saving").classList.toggle("failed", hasFailed);
}

export function drawWork(session, work) {
  const [answer] = session.current;
  const question = session.pile.questions[answer.part];
  $("main").classList.toggle("automatic", !question.by_hand);
  $("title").textContent = `${question.title} (${counted(question.points, "point")})`;
  for (const id of ["prompt", "model", "guidance"]) setHtml($(id), question[id]);
  for (const id of ["answer", "context", "diagnosis"]) setHtml($(id), work[id]);
  $("caption").textContent = work.caption;
  $("verdict").textContent = answer.automatic === null
    ? "The grader gave no mark." : `The grader gave ${points(answer.automatic)}${work.verdict && ": "}${work.verdict}`;
  $("figure").hidden = !work.context;
  $("model-box").hidden = !question.model;
  $("grader").hidden = question.by_hand;
  $("answer").scrollTop = 0;
  const { key: shown, part } = $("answer").dataset;
  const follows = question.by_hand && part === answer.part && shown !== keyOf(answer);
  $("greyed").hidden = !greyRepeats($("answer"), follows);
  $("unplaced").hidden = !work.is_unplaced;
  Object.assign($("answer").dataset, { key: keyOf(answer), part: answer.part });
}

export function draw(session, act) {
  drawHeader(session, act);
  const [answer] = session.current;
  $("main").hidden = !answer;
  $("empty").hidden = Boolean(answer);
  $("empty").textContent = "Nobody has answered this.";
  if (!answer) return;
  drawWho(session, answer);
  drawStrip(session, answer, act);
  drawMark(session, answer, act);
}

function drawHeader({ overview, pile }, act) {
  const waiting = pile.answers.filter(isWaiting).length;
  const open = overview.parts.find((part) => part.name === pile.scope.part);
  if (open) open.waiting = waiting;
  const tab = (part) => {
    const left = element("small", {}, part.waiting ? ` ${part.waiting} left` : " ✓");
    return current(button(() => act("open", { part: part.name }), part.title, left), part === open);
  };
  $("tabs").replaceChildren(...overview.parts.filter((part) => part.by_hand).map(tab));
  $("tabs").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });

  const automatic = overview.parts.filter((part) => !part.by_hand);
  const options = automatic.map((part) => new Option(part.title, part.name));
  if (document.activeElement !== $("exercises")) {
    $("exercises").replaceChildren(new Option("Automatic marks", ""), ...options);
    $("exercises").value = automatic.includes(open) ? open.name : "";
  }
  $("exercises").hidden = !automatic.length;
  $("exercises").classList.toggle("current", automatic.includes(open));

  const flagged = overview.submissions.filter((each) => each.flagged).length;
  $("flagged").replaceChildren(key("R"), flagged ? ` ${flagged} flagged` : " Students");
  $("flagged").classList.toggle("some", flagged > 0);

  const all = pile.answers.filter((answer) => answer.needs_marker).length;
  Object.assign($("progress"), { max: all || 1, value: all ? all - waiting : 1 });
  const progress = all ? `${all - waiting} of ${all} marked` : counted(pile.answers.length, "answer");
  $("count").textContent = pile.title ? `Only: ${pile.title}` : progress;
}

function drawWho(session, answer) {
  const { current: twins, pile } = session;
  const student = session.student(answer);
  const names = twins.slice(0, 3).map((each) => session.name(each)).join("; ");
  const many = `${twins.length} identical answers`;
  $("who").textContent = twins.length === 1 ? names : session.showsNames ? `${many}: ${names}` : many;
  $("flag").replaceChildren(key("F"), student.flagged ? " Clear the flag" : " Flag");

  const warnings = student.flagged || pile.scope.submission ? [...student.reasons] : [];
  if (answer.is_withdrawn && !warnings.length) warnings.push("This answer changed after it was marked.");
  if (answer.extra_credit) warnings.push(`Formgrader adds ${answer.extra_credit} extra credit.`);
  if (twins.some((each) => each.newer)) warnings.push("Another marker has just marked this. Enter goes on.");
  $("warning").textContent = warnings.join("\n");
}

function drawStrip({ pile }, answer, act) {
  const chip = (each) => {
    const { title, points: maximum } = pile.questions[each.part];
    const score = element("b", {}, ` ${points(pile.score(each))}/${maximum}`);
    return current(button(() => act("show", each), title, score), each === answer);
  };
  $("strip").replaceChildren(...(pile.scope.submission ? pile.answers.map(chip) : []));
}

function drawMark({ pile }, answer, act) {
  const { rubric, points: maximum } = pile.questions[answer.part];
  const item = (criterion, index) => {
    const made = button(
      () => act("toggle", index),
      key(index < 10 ? String((index + 1) % 10) : " "),
      element("b", {}, (criterion.points > 0 ? "+" : "") + points(criterion.points)),
      element("div", { className: "prose", innerHTML: rubric.html[index] }),
    );
    made.setAttribute("aria-pressed", Boolean(answer.mark.ticks?.includes(criterion.id)));
    return made;
  };
  const scrolled = $("rubric").scrollTop;
  $("rubric").replaceChildren(...rubric.criteria.map(item));
  $("rubric").scrollTop = scrolled;
  $("answer").classList.toggle("marked", isMarked(answer));
  $("maximum").textContent = `/ ${maximum}`;
  $("go").textContent = pile.goesOnWithZero(answer) && !answer.newer ? "Give 0 and go on" : "Go on";
  $("commenting").hidden = !answer.takes_comment;
  if (document.activeElement !== $("free")) $("free").value = pile.score(answer) ?? "";
  if (document.activeElement !== $("comment")) $("comment").value = answer.mark.comment;
}
