import { type QuickPickItem, ThemeIcon, window } from "vscode";
import { coalesced } from "../coalesced";
import { messageOf } from "../failures";
import { plainText } from "../plain-text";
import { idOf, type ListResult, LONGEST_QUERY, type Match, type Session } from "../protocol";
import { listSessions } from "../server/listing";
import type { Server } from "../server/server";
import {
  describeFilter,
  describeNarrowing,
  type Filter,
  isEverywhere,
  selectionOf,
} from "../view/filters";
import { projectToShow } from "../view/groups";
import { learnProjects } from "../view/projects";
import { lookOf, summaryOf } from "../view/rows";
import { capitalised, counted, joined } from "../wording";

const PAGE = 50;
const LEAD_IN = 24;
const WIDEN = { iconPath: new ThemeIcon("globe"), tooltip: "Search all projects" };
const RESUME = { iconPath: new ThemeIcon("play"), tooltip: "Resume session" };

interface Options {
  title: string;
  /** They lead the list until something is typed. */
  offered?: Session[];
  /** Makes this a search: it starts from `query`, and its rows can be resumed. */
  search?: { query: string; remember(query: string): void };
}

export interface Picked {
  session: Session;
  query: string;
  wantsResume: boolean;
}

interface Item extends QuickPickItem {
  session?: Session;
  /** For a row that changes the search instead of ending it. */
  change?: () => void;
}

/** Asks for a session, searching on the server as the user types. */
export class SessionPicker {
  private readonly picker = window.createQuickPick<Item>();
  private readonly search = coalesced(() => this.showResults());
  private wanted = PAGE;
  private shown?: { typed: string; awaitsRows: boolean };

  constructor(
    private readonly server: Server,
    private filter: Filter,
    private readonly options: Options,
  ) {}

  async ask(): Promise<Picked | undefined> {
    const { picker, options } = this;
    picker.title = options.title;
    picker.placeholder = "Words that you remember, or agent:codex in:billing branch:main since:2w";
    picker.value = options.search?.query ?? "";
    // Not in the stable typings. Without it the server's ranking is sorted again, by label.
    Object.assign(picker, { sortByLabel: false });
    const listener = this.server.onDidChangeList(() => this.shown?.awaitsRows && this.search());
    try {
      await this.server.runningClient();
      return await new Promise((resolve) => {
        const choose = (item: Item | undefined, wantsResume = false) => {
          if (item?.session) {
            resolve({ session: item.session, query: this.query, wantsResume });
          } else if (item?.change) {
            item.change();
            void this.search();
          }
        };
        picker.onDidChangeValue(() => {
          this.wanted = PAGE;
          void this.search();
        });
        picker.onDidTriggerButton(() => choose(this.widening("")));
        picker.onDidTriggerItemButton(({ item }) => choose(item, true));
        picker.onDidAccept(async () => choose(await this.accepted()));
        picker.onDidHide(() => resolve(undefined));
        picker.show();
        void this.search();
      });
    } finally {
      options.search?.remember(picker.value);
      listener.dispose();
      picker.dispose();
    }
  }

  private get query(): string {
    return this.picker.value.slice(0, LONGEST_QUERY).trim();
  }

  private async accepted(): Promise<Item | undefined> {
    if (this.shown?.typed === this.picker.value) {
      return this.picker.selectedItems[0];
    }
    // Enter came before the results, while the rows of an earlier query were still showing.
    await this.search();
    return this.picker.items[0];
  }

  private async showResults(): Promise<void> {
    const { picker, filter, query } = this;
    const typed = picker.value;
    picker.buttons = isEverywhere(filter) ? [] : [WIDEN];
    picker.busy = true;
    let items: Item[];
    let indexing = false;
    try {
      const found = await listSessions(this.server, { ...selectionOf(filter), query }, this.wanted);
      learnProjects(found.sessions);
      items = this.itemsOf(found, query);
      indexing = found.indexing;
      picker.title = `${this.options.title}: ${found.total} in ${describeFilter(filter)}`;
    } catch (error) {
      // Such as a date that is half typed.
      items = [{ label: plainText(messageOf(error)), iconPath: new ThemeIcon("warning") }];
      picker.title = this.options.title;
    }
    this.show(items, this.shown?.typed === typed);
    picker.busy = indexing;
    this.shown = { typed, awaitsRows: indexing || !items.some(({ session }) => session) };
  }

  /** More rows for the same words must not move the cursor to another session. */
  private show(items: Item[], isSameQuery: boolean): void {
    const { picker } = this;
    const [active] = picker.activeItems;
    const place = active ? picker.items.indexOf(active) : 0;
    const id = active?.session && idOf(active.session);
    // A match in the dialog is no match for the picker's own filter.
    const rows = items.map((item) => ({ ...item, alwaysShow: true }));
    picker.keepScrollPosition = isSameQuery;
    picker.items = rows;
    const same = rows.find(({ session }) => session && idOf(session) === id) ?? rows[place];
    if (isSameQuery && same) {
      picker.activeItems = [same];
    }
  }

  private itemsOf(found: ListResult, query: string): Item[] {
    const offered = query ? [] : (this.options.offered ?? []);
    const sessions = new Map([...offered, ...found.sessions].map((row) => [idOf(row), row]));
    const items = [...sessions.values()].map((session) => this.itemOf(session));
    if (found.nextCursor) {
      items.push({
        label: "Show more",
        description: `${found.sessions.length} of ${found.total}`,
        iconPath: new ThemeIcon("ellipsis"),
        change: () => {
          this.wanted += PAGE;
        },
      });
    }
    return items.length > 0 ? items : this.waysOut(found);
  }

  private waysOut({ elsewhere, indexing }: ListResult): Item[] {
    const narrowing = describeNarrowing(this.filter);
    const unfiltered = {
      label: "Search without the filter",
      description: narrowing,
      iconPath: new ThemeIcon("filter"),
      change: () => {
        this.filter = { ...this.filter, agents: undefined, hidden: false };
      },
    };
    return [
      elsewhere
        ? this.widening(`None here. Show ${counted(elsewhere, "session")} in other projects`)
        : { label: indexing ? "Still indexing…" : "No matching sessions" },
      ...(narrowing ? [unfiltered] : []),
    ];
  }

  private widening(label: string): Item {
    const change = () => {
      this.filter = { ...this.filter, scope: "all" };
    };
    return { label, iconPath: WIDEN.iconPath, change };
  }

  private itemOf(session: Session): Item {
    const match = session.matches?.find(({ entry }) => entry !== undefined) ?? session.matches?.[0];
    const detail = match ? markedLine(match) : session.firstPrompt;
    const project = projectToShow(session, this.filter);
    return {
      session,
      label: plainText(session.label),
      iconPath: new ThemeIcon(session.pinned ? "pinned" : lookOf(session).icon),
      description: plainText(joined(" · ", [project, summaryOf(session, new Date())])),
      detail: detail && plainText(detail),
      buttons: this.options.search && session.resume ? [RESUME] : [],
    };
  }
}

/** A quick pick highlights only what was typed, so the matched words get «marks», near the start. */
function markedLine({ role, text, ranges }: Match): string {
  const first = ranges[0]?.[0] ?? 0;
  const space = first > LEAD_IN ? text.indexOf(" ", first - LEAD_IN) : -1;
  let place = first <= LEAD_IN ? 0 : space >= 0 && space < first ? space + 1 : first;
  let line = place > 0 ? "…" : "";
  for (const [start, end] of ranges) {
    line += `${text.slice(place, start)}«${text.slice(start, end)}»`;
    place = end;
  }
  const source = { user: "You", assistant: "" }[role as string] ?? capitalised(role);
  return joined(": ", [source, line + text.slice(place)]);
}
