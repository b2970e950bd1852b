import assert from "node:assert/strict";
import { test } from "node:test";
import { accessProblem, asksForModel, lastingProblem } from "../src/titles/model-access";
import { planOf } from "../src/titles/plan";

const SETTING = { place: "in all projects", titler: "agent", sends: "Excerpts go to Codex." };
const buttonsOf = (estimates: Parameters<typeof planOf>[0]) =>
  planOf(estimates, SETTING)?.choices.map(({ button }) => button);

test("the question gives the calls, the tokens and the server's note", () => {
  const all = { untitled: 1200, calls: 60, inputTokens: 412_345, note: "Codex keeps its titles." };
  const plan = planOf({ untitled: all, stale: all, redo: all }, SETTING);
  assert.equal(plan?.question, "Title 1,200 sessions in all projects with agent?");
  assert.match(plan.detail, /^Cost: 60 calls, about 410,000 tokens\.\n\nExcerpts go to Codex\./);
  assert.match(plan.detail, /run\.\n\nCodex keeps its titles\.$/);
});

test("a larger run is offered only if it adds sessions, each with its cost", () => {
  const of = (untitled: number) => ({ untitled, calls: untitled });
  const estimates = { untitled: of(2), stale: of(3), redo: of(7) };
  assert.deepEqual(buttonsOf(estimates), [
    "Title sessions",
    "Also renew 1 stale title",
    "Also redo 5 auto titles",
  ]);
  assert.match(planOf(estimates, SETTING)?.detail ?? "", /Also redo 5 auto titles: 7 calls\./);
  assert.deepEqual(buttonsOf({ untitled: of(0), stale: of(0), redo: of(1) }), [
    "Redo 1 auto title",
  ]);
  assert.deepEqual(buttonsOf({ stale: of(4) }), ["Renew 4 stale titles"]);
  assert.equal(buttonsOf({ untitled: of(0), stale: of(0), redo: of(0) }), undefined);
});

test("only a user's action may bring up the consent dialog", () => {
  for (const canSend of [undefined, false]) {
    assert.match(accessProblem(canSend, false) ?? "", /no permission/);
    assert.equal(accessProblem(canSend, true), undefined);
  }
  assert.equal(accessProblem(true, false), undefined);
});

test("a plain search and a typed name do not let a background title ask for consent", () => {
  assert.equal(asksForModel("session/search", { query: "cart" }), false);
  assert.equal(asksForModel("session/rename", { title: "Cart" }), false);
  assert.equal(asksForModel("session/turn", {}), false);
  assert.equal(asksForModel("session/search", { query: "cart", reword: true }), true);
  assert.equal(asksForModel("session/rename", { auto: true }), true);
  assert.equal(asksForModel("session/tryModel", {}), true);
});

test("refusals and a spent quota are not retried, and a rate limit is", () => {
  const failure = (fields: object) => Object.assign(new Error("Sorry."), fields);
  assert.match(lastingProblem(failure({ code: "NoPermissions" })) ?? "", /not allowed/);
  assert.equal(lastingProblem(failure({ code: "Blocked" })), "Sorry.");
  assert.equal(lastingProblem(failure({ name: "ChatQuotaExceeded" })), "Sorry.");
  assert.equal(lastingProblem(failure({ name: "ChatRateLimited" })), undefined);
  assert.equal(lastingProblem(undefined), undefined);
});
