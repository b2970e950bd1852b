import assert from "node:assert/strict";
import { test } from "node:test";
import { setAgents } from "../src/agents";
import { badgeOf, iconOf, notesOf, summaryOf } from "../src/view/facts";
import { groupsOf } from "../src/view/groups";
import { learnProjects } from "../src/view/projects";
import { NOW, row } from "./rows";

setAgents({ agents: [{ name: "codex", displayName: "Codex", titles: "agent" }] });

test("a row gives its title's kind, agent, age, branch and turns", () => {
  const auto = { title: "T", titleSource: "auto", gitBranch: "main" } as const;
  assert.equal(summaryOf(row(auto), NOW), "auto · Codex · 2h · main · 12 turns");
  assert.match(summaryOf(row({ ...auto, stale: true }), NOW), /^stale · /);
  assert.equal(summaryOf(row({ title: "T", turns: 1 }), NOW), "Codex · 2h · 1 turn");
});

test("forks, continued, stale and waiting sessions differ even in a narrow view", () => {
  const continued = row({ continuedFrom: { sessionId: "s0", agent: "codex" } });
  const waiting = row({ running: true, status: "waiting" });
  const stale = row({ title: "T", titleSource: "auto", stale: true });
  const rows = [row(), row({ forkOf: "s0" }), continued, waiting, stale];
  assert.equal(new Set(rows.map(iconOf)).size, rows.length);
  assert.match(summaryOf(continued, NOW), /continued from Codex$/);
  assert.notEqual(badgeOf(waiting, NOW), badgeOf(row({ running: true }), NOW));
});

test("a kept session promises a resume only if it can be resumed", () => {
  assert.match(notesOf(row({ kept: true }), NOW).join(), /Resuming/);
  assert.doesNotMatch(notesOf(row({ kept: true, can: [] }), NOW).join(), /Resuming/);
});

test("worktrees join their project, and projects of one name stay apart", () => {
  const sessions = [
    row({ cwd: "/a/api/.worktrees/1", projectPath: "/a/api" }),
    row({ cwd: "/b/api" }),
    row({ cwd: "/a/api", projectPath: "/a/api" }),
    row({ pinned: true }),
  ];
  learnProjects(sessions);
  assert.deepEqual(
    groupsOf(sessions, "project", NOW).map((group) => `${group.label} ${group.sessions.length}`),
    ["Pinned 1", "a/api 2", "b/api 1"],
  );
});

test("days follow the local calendar", () => {
  const at = (day: number, hour: number) =>
    row({ updatedAt: new Date(2026, 2, day, hour).toISOString() });
  assert.deepEqual(
    groupsOf([at(4, 0), at(3, 23), at(-2, 0), at(-3, 23)], "date", NOW).map(({ label }) => label),
    ["Today", "Yesterday", "This week", "Older"],
  );
});
