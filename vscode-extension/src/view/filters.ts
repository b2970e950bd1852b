import { commands, EventEmitter, type Memento, window } from "vscode";
import { AGENT_NAMES, agentName } from "../agents";
import type { Scope } from "../protocol";

export interface Filter {
  scope: Scope;
  /** Absent for all of them. */
  agents?: string[];
  headless: boolean;
}

/** The view's switches, remembered for each workspace. */
export class Filters {
  private readonly changed = new EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  current: Filter;

  constructor(private readonly memory: Memento) {
    this.current = memory.get<Filter>("filter", { scope: "workspace", headless: false });
    this.updateMenus();
  }

  async change(change: Partial<Filter>): Promise<void> {
    this.current = { ...this.current, ...change };
    this.updateMenus();
    this.changed.fire();
    await this.memory.update("filter", this.current);
  }

  async chooseAgents(): Promise<void> {
    const items = [...AGENT_NAMES].map(([agent, label]) => ({
      agent,
      label,
      picked: this.current.agents?.includes(agent) ?? true,
    }));
    const chosen = await window.showQuickPick(items, {
      title: "Agents to show",
      canPickMany: true,
    });
    if (chosen) {
      const isSubset = chosen.length > 0 && chosen.length < items.length;
      await this.change({ agents: isSubset ? chosen.map(({ agent }) => agent) : undefined });
    }
  }

  private updateMenus(): void {
    const { scope, headless } = this.current;
    void commands.executeCommand("setContext", "titleLsp.allProjects", scope === "all");
    void commands.executeCommand("setContext", "titleLsp.headless", headless);
  }
}

export function describeFilter({ scope, agents }: Filter): string {
  const place = scope === "all" ? "all projects" : "this workspace";
  return agents ? `${place} (${agents.map(agentName).join(", ")})` : place;
}
