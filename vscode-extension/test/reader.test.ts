import assert from "node:assert/strict";
import { test } from "node:test";
import { renderLiteral, renderMarkdown } from "../src/page/markdown";
import { findOccurrences, occurrenceOf, sameStop, stopsOf } from "../src/page/occurrences";
import type { Match } from "../src/protocol.generated";

function textOf(html: string): string {
  const entities = { lt: "<", gt: ">", quot: '"', "#x27": "'", amp: "&" };
  return html
    .replace(/<[^>]*>/g, "")
    .replace(/&(lt|gt|quot|#x27|amp);/g, (_, name: keyof typeof entities) => entities[name]);
}

/** One match for each «marked» word, as the server gives them. */
function matchesOf(marked: string, entry = 0): Match[] {
  const text = marked.replace(/[«»]/g, "");
  return [...marked.matchAll(/«(.*?)»/g)].map(({ index, 1: word = "" }, nth) => {
    const start = index - 2 * nth;
    return { entry, role: "user", text, ranges: [[start, start + word.length]] };
  });
}

for (const typed of [
  "pkg/__init__.py is w*h*d",
  "def f():\n    return 1\n\n\tx",
  "# no heading\n> no quote\n1. one\n1. one\n---\n&amp; C:\\new [a](b) `c`",
  "<img src=x> <!-- open",
  "before\n```python\nif a < b:\n    pass\n```\nafter __x__",
  "````md\n```\ninner\n```\n````\n",
  "  ~~~\nnever closed <b>",
  "```inline``` and <i>\nmore",
  '```"><script>\nx\n```',
]) {
  test(`a user's message keeps every character: ${JSON.stringify(typed)}`, () => {
    const html = renderLiteral(typed);
    assert.equal(textOf(html), typed);
    assert.doesNotMatch(html, /<(?!\/?(pre|code|span)\b)/);
  });
}

test("only fenced code is highlighted in a user's message, also with CRLF", () => {
  const html = renderLiteral("return 1\r\n```python\r\nreturn 2\r\n```\r\nreturn 3");
  assert.match(html, /^return 1\n<pre>.*hljs-keyword.*<\/pre>return 3$/s);
  assert.doesNotMatch(renderLiteral("```inline``` text\nmore"), /<pre>/);
  assert.equal(renderLiteral("````\n```\na\n```\n````").match(/<pre>/g)?.length, 1);
});

test("a reply is Markdown, with no live link, image or HTML", () => {
  const html = renderMarkdown("**a** [b](https://b.test) ![c](https://c.test) <img src=x>");
  assert.match(html, /<strong>a<\/strong>/);
  assert.doesNotMatch(html, /<(a|img)\b/);
});

test("each occurrence is a stop, and a title's match is none", () => {
  const title: Match = { role: "title", text: "cart", ranges: [[0, 4]] };
  const stops = stopsOf([title, ...matchesOf("«cart», «cart», «cart»"), ...matchesOf("«cart»", 3)]);
  assert.deepEqual(
    stops.map(({ entry, nth }) => `${entry}.${nth}`),
    ["0.0", "0.1", "0.2", "3.0"],
  );
  const first = stops.slice(0, 3);
  assert.deepEqual(
    first.map((stop) => occurrenceOf("cart, cart, cart", first, stop)),
    [0, 1, 2],
  );
});

test("an occurrence that rendering hides does not shift the others", () => {
  const stops = stopsOf([
    ...matchesOf("See [this](«cart».md) first"),
    ...matchesOf("The «cart» is empty"),
    ...matchesOf("Then a full «cart» fails"),
  ]);
  const rendered = "See this first\nThe cart is empty\nThen a full cart fails";
  assert.deepEqual(
    stops.slice(1).map((stop) => occurrenceOf(rendered, stops, stop)),
    [0, 1],
  );
});

test("whole words and phrases are found in rendered text", () => {
  assert.deepEqual(findOccurrences("Cart carton", matchesOf("a «cart» b")), [[0, 4]]);
  assert.deepEqual(findOccurrences("a rounds once", matchesOf("**«rounds** once»")), [[2, 13]]);
  assert.deepEqual(findOccurrences("c++ (c)", matchesOf("«c++»")), [[0, 3]]);
});

test("the reader opens at the line that the search list showed", () => {
  const stops = stopsOf([...matchesOf("One «cart» here"), ...matchesOf("…the full «cart» fails")]);
  const [wanted] = stopsOf(matchesOf("…full «cart» fails at once"));
  assert.ok(wanted);
  assert.equal(sameStop(stops, wanted), stops[1]);
  assert.equal(sameStop(stops, { ...wanted, entry: 9 }), undefined);
});
