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
import { coalesced } from "../concurrency";
import { messageOf } from "../failures";
import { log } from "../log";
import type { ListResult } from "../protocol.generated";
import { listSessions } from "../server/listing";
import type { Server } from "../server/server";
import { idOf, isSession, type Session, type SessionKey } from "../sessions";
import type { FirstRun } from "../titles/first-run";
import { counted, joined } from "../wording";
import {
  describeNarrowing,
  describePlace,
  type Filters,
  groupingOf,
  projectToShow,
  selectionOf,
} from "./filters";
import { type Group, groupsOf } from "./groups";
import { learnProjects } from "./projects";
import { rowDecorations, sessionItem } from "./rows";

const PAGE = 100;
const AGE_REFRESH_MILLISECONDS = 60_000;
const NOTHING: ListResult = { sessions: [], total: 0, indexing: false };

type Row = Group | Session | "offer" | "more";

/** The Sessions view. Every row has a stable id, which keeps its selection through a redraw. */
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
    private readonly firstRun: FirstRun,
  ) {
    this.tree = window.createTreeView("titleLsp.sessions", {
      treeDataProvider: this,
      canSelectMany: true,
    });
    const ageing = setInterval(() => this.draw(), AGE_REFRESH_MILLISECONDS);
    this.subscriptions = Disposable.from(
      this.tree,
      new Disposable(() => clearInterval(ageing)),
      window.registerFileDecorationProvider(rowDecorations),
      this.tree.onDidChangeVisibility(this.reload),
      server.onDidChangeStatus(this.reload),
      server.onDidChangeList(this.reload),
      server.onDidChangeTitle(this.reload),
      filters.onDidChange(this.reload),
      firstRun.onDidChange(() => this.draw()),
    );
    setListContext("loading");
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  /** They may have been clicked long ago, and be scrolled out of sight. */
  get selection(): Session[] {
    const rows = this.tree.visible ? this.tree.selection.filter(isSession) : [];
    return rows.flatMap((row) => this.find(row) ?? []);
  }

  /** The API reports only the selection, and the arrow keys move the focus without it. */
  async selectFocused(): Promise<void> {
    await commands.executeCommand("list.selectAndPreserveFocus");
  }

  /** Moves the highlight to a session that was opened in another way, if it is listed. */
  select(key: SessionKey): void {
    const session = this.find(key);
    if (session && this.tree.visible && !this.selection.includes(session)) {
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
    return this.firstRun.untitled > 0 && rows.length > 0 ? ["offer", ...rows] : rows;
  }

  getParent(row: Row): Group | undefined {
    return isSession(row) ? this.parents.get(idOf(row)) : undefined;
  }

  getTreeItem(row: Row): TreeItem {
    const filter = this.filters.current;
    if (row === "offer") {
      return {
        id: row,
        label: `Title ${counted(this.firstRun.untitled, "session")}…`,
        tooltip: "Choose a model, and see the cost. Nothing is sent until you agree.",
        iconPath: new ThemeIcon("sparkle", new ThemeColor("list.highlightForeground")),
        contextValue: row,
        command: { title: "Title sessions", command: "titleLsp.acceptOffer" },
      };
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
    // Unlike a row, the message stays in sight when the list is scrolled.
    const narrowing = this.listing !== NOTHING && describeNarrowing(filter);
    const isEmpty = this.listing.total === 0 && !this.listing.indexing;
    this.tree.message = narrowing
      ? joined(" ", [`Filter: ${narrowing}.`, isEmpty && "No session matches."])
      : undefined;
    this.draw();
  }

  /** A redraw closes the open tooltip, so it is skipped unless something has changed. */
  private draw(): void {
    this.groups = groupsOf(this.listing.sessions, groupingOf(this.filters.current), new Date());
    this.parents = new Map(
      this.groups.flatMap((group) => group.sessions.map((session) => [idOf(session), group])),
    );
    const rows = this.getChildren().flatMap((row) => [row, ...this.getChildren(row)]);
    const snapshot = JSON.stringify(rows.map((row) => this.getTreeItem(row)));
    if (snapshot !== this.drawn) {
      this.drawn = snapshot;
      this.changed.fire();
    }
  }
}

function setListContext(state: "loading" | "loaded" | "failed"): void {
  void commands.executeCommand("setContext", "titleLsp.list", state);
}
