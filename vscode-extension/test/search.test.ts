import assert from "node:assert/strict";
import { test } from "node:test";
import type { ListResult } from "../src/protocol.generated";
import { periodsOf, recapMarkdown } from "../src/search/recap-text";
import { markedLine, noticesOf, type Rewording } from "../src/search/results";
import { NOW, row } from "./rows";

function notices(fields: Partial<ListResult>, rewording?: Rewording) {
  const found = { sessions: [], total: 0, indexing: false, ...fields };
  const { above, below } = noticesOf(found, rewording, "");
  return [...above, ...below].map(({ label, step }) => step ?? label);
}

test("an empty result says where the matches are, and names a misspelt filter", () => {
  assert.deepEqual(notices({}), ["No matching sessions"]);
  assert.deepEqual(notices({ elsewhere: 2, hidden: 1 }), ["widen", "showHidden"]);
  assert.deepEqual(notices({ sessions: [row()], hint: "Did you mean since:?" }), [
    "Did you mean since:?",
  ]);
});

test("rewording is offered, can be cancelled, is shown, and is not paged", () => {
  const plain = { sessions: [row()], suggestReword: true, nextCursor: "1" };
  assert.deepEqual(notices(plain), ["reword", "more"]);
  assert.deepEqual(notices(plain, { state: "asking" }), ["cancelReword", "more"]);
  const found = { ...plain, total: 1, indexing: false, queries: ["discount"] };
  assert.deepEqual(notices(found, { state: "done", found }), ["Also searched"]);
});

test("a late match is brought near the start of its line", () => {
  const text = "It took a long while, but in the end we found the coupon bug";
  const line = markedLine({ role: "user", text, ranges: [[50, 56]] });
  assert.equal(line, "You: …the end we found the «coupon» bug");
});

test("last week runs from Monday to Monday", () => {
  const week = periodsOf(NOW).find(({ label }) => label === "Last week");
  assert.equal(week?.since, new Date(2026, 1, 23).toISOString());
  assert.equal(week.until, new Date(2026, 2, 2).toISOString());
});

test("a recap is by day and project, and its Markdown keeps a session's text as text", () => {
  const work = { files: ["pkg/__init__.py"], commits: [{ hash: "abc1234", subject: "Fix <b>" }] };
  const sessions = [{ ...row({ label: "![x](https://x.test)" }), ...work }];
  assert.deepEqual(recapMarkdown([{ date: "2026-03-04", sessions }]).split(/\n+/), [
    "## Wednesday, March 4",
    "### shop",
    "- !\\[x\\](https://x.test)",
    "  - Commit abc1234 Fix \\<b\\>",
    "  - Changed pkg/\\_\\_init\\_\\_.py",
    "",
  ]);
});
