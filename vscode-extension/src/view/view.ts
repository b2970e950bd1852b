import {
  commands,
  Disposable,
  EventEmitter,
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
import type { Session } from "../protocol";
import type { Server } from "../server/server";
import { describeFilter, type Filters } from "./filters";
import { type Listing, listSessions } from "./listing";
import { rowDecorations, sessionItem } from "./looks";
import { DAYS, type Day, dayOf } from "./time";

const PAGE = 100;
const AGEING_MILLISECONDS = 60_000;
const NOTHING: Listing = { sessions: [], hasMore: false, indexing: false };

type Group = { day: Day; sessions: Session[] };
type Row = Group | Session | "more";

/** The Sessions view. Every row has a lasting id, which keeps its selection through a redraw. */
export class SessionsView implements TreeDataProvider<Row> {
  private readonly changed = new EventEmitter<void>();
  private readonly loaded = new EventEmitter<Session[]>();
  readonly onDidChangeTreeData = this.changed.event;
  readonly onDidLoad = this.loaded.event;

  private readonly tree: TreeView<Row>;
  private readonly subscriptions: Disposable;
  private readonly reload = coalesced(() => this.load());
  private listing = NOTHING;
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

  /** A selection that the user cannot see does not count. */
  get selected(): Session | undefined {
    const [row] = this.tree.selection;
    return this.tree.visible && isSession(row)
      ? this.listing.sessions.find(({ sessionId }) => sessionId === row.sessionId)
      : undefined;
  }

  /** The API tells of the selection only, and the arrow keys move the focus without it. */
  async selectFocused(): Promise<Session | undefined> {
    await commands.executeCommand("list.selectAndPreserveFocus");
    return this.selected;
  }

  showMore(): Promise<void> {
    this.wanted += PAGE;
    return this.reload();
  }

  getChildren(parent?: Row): Row[] {
    if (parent) {
      return parent === "more" || isSession(parent) ? [] : parent.sessions;
    }
    return this.listing.hasMore ? [...this.groups(), "more"] : this.groups();
  }

  getTreeItem(row: Row): TreeItem {
    if (row === "more") {
      return {
        // A new id each time, or the view would scroll after this row to the new end of the list.
        id: `more ${this.listing.sessions.length}`,
        label: "Show more",
        iconPath: new ThemeIcon("ellipsis"),
        command: { title: "Show more", command: "titleLsp.showMore" },
      };
    }
    if (isSession(row)) {
      return sessionItem(row, this.filters.current.scope, new Date());
    }
    return { id: row.day, label: row.day, collapsibleState: TreeItemCollapsibleState.Expanded };
  }

  private groups(): Group[] {
    const now = new Date();
    return DAYS.map((day) => ({
      day,
      sessions: this.listing.sessions.filter(({ updatedAt }) => dayOf(updatedAt, now) === day),
    })).filter(({ sessions }) => sessions.length > 0);
  }

  private async load(): Promise<void> {
    if (!this.tree.visible || this.server.status === "starting") {
      return;
    }
    const filter = this.filters.current;
    try {
      this.listing = await listSessions(this.server, filter, this.wanted);
      setListContext(this.listing.indexing ? "loading" : "loaded");
    } catch (error) {
      log.warn(`Cannot list sessions: ${messageOf(error)}`);
      this.listing = NOTHING;
      setListContext("failed");
    }
    // A view that is alone in its container shows no description, so the title says it.
    this.tree.title = describeFilter(filter) + (this.listing.indexing ? ", indexing…" : "");
    this.draw();
    this.loaded.fire(this.listing.sessions);
  }

  /** A redraw closes the open tooltip, so none is asked for unless something looks different. */
  private draw(): void {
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
