// Keeps a page in step with what other markers, and the grader, do to the gradebook.

import { isSameState, keyOf } from "./pile.js";
import { say } from "./screen.js";
import { get } from "./server.js";

// A large class's overview is slow to work out, so a page asks for it this many times less often.
const OVERVIEW_REST = 20;

export class News {
  #isOverviewOutdated = false;
  #restsUntil = 0;

  /** `onChange` is called after anything has been taken in. */
  constructor(session, onChange) {
    Object.assign(this, { session, onChange });
  }

  /** Takes in what has changed. The mark on screen is left as it is, with a warning. */
  async poll() {
    const { session } = this;
    const { pile, outbox } = session;
    const writes = outbox.writes;
    if (!pile || outbox.isBusy) return;
    const news = await get("changes", { ...pile.scope, since: pile.serial });
    // What we have written meanwhile would look like someone else's change.
    if (pile !== session.pile || writes !== outbox.writes) return;
    const found = [this.#takeRubrics(news.rubrics), !pile.scope.sample && this.#takeAnswers(news)];
    if (found.includes(true)) this.onChange();
    pile.serial = news.serial;
    await this.#refreshOverviewIfDue();
  }

  #takeRubrics(rubrics) {
    const { questions } = this.session.pile;
    const newer = Object.entries(rubrics).filter(([part, { revision }]) => revision > questions[part].rubric.revision);
    for (const [part, rubric] of newer) {
      questions[part].rubric = rubric;
      say(`The rubric has just been edited${rubric.editor && ` by ${rubric.editor}`}.`);
    }
    return newer.length > 0;
  }

  #takeAnswers({ answers, sharing, flags, changed_parts }) {
    const { pile, current, act } = this.session;
    let isNews = false;
    for (const state of answers) {
      const answer = pile.byKey.get(keyOf(state));
      if (!answer) pile.isOutdated = true;
      if (state.is_withdrawn) this.#isOverviewOutdated = true; // whose warning asks for a new mark
      if (!answer || isSameState(answer.newer ?? answer, state)) continue;
      if (state.digest !== answer.digest) this.#isOverviewOutdated = true;
      if (current.includes(answer)) answer.newer = isSameState(answer, state) ? undefined : state;
      else pile.update(answer, state);
      isNews = true;
    }
    if (sharing !== pile.sharing) pile.isOutdated = true;
    const isElsewhere = changed_parts.some((part) => part !== pile.scope.part);
    if (isElsewhere || flags !== pile.flags || pile.isOutdated) this.#isOverviewOutdated = true;
    pile.flags = flags;
    if (isNews && current.some((each) => each.newer && each.newer.digest !== each.digest)) act("replaced");
    else if (pile.isOutdated) act("reload");
    return isNews;
  }

  async #refreshOverviewIfDue() {
    const started = performance.now();
    if (!this.#isOverviewOutdated || started < this.#restsUntil) return;
    await this.session.refreshOverview();
    this.#isOverviewOutdated = false;
    this.#restsUntil = started + (performance.now() - started) * OVERVIEW_REST;
    this.onChange();
  }
}
