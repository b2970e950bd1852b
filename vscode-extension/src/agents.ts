import type { Description } from "./protocol";

let names = new Map<string, string>();

/** Each server says which agents it knows as it starts. */
export function learnAgents({ agents }: Description): void {
  names = new Map(agents.map(({ name, displayName }) => [name, displayName]));
}

export function knownAgents(): string[] {
  return [...names.keys()];
}

export function agentName(agent: string): string {
  return names.get(agent) ?? agent;
}
