// Compares a second mark with the first, and chooses which of them counts.

import { button, element, key, signed } from "./dom.js";
import { sameMark } from "./pile.js";

const counts = (pile, answer, mark) => pile.score(answer, mark) === pile.score(answer, answer.counting.mark);
const firstCounts = (pile, answer) => counts(pile, answer, answer.first.mark);
const secondCounts = (pile, answer) => counts(pile, answer, answer.mark) && !firstCounts(pile, answer);

export const differenceOf = (pile, answer) =>
  Number((pile.score(answer) - pile.score(answer, answer.first.mark)).toFixed(4));

/** Returns the mark that `U` would make count. A second mark with no comment keeps the one there is. */
export function otherMark(pile, answer) {
  if (secondCounts(pile, answer)) return answer.first.mark;
  return { ...answer.mark, comment: answer.mark.comment || answer.counting.mark.comment };
}

/** Returns what to show of the first mark, which is nothing until the second has been given. */
export function comparison(pile, answer, act) {
  if (!answer.isRevealed) return ["Second marking. The first mark counts, and is hidden until you press Enter."];
  const { first, counting } = answer;
  const inWords = (mark) => pile.inWords(answer, mark);
  const which = firstCounts(pile, answer) ? "The first mark counts."
    : secondCounts(pile, answer) ? "Your second mark counts."
    : `A later mark counts: ${inWords(counting.mark)}.`;
  const lines = [`First mark, by ${first.marker}: ${inWords(first.mark)}`];
  if (pile.score(answer) === null) return [`${lines[0]}\n${which}`];
  lines.push(`Your second mark: ${inWords(answer.mark)}`, `Difference: ${signed(differenceOf(pile, answer))}. `);
  const choice = button(() => act("switchMark"), key("U"), secondCounts(pile, answer) ? " Use the first" : " Use mine");
  choice.hidden = sameMark(otherMark(pile, answer), counting.mark);
  return [lines.join("\n"), element("b", {}, which), choice];
}
