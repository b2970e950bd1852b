import {
  commands,
  Disposable,
  EventEmitter,
  ThemeColor,
  ThemeIcon,
  type TreeDataProvider,
  type TreeItem,
  TreeItemCollapsibleState,
  type TreeView,
  window,
} from "vscode";
import { coalesced } from "../coalesced";
import { messageOf } from "../failures";
import { log } from "../log";
import { idOf, type ListResult, type Session, type SessionKey } from "../protocol";
import { listSessions } from "../server/listing";
import type { Server } from "../server/server";
import { capitalised } from "../wording";
import { describeNarrowing, describePlace, type Filters, selectionOf } from "./filters";
import { type Group, groupsOf, projectToShow } from "./groups";
import { learnProjects } from "./projects";
import { rowDecorations, sessionItem } from "./rows";

const PAGE = 100;
const AGEING_MILLISECONDS = 60_000;
const NOTHING: ListResult = { sessions: [], total: 0, indexing: false };

type Row = Group | Session | "filter" | "none" | "more";

/** The Sessions view. Every row has a lasting id, which keeps its selection through a redraw. */
export class SessionsView implements TreeDataProvider<Row> {
  private readonly changed = new EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;

  private readonly tree: TreeView<Row>;
  private readonly subscriptions: Disposable;
  private readonly reload = coalesced(() => this.load());
  private listing = NOTHING;
  private groups: Group[] = [];
  private parents = new Map<string, Group>();
  private wanted = PAGE;
  private drawn = "";

  constructor(
    private readonly server: Server,
    private readonly filters: Filters,
  ) {
    this.tree = window.createTreeView("titleLsp.sessions", { treeDataProvider: this });
    const ageing = setInterval(() => this.draw(), AGEING_MILLISECONDS);
    this.subscriptions = Disposable.from(
      this.tree,
      new Disposable(() => clearInterval(ageing)),
      window.registerFileDecorationProvider(rowDecorations),
      this.tree.onDidChangeVisibility(this.reload),
      server.onDidChangeStatus(this.reload),
      server.onDidChangeList(this.reload),
      server.onDidChangeTitle(this.reload),
      filters.onDidChange(() => {
        this.wanted = PAGE;
        void this.reload();
      }),
    );
    setListContext("loading");
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  /** It may have been clicked long ago, and be scrolled out of sight. */
  get selected(): Session | undefined {
    const [row] = this.tree.selection;
    return this.tree.visible && isSession(row) ? this.find(row) : undefined;
  }

  /** The API tells of the selection only, and the arrow keys move the focus without it. */
  async selectFocused(): Promise<Session | undefined> {
    await commands.executeCommand("list.selectAndPreserveFocus");
    return this.selected;
  }

  /** Moves the highlight to a session that was opened in another way, if it is listed. */
  select(key: SessionKey): void {
    const session = this.find(key);
    if (session && this.tree.visible && session !== this.selected) {
      this.tree.reveal(session).then(undefined, (error) => log.warn(messageOf(error)));
    }
  }

  showMore(): Promise<void> {
    this.wanted += PAGE;
    return this.reload();
  }

  getChildren(parent?: Row): Row[] {
    if (parent) {
      return typeof parent === "string" || isSession(parent) ? [] : parent.sessions;
    }
    const rows: Row[] = this.listing.nextCursor ? [...this.groups, "more"] : this.groups;
    if (this.listing === NOTHING || !describeNarrowing(this.filters.current)) {
      return rows;
    }
    return rows.length > 0 ? ["filter", ...rows] : ["filter", "none"];
  }

  getParent(row: Row): Group | undefined {
    return isSession(row) ? this.parents.get(idOf(row)) : undefined;
  }

  getTreeItem(row: Row): TreeItem {
    const filter = this.filters.current;
    if (row === "filter") {
      const narrowing = capitalised(describeNarrowing(filter));
      return {
        id: row,
        label: narrowing,
        description: "click to clear",
        tooltip: `${narrowing}. Click to clear the filter.`,
        iconPath: new ThemeIcon("filter-filled", new ThemeColor("list.highlightForeground")),
        command: { title: "Clear filter", command: "titleLsp.clearFilter" },
      };
    }
    if (row === "none") {
      return { id: row, label: "No session passes this filter." };
    }
    if (row === "more") {
      return {
        // A new id each time, or the view would scroll after this row to the new end of the list.
        id: `more ${this.listing.sessions.length}`,
        label: "Show more",
        description: `${this.listing.sessions.length} of ${this.listing.total}`,
        iconPath: new ThemeIcon("ellipsis"),
        command: { title: "Show more", command: "titleLsp.showMore" },
      };
    }
    if (isSession(row)) {
      const isUnderProject = this.getParent(row)?.folder !== undefined;
      return sessionItem(row, isUnderProject ? undefined : projectToShow(row, filter), new Date());
    }
    return {
      id: row.id,
      label: row.label,
      tooltip: row.folder,
      collapsibleState: TreeItemCollapsibleState.Expanded,
    };
  }

  private find(key: SessionKey): Session | undefined {
    return this.listing.sessions.find((row) => idOf(row) === idOf(key));
  }

  private async load(): Promise<void> {
    if (!this.tree.visible || this.server.status === "starting") {
      return;
    }
    const filter = this.filters.current;
    try {
      this.listing = await listSessions(this.server, selectionOf(filter), this.wanted);
      learnProjects(this.listing.sessions);
      setListContext(this.listing.indexing ? "loading" : "loaded");
    } catch (error) {
      log.warn(`Cannot list sessions: ${messageOf(error)}`);
      this.listing = NOTHING;
      setListContext("failed");
    }
    // A view that is alone in its container shows no description, so the title says it.
    this.tree.title = describePlace(filter) + (this.listing.indexing ? ", indexing…" : "");
    this.draw();
  }

  /** A redraw closes the open tooltip, so none is asked for unless something looks different. */
  private draw(): void {
    this.groups = groupsOf(this.listing.sessions, this.filters.current, new Date());
    this.parents = new Map(
      this.groups.flatMap((group) => group.sessions.map((session) => [idOf(session), group])),
    );
    const rows = this.getChildren().flatMap((row) => [row, ...this.getChildren(row)]);
    const picture = JSON.stringify(rows.map((row) => this.getTreeItem(row)));
    if (picture !== this.drawn) {
      this.drawn = picture;
      this.changed.fire();
    }
  }
}

export function isSession(value: unknown): value is Session {
  return typeof value === "object" && value !== null && "sessionId" in value;
}

function setListContext(state: "loading" | "loaded" | "failed"): void {
  void commands.executeCommand("setContext", "titleLsp.list", state);
}
