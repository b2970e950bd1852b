/**
 * Finds the server's matches again in rendered text. A match is a masked line of a message's
 * source, so its offsets do not apply there, and its words are searched for instead.
 */

import type { Match } from "../protocol.generated";

const MAX_OCCURRENCES = 5000;
const LETTER = /[\p{L}\p{N}]/u;

export type Range = [start: number, end: number];

/** A place that F3 stops at. Its match has one range. */
export interface Stop extends Match {
  entry: number;
  /** Its position among the stops of its entry. */
  nth: number;
}

export function stopsOf(matches: Match[]): Stop[] {
  const stops: Stop[] = [];
  for (const { entry, ranges, ...match } of matches) {
    if (entry !== undefined) {
      for (const range of ranges) {
        const previous = stops.at(-1);
        const nth = previous?.entry === entry ? previous.nth + 1 : 0;
        stops.push({ ...match, entry, nth, ranges: [range] });
      }
    }
  }
  return stops;
}

/** The stop that stands for `wanted`, which came from the search list or from before an update. */
export function sameStop(stops: Stop[], wanted: Stop): Stop | undefined {
  const inEntry = stops.filter(({ entry }) => entry === wanted.entry);
  const inLine = inEntry.filter(({ text }) => text === wanted.text);
  return (
    inLine.find(({ nth }) => nth === wanted.nth) ??
    best(inLine.length > 0 ? inLine : inEntry, ({ text }) => sharedWords(text, wanted.text))
  );
}

export function findOccurrences(text: string, matches: Match[]): Range[] {
  const patterns = [...new Set(matches.flatMap(patternsOf))].sort((a, b) => b.length - a.length);
  if (patterns.length === 0) {
    return [];
  }
  const found = [...text.matchAll(new RegExp(patterns.join("|"), "giu"))];
  return found.slice(0, MAX_OCCURRENCES).map((hit) => [hit.index, hit.index + hit[0].length]);
}

/**
 * The index of the occurrence in `text` that `stop` means, of the entry's `stops`. Rendering may
 * hide some, such as those in a link's address. Then the words around it decide.
 */
export function occurrenceOf(text: string, stops: Stop[], stop: Stop): number | undefined {
  const found = findOccurrences(text, stops);
  if (found.length === stops.length) {
    return stop.nth;
  }
  const [start = 0, end = 0] = stop.ranges[0] ?? [];
  const likeness = (range: Range) => {
    const from = range[0] - start;
    const around = text.slice(Math.max(0, from), from + stop.text.length);
    const isSameWord = text.slice(...range) === stop.text.slice(start, end);
    return sharedWords(around, stop.text) + (isSameWord ? 1 : 0);
  };
  const distance = (index: number) => Math.abs(index - stop.nth) / (found.length + stops.length);
  return best([...found.entries()], ([index, range]) => likeness(range) - distance(index))?.[0];
}

/** A word that stood alone in the line is not marked inside longer words. */
function patternsOf({ text, ranges }: Match): string[] {
  return ranges.flatMap(([start = 0, end = 0]) => {
    const before = LETTER.test(text[start - 1] ?? "") ? "" : `(?<!${LETTER.source})`;
    const after = LETTER.test(text[end] ?? "") ? "" : `(?!${LETTER.source})`;
    // Markdown's punctuation between the words of a phrase is not rendered.
    const words = text.slice(start, end).match(/[^\s*`]+/g) ?? [];
    const escaped = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
    return words.length > 0 ? [before + escaped.join("[\\s*`]*") + after] : [];
  });
}

function sharedWords(text: string, other: string): number {
  const wordsOf = (some: string) => new Set(some.toLowerCase().match(/[\p{L}\p{N}]+/gu));
  const words = wordsOf(text);
  return [...wordsOf(other)].filter((word) => words.has(word)).length;
}

/** The first of the items with the highest score. */
function best<Item>(items: Item[], scoreOf: (item: Item) => number): Item | undefined {
  const scores = items.map(scoreOf);
  return items[scores.indexOf(Math.max(...scores))];
}
