import type { DescribeResult } from "./protocol.generated";

let names = new Map<string, string>();

export function setAgents({ agents }: Pick<DescribeResult, "agents">): void {
  names = new Map(agents.map(({ name, displayName }) => [name, displayName]));
}

export function knownAgents(): string[] {
  return [...names.keys()];
}

export function agentName(agent: string): string {
  return names.get(agent) ?? agent;
}
