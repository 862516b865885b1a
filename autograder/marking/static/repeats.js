// Greys the wording that an answer shares with the one before, so that the eye finds what is new.

const RUN = 6; // words in a row
const LONGEST = 1000; // words
let before = new Set();

function wordsIn(box) {
  const walker = document.createTreeWalker(box, NodeFilter.SHOW_TEXT);
  const words = [];
  while (walker.nextNode() && words.length < LONGEST) {
    const node = walker.currentNode;
    for (const { 0: text, index } of node.data.matchAll(/\S+/g)) words.push({ text, node, index });
  }
  return words;
}

/** Call with each answer as it is shown. Says whether anything was greyed. */
export function greyRepeats(box, follows) {
  const words = wordsIn(box);
  const runs = words.slice(RUN - 1).map((_, at) => words.slice(at, at + RUN));
  const said = runs.map((run) => run.map((word) => word.text).join(" "));
  const ranges = runs
    .filter((_, at) => follows && before.has(said[at]))
    .map(({ 0: first, [RUN - 1]: last }) => new StaticRange({
      startContainer: first.node, startOffset: first.index,
      endContainer: last.node, endOffset: last.index + last.text.length,
    }));
  before = new Set(said);
  CSS.highlights?.set("repeated", new Highlight(...ranges));
  return Boolean(CSS.highlights && ranges.length);
}
