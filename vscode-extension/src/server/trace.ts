/** Keeps secrets out of the protocol trace, which VS Code saves to a log file. */

const PRIVATE_FIELDS = new Set([
  // Settings that hold a key, or that people put one in.
  "apiKey",
  "apiKeyEnv",
  "baseUrl",
  "savedUrl",
  "extraBody",
  "resumeArgs",
  // Command lines, which end with `resumeArgs`.
  "argv",
  "resume",
  "env",
  // Text of transcripts and files, which is masked lightly or not at all.
  "label",
  "firstPrompt",
  "snippet",
  "messages",
  "matches",
  "contents",
]);
// The text format puts JSON on a line after its name. The JSON format has nothing before it.
const JSON_START = /^(?=\{)|(?<=\n(?:Params|Result|Error data): )/;

export function maskTrace(entry: string): string {
  const start = entry.search(JSON_START);
  if (start < 0) {
    return entry;
  }
  const mask = (key: string, value: unknown) => (PRIVATE_FIELDS.has(key) ? "[masked]" : value);
  try {
    return entry.slice(0, start) + JSON.stringify(JSON.parse(entry.slice(start)), mask);
  } catch {
    return `${entry.slice(0, start)}[masked]`;
  }
}
