// A pile holds the answers being marked: everyone's to one question, or all of one student's.

import { points } from "./dom.js";
import { get } from "./server.js";

const KEPT_WORK = 40;

export const keyOf = (answer) => `${answer.submission}/${answer.part}`;
const workKey = (answer) => `${keyOf(answer)}/${answer.digest}`;
export const sameMark = (a, b) =>
  a.free === b.free && a.comment === b.comment && JSON.stringify(a.ticks) === JSON.stringify(b.ticks);
export const isMarked = (answer) => answer.mark.ticks !== null || answer.mark.free !== null;
export const isWaiting = (answer) => answer.needs_marker && !isMarked(answer);
export const isSameState = (a, b) =>
  ["digest", "needs_marker", "automatic"].every((name) => a[name] === b[name]) && sameMark(a.mark, b.mark);

export class Pile {
  #work = new Map();
  #wanted;
  isOutdated = false; // whether students or shares have changed, so that it must be loaded again

  /** `scope` is `{part}`, `{submission}`, or `{part, sample}` for second marking. */
  static async load(scope) {
    return new Pile(scope, await get(scope.sample ? "sample" : "pile", scope));
  }

  constructor(scope, { serial, sharing, flags, questions, answers }) {
    Object.assign(this, { scope, serial, sharing, flags, questions, answers });
    this.byKey = new Map(answers.map((answer) => [keyOf(answer), answer]));
    this.groups = Map.groupBy(answers, (answer) => answer.group);
    // An answer has an `owner` if it is in another marker's share.
    this.own = scope.submission ? answers : answers.filter((answer) => !answer.owner);
    if (scope.sample) for (const each of answers) each.isRevealed = isMarked(each);
    this.selectAll();
  }

  /** Chooses the answers to go through. They stay chosen when their marks change. */
  select(title, wanted) {
    this.title = title;
    this.#wanted = wanted;
    this.selected = this.own.filter(wanted);
  }

  selectAll() {
    this.select("", (answer) => this.scope.submission || !answer.is_blank);
  }

  /** Returns the answer to open the pile at: the first that needs a person, if any does. */
  start() {
    const lost = (each) => this.scope.submission && this.score(each) < this.questions[each.part].points;
    return this.waitingAfter([])[0] ?? this.selected.find(lost) ?? this.selected[0] ?? this.own[0];
  }

  /** Takes in an answer's new state. If the student's work has changed, it leaves its group. */
  update(answer, state) {
    const isOtherWork = state.digest !== answer.digest;
    if (isOtherWork) this.#work.delete(workKey(answer)); // in case the old answer comes back
    Object.assign(answer, state, { newer: undefined });
    if (!isOtherWork) return;
    this.groups.set(answer.group, this.groups.get(answer.group).filter((each) => each !== answer));
    answer.group = keyOf(answer);
    this.groups.set(answer.group, [answer]);
    if (this.own.includes(answer) && !this.selected.includes(answer) && this.#wanted(answer)) this.selected.push(answer);
  }

  /** Scores a mark by the same rule as the gradebook's, so that a key shows its effect at once. */
  score(answer, mark = answer.mark) {
    if (mark.ticks === null) return mark.free ?? (answer.needs_marker ? null : answer.automatic);
    const { rubric, by_hand, points: maximum } = this.questions[answer.part];
    const ticked = rubric.criteria.filter((each) => mark.ticks.includes(each.id)).map((each) => each.points);
    const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);
    const start = answer.automatic ?? 0;
    const [gained, lost] = [sum(ticked.filter((each) => each > 0)), sum(ticked.filter((each) => each < 0))];
    const earned = by_hand ? gained : Math.min(start + gained, maximum);
    const total = Math.min(Math.max(earned + lost, 0), maximum);
    return total === start ? start : Number(total.toFixed(4));
  }

  /** Returns an earlier mark as it can be given now: without any item that has been deleted. */
  renew(part, mark) {
    const isInRubric = (id) => this.questions[part].rubric.criteria.some((each) => each.id === id);
    return { ...mark, ticks: mark.ticks?.filter(isInRubric) ?? null };
  }

  /** Returns a mark as its score, its items and its comment. */
  inWords(answer, mark) {
    const { criteria } = this.questions[answer.part].rubric;
    const items = criteria.flatMap(({ id }, at) => (mark.ticks?.includes(id) ? [`item ${at + 1}`] : []));
    return [points(this.score(answer, mark)), ...items, mark.comment && `“${mark.comment}”`].filter(Boolean).join(", ");
  }

  /**
   * Says whether going on marks the answer with nothing ticked. That accepts the grader's mark, or
   * gives a written answer 0. In one student's pile, it never gives a written answer 0.
   */
  goesOnUnticked(answer) {
    if (!isWaiting(answer) || answer.owner) return false;
    return this.questions[answer.part].by_hand ? Boolean(this.scope.part) : answer.automatic !== null;
  }

  /** Returns the answers that are marked with this one: those identical, and so far marked alike. */
  twins(answer) {
    const isTwin = (each) => each.owner === answer.owner && sameMark(each.mark, answer.mark);
    return this.groups.get(answer.group).filter(isTwin);
  }

  /** Returns the nearest other answer in one direction. */
  beside(current, step) {
    const places = current.map((answer) => this.selected.indexOf(answer)).filter((at) => at >= 0);
    if (!places.length) return this.selected[0];
    return this.selected[(step > 0 ? Math.max(...places) : Math.min(...places)) + step];
  }

  /** Returns the answers still to mark, starting after the current ones and going round. */
  waitingAfter(current) {
    const start = this.selected.indexOf(current[0]) + 1;
    const round = [...this.selected.slice(start), ...this.selected.slice(0, start)];
    return round.filter((answer) => isWaiting(answer) && !answer.owner && !current.includes(answer));
  }

  /** Returns the middle of the longest unmarked stretch, where no other marker is likely to be. */
  quietSpot() {
    let [longest, stretch] = [[], []];
    for (const answer of this.selected) {
      if (isWaiting(answer)) stretch.push(answer);
      else stretch = [];
      if (stretch.length > longest.length) longest = stretch;
    }
    return longest[Math.floor(longest.length / 2)];
  }

  /** Returns the comments given on a part, commonest first. */
  comments(part, except) {
    const given = this.answers.filter((a) => a.part === part && a.mark.comment && !except.includes(a));
    const uses = Map.groupBy(given, (answer) => answer.mark.comment);
    return [...uses.keys()].sort((a, b) => uses.get(b).length - uses.get(a).length);
  }

  /** Fetches an answer's HTML. Asking early is what makes the next one appear at once. */
  work(answer) {
    const key = workKey(answer);
    if (!this.#work.has(key)) {
      const asked = get("work", { part: answer.part, submission: answer.submission });
      asked.catch(() => this.#work.delete(key));
      this.#work.set(key, asked);
      if (this.#work.size > KEPT_WORK) this.#work.delete(this.#work.keys().next().value);
    }
    return this.#work.get(key);
  }
}
