import assert from "node:assert/strict";
import { test } from "node:test";
import { describeRefusal, GONE } from "../src/server/refusals";
import { maskTrace } from "../src/server/trace";

test("buttons follow the remedy, whatever the message says", () => {
  const buttons = (reason: string, remedy?: string) =>
    describeRefusal("No model, key or folder.", { reason, remedy }).buttons;
  assert.deepEqual(buttons("no_fast_model", "choose_model"), ["chooseModel"]);
  assert.deepEqual(buttons("model_error", "choose_model"), ["chooseModel", "showLog"]);
  assert.deepEqual(buttons("write_failed", "retry"), ["retry", "showLog"]);
  assert.deepEqual(buttons("write_failed", "a_future_remedy"), ["showLog"]);
  assert.deepEqual(buttons("nothing_to_undo"), []);
});

test("advice for the command line is left out", () => {
  const data = { reason: "no_fast_model", cause: "No model." };
  assert.equal(describeRefusal("No model. Run title-lsp setup.", data).message, "No model.");
  assert.equal(describeRefusal("List the sessions.", { reason: "not_found" }).message, GONE);
});

const SETTINGS = {
  fastModel: "openai:small",
  apiKey: 'a"SECRET',
  baseUrl: "https://me:SECRET@host.test/v1?key=SECRET",
  providers: [{ savedUrl: "https://host.test/v1?key=SECRET" }],
  matches: [{ text: "password: SECRET" }],
  extraBody: { deep: [{ token: "SECRET" }] },
  resumeArgs: { claude: ["--key", "SECRET"] },
};

for (const [format, entry] of Object.entries({
  verbose: `Sending request 'initialize - (0)'.\nParams: ${JSON.stringify({ SETTINGS }, null, 4)}\n`,
  compact: `Received response 'x - (1)' in 2ms.\nResult: ${JSON.stringify([SETTINGS])}`,
  JSON: JSON.stringify({ type: "send-request", message: { params: SETTINGS } }),
})) {
  test(`the ${format} trace has no secret, and keeps the rest`, () => {
    assert.doesNotMatch(maskTrace(entry), /SECRET/);
    assert.match(maskTrace(entry), /openai:small/);
  });
}

test("a trace entry that cannot be parsed loses its data", () => {
  assert.equal(maskTrace('Sending.\nParams: {"apiKey": "SECRET'), "Sending.\nParams: [masked]");
  assert.equal(maskTrace("Sending.\nNo parameters provided."), "Sending.\nNo parameters provided.");
});
