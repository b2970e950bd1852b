/**
 * A match is a masked line of an entry's source, so its ranges say nothing of the drawn text. Its
 * words are looked for there instead.
 */

import type { Match } from "../protocol";
import { element } from "./blocks";

const MOST_MARKS = 500;
const LETTER = /[\p{L}\p{N}]/u;

export function markWords(text: Element, matches: Match[]): void {
  const words = [...new Set(matches.flatMap(patternsOf))].sort((a, b) => b.length - a.length);
  if (words.length === 0) {
    return;
  }
  const pattern = new RegExp(words.join("|"), "giu");
  const walker = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
  const found: [Text, RegExpExecArray][] = [];
  while (found.length < MOST_MARKS && walker.nextNode()) {
    const node = walker.currentNode as Text;
    for (const hit of [...node.data.matchAll(pattern)].slice(0, MOST_MARKS)) {
      found.push([node, hit]);
    }
  }
  // From the end, so that the earlier offsets stay true.
  for (const [node, hit] of found.reverse()) {
    const word = node.splitText(hit.index);
    word.splitText(hit[0].length);
    word.replaceWith(element("mark", "", hit[0]));
  }
}

/** The mark whose surroundings share most words with the match's line. */
export function markOf(entry: Element, match: Match): Element | undefined {
  const words = new Set(match.text.toLowerCase().match(/[\p{L}\p{N}]+/gu));
  const [start = 0, end = 0] = match.ranges[0] ?? [];
  const whole = (entry.textContent ?? "").toLowerCase();
  const walker = document.createTreeWalker(entry, NodeFilter.SHOW_TEXT);
  let best: { mark: Element; score: number } | undefined;
  for (let offset = 0; walker.nextNode(); offset += (walker.currentNode as Text).length) {
    const mark = walker.currentNode.parentElement;
    if (mark?.tagName === "MARK") {
      const around = whole.slice(Math.max(0, offset - start), offset - start + match.text.length);
      const isFirstWord = mark.textContent === match.text.slice(start, end);
      const score = [...words].filter((word) => around.includes(word)).length + Number(isFirstWord);
      best = score > (best?.score ?? -1) ? { mark, score } : best;
    }
  }
  return best?.mark;
}

/** A word that stood alone in the line is not marked inside others. */
function patternsOf({ text, ranges }: Match): string[] {
  return ranges.flatMap(([start, end]) => {
    const before = LETTER.test(text[start - 1] ?? "") ? "" : `(?<!${LETTER.source})`;
    const after = LETTER.test(text[end] ?? "") ? "" : `(?!${LETTER.source})`;
    const words = text.slice(start, end).match(/\S+/g) ?? [];
    return words.map((word) => before + word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&") + after);
  });
}
