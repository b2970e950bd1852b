export const AGENT_NAMES: ReadonlyMap<string, string> = new Map([
  ["qwen", "Qwen Code"],
  ["claude", "Claude Code"],
  ["codex", "Codex"],
  ["gemini", "Gemini CLI"],
  ["editor", "Editor chat"],
]);

/** A newer server may know agents that this extension does not. */
export function agentName(agent: string): string {
  return AGENT_NAMES.get(agent) ?? agent;
}
