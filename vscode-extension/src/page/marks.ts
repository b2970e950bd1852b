import { element } from "./blocks";
import { findOccurrences, type Stop } from "./occurrences";

/** Wraps each occurrence in a `mark` that has its index. One that spans elements gets several. */
export function markOccurrences(text: Element, stops: Stop[]): void {
  const occurrences = [...findOccurrences(text.textContent ?? "", stops).entries()];
  if (occurrences.length === 0) {
    return;
  }
  const nodes: [Text, number][] = [];
  const walker = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
  for (let offset = 0; walker.nextNode(); offset += (walker.currentNode as Text).length) {
    nodes.push([walker.currentNode as Text, offset]);
  }
  for (const [node, offset] of nodes) {
    const inside = occurrences.filter(
      ([, [start, end]]) => start < offset + node.length && end > offset,
    );
    // Split from the end, so that the earlier offsets stay valid.
    for (const [index, [start, end]] of inside.reverse()) {
      node.splitText(Math.min(end - offset, node.length));
      const word = node.splitText(Math.max(start - offset, 0));
      const mark = element("mark", "", word.data);
      mark.dataset.occurrence = String(index);
      word.replaceWith(mark);
    }
  }
}
