import { commands, EventEmitter, type Memento, window, workspace } from "vscode";
import { agentName, knownAgents } from "../agents";
import { answered } from "../failures";
import type { FilterParams } from "../protocol.generated";
import type { Session } from "../sessions";
import { joined } from "../wording";
import type { Grouping } from "./groups";
import { projectFolder, projectName } from "./projects";

type State = NonNullable<FilterParams["is"]>[number];

const STATES: { state: State; label: string; description: string }[] = [
  { state: "short", label: "Short", description: "one turn, and no file changed" },
  { state: "untitled", label: "Untitled", description: "" },
  { state: "stale", label: "Stale", description: "has grown a lot since its auto title" },
  { state: "waiting", label: "Waiting", description: "the agent is waiting for you" },
];

export interface Filter {
  scope: "workspace" | "all";
  /** Absent for all of them. */
  agents?: string[];
  headless: boolean;
  /** The hidden sessions are shown instead of the others. */
  hidden?: boolean;
  state?: State;
  /** Absent until the user chooses. */
  grouping?: Grouping;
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
    const items = knownAgents().map((agent) => ({
      agent,
      label: agentName(agent),
      picked: this.current.agents?.includes(agent) ?? true,
    }));
    const options = { title: "Agents to show", canPickMany: true } as const;
    const chosen = answered(await window.showQuickPick(items, options));
    const isSubset = chosen.length > 0 && chosen.length < items.length;
    await this.change({ agents: isSubset ? chosen.map(({ agent }) => agent) : undefined });
  }

  async chooseState(): Promise<void> {
    const items = [...STATES, { state: undefined, label: "All sessions" }];
    const { state } = answered(await window.showQuickPick(items, { title: "Sessions to show" }));
    await this.change({ state });
  }

  private updateMenus(): void {
    const contexts = {
      allProjects: this.current.scope === "all",
      headless: this.current.headless,
      hidden: this.current.hidden,
      filtered: describeNarrowing(this.current) !== "",
      byProject: groupingOf(this.current) === "project",
    };
    for (const [name, value] of Object.entries(contexts)) {
      void commands.executeCommand("setContext", `titleLsp.${name}`, value);
    }
  }
}

export function selectionOf({ scope, agents, headless, hidden, state }: Filter): FilterParams {
  return {
    scope,
    agents,
    headless: headless ? undefined : false,
    hidden: hidden || undefined,
    is: state && [state],
  };
}

/** With no folder open, the workspace is every project. */
export function isEverywhere({ scope }: Filter): boolean {
  return scope === "all" || !workspace.workspaceFolders?.length;
}

export function groupingOf(filter: Filter): Grouping {
  return filter.grouping ?? (isEverywhere(filter) ? "project" : "date");
}

/** The name of the session's project, unless that is the only folder that is open. */
export function projectToShow(session: Session, filter: Filter): string | undefined {
  const [first, second] = workspace.workspaceFolders ?? [];
  const isOpen = [session.cwd, projectFolder(session)].includes(first?.uri.fsPath ?? "");
  return isOpen && !second && !isEverywhere(filter) ? undefined : projectName(session);
}

export function describePlace(filter: Filter): string {
  return isEverywhere(filter) ? "all projects" : "this workspace";
}

/** Such as `hidden sessions, only Codex`, or nothing. */
export function describeNarrowing({ agents, hidden, state }: Filter): string {
  const leftOut = knownAgents().filter((agent) => !agents?.includes(agent));
  const names = (some: string[]) => some.map(agentName).join(", ");
  const isFewLeftOut = agents && leftOut.length > 0 && leftOut.length < agents.length;
  return joined(", ", [
    (hidden || state) && joined(" ", [hidden && "hidden", state, "sessions"]),
    agents && (isFewLeftOut ? `without ${names(leftOut)}` : `only ${names(agents)}`),
  ]);
}

export function describeFilter(filter: Filter): string {
  const narrowing = describeNarrowing(filter);
  return describePlace(filter) + (narrowing && ` (${narrowing})`);
}
