import assert from "node:assert/strict";
import { test } from "node:test";
import { fileName } from "../src/commands/file-names";
import { coalesced, singleFlight } from "../src/concurrency";
import { isBatchFile, shimTarget, stayingOpen } from "../src/resume/launch";
import { plainText, quoted } from "../src/wording";

test("a double click runs a command once, however fast the command is", async ({ mock }) => {
  mock.timers.enable({ apis: ["Date"] });
  const once = singleFlight();
  const runs: string[] = [];
  const click = (key: string) => once(key, () => runs.push(key));
  await Promise.all([click("a"), click("a"), click("b")]);
  await click("a");
  assert.deepEqual(runs, ["a", "b"]);
  mock.timers.tick(1000);
  await assert.rejects(once("a", () => Promise.reject(new Error("Cancelled"))));
  await click("a");
  assert.deepEqual(runs, ["a", "b", "a"]);
});

test("calls during a run share the next run", async () => {
  let runs = 0;
  const later: Promise<void>[] = [];
  const run = coalesced(async () => {
    if (++runs === 1) {
      later.push(run(), run());
    }
  });
  await run();
  await Promise.all(later);
  assert.equal(runs, 2);
});

test("an export's name stays in its folder, and overwrites nothing", () => {
  assert.equal(fileName("../Größe: 2/3", "md"), "größe-2-3.md");
  assert.equal(fileName("???", "md", new Set(["session.md", "session-2.md"])), "session-3.md");
});

test("cmd.exe gets only arguments that it can quote", () => {
  assert.match(
    `${stayingOpen(["a.cmd", "x & y"], true)?.shellArgs}`,
    /"a\.cmd" "x & y" \|\| pause/,
  );
  for (const word of ['"', "%PATH%", "a\nb"]) {
    assert.equal(stayingOpen(["a.cmd", word], true), undefined);
  }
});

test("a package manager's batch file is replaced by what it runs", () => {
  const path = "C:\\npm\\codex.CMD";
  const npm = 'IF EXIST "%dp0%\\node.exe" (\r\n"%_prog%"  "%dp0%\\node_modules\\c\\cli.js" %*\r\n';
  assert.ok(isBatchFile(path));
  assert.equal(shimTarget(path, npm), "C:\\npm\\node_modules\\c\\cli.js");
  assert.equal(shimTarget(path, '"%~dp0\\..\\c.exe"   %*'), "C:\\c.exe");
  assert.equal(shimTarget(path, '"%~dp0\\other.cmd" %*'), undefined);
  assert.equal(shimTarget(path, "python agent.py %*"), undefined);
});

test("a label cannot become an icon or a link, and is not cut inside a character", () => {
  assert.doesNotMatch(plainText("$(bug) [a](command:x)"), /\$\(|\]\(/);
  assert.equal(quoted("🙂".repeat(70)), `“${"🙂".repeat(59)}…”`);
});
