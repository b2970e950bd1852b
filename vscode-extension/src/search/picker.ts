import { CancellationTokenSource, type QuickPickItem, ThemeIcon, window } from "vscode";
import { coalesced } from "../concurrency";
import { messageOf } from "../failures";
import { type FilterParams, type ListResult, MAX_QUERY } from "../protocol.generated";
import { listSessions } from "../server/listing";
import type { Server } from "../server/server";
import { idOf, type Session } from "../sessions";
import { iconOf, summaryOf } from "../view/facts";
import {
  describeFilter,
  describeNarrowing,
  type Filter,
  isEverywhere,
  projectToShow,
  selectionOf,
} from "../view/filters";
import { learnProjects } from "../view/projects";
import { joined, plainText } from "../wording";
import {
  bestMatch,
  markedLine,
  matchedWords,
  type Notice,
  noticesOf,
  type Rewording,
  type Step,
} from "./results";

const PAGE = 50;
const WIDEN = { iconPath: new ThemeIcon("globe"), tooltip: "Search all projects" };
const REWORD = { iconPath: new ThemeIcon("sparkle"), tooltip: "Search in other words" };
const RESUME = { iconPath: new ThemeIcon("play"), tooltip: "Resume session" };

interface Options {
  title: string;
  query?: string;
  /** Filters that the user cannot change. */
  only?: FilterParams;
  /** They lead the list until something is typed. */
  offered?: Session[];
  /** The view's selected rows. Several are offered as one choice. */
  selection?: Session[];
  canResume?: boolean;
  onClose?(query: string): void;
}

export interface Picked {
  sessions: [Session, ...Session[]];
  /** The words that found it. */
  query: string;
  wantsResume: boolean;
}

interface Item extends QuickPickItem {
  sessions?: Picked["sessions"];
  step?: Step;
}

/** Asks for a session, searching on the server as the user types. */
export class SessionPicker {
  private readonly picker = window.createQuickPick<Item>();
  private readonly search = coalesced(() => this.showResults());
  private wanted = PAGE;
  private shown?: { typed: string; awaitsRows: boolean };
  private rewording?: Rewording;
  private cancellation?: CancellationTokenSource;

  constructor(
    private readonly server: Server,
    private filter: Filter,
    private readonly options: Options,
  ) {}

  async ask(): Promise<Picked | undefined> {
    const { picker, options } = this;
    picker.title = options.title;
    picker.placeholder = "Words that you remember, or agent: in: branch: since: file: commit: is:";
    picker.value = options.query ?? "";
    // Not in the stable typings. Without it, the server's ranking is sorted again by label.
    Object.assign(picker, { sortByLabel: false });
    const listener = this.server.onDidChangeList(() => this.shown?.awaitsRows && this.search());
    try {
      await this.server.runningClient();
      return await new Promise((resolve) => {
        const choose = (item: Item | undefined, wantsResume = false) => {
          if (item?.sessions) {
            const { sessions } = item;
            resolve({ sessions, query: this.queryFor(sessions[0]), wantsResume });
          } else if (item?.step) {
            this.take(item.step);
          }
        };
        picker.onDidChangeValue(() => {
          this.wanted = PAGE;
          this.dropRewording();
          void this.search();
        });
        picker.onDidTriggerButton((button) => this.take(button === WIDEN ? "widen" : "reword"));
        picker.onDidTriggerItemButton(({ item }) => choose(item, true));
        picker.onDidAccept(async () => choose(await this.accepted()));
        picker.onDidHide(() => resolve(undefined));
        picker.show();
        void this.search();
      });
    } finally {
      options.onClose?.(picker.value);
      this.dropRewording();
      listener.dispose();
      picker.dispose();
    }
  }

  private get query(): string {
    return this.picker.value.slice(0, MAX_QUERY).trim();
  }

  private get params() {
    return { ...selectionOf(this.filter), ...this.options.only, query: this.query };
  }

  /** A session that only a rewording found does not have the typed words. */
  private queryFor(session: Session): string {
    const match = bestMatch(session);
    return match && this.rewording?.state === "done" ? matchedWords(match) : this.query;
  }

  private async accepted(): Promise<Item | undefined> {
    if (this.shown?.typed === this.picker.value) {
      return this.picker.selectedItems[0];
    }
    // Enter came before the results. It must not send the query to a model unseen.
    await this.search();
    return this.picker.items.find(({ sessions, step }) => sessions || step === "widen");
  }

  private take(step: Step): void {
    this.dropRewording();
    if (step === "reword") {
      void this.reword();
    } else if (step === "more") {
      this.wanted += PAGE;
    } else if (step === "widen") {
      this.filter = { ...this.filter, scope: "all" };
    } else if (step === "showHidden") {
      this.filter = { ...this.filter, hidden: true };
    } else if (step === "unfilter") {
      this.filter = { ...this.filter, agents: undefined, hidden: false, state: undefined };
    }
    void this.search();
  }

  private async reword(): Promise<void> {
    this.rewording = { state: "asking" };
    this.cancellation = new CancellationTokenSource();
    const { token } = this.cancellation;
    const params = { ...this.params, filterWords: true, reword: true, limit: PAGE };
    const outcome = await this.server.request("session/search", params, token).then(
      (found): Rewording => ({ state: "done", found }),
      (error): Rewording => ({ state: "failed", message: messageOf(error) }),
    );
    if (!token.isCancellationRequested) {
      this.rewording = outcome;
      // The order is new, so the cursor goes back to the best row.
      this.shown = undefined;
      await this.search();
    }
  }

  private dropRewording(): void {
    this.cancellation?.cancel();
    this.rewording = undefined;
  }

  private async showResults(): Promise<void> {
    const { picker, filter, query, rewording } = this;
    const typed = picker.value;
    picker.buttons = [...(query ? [REWORD] : []), ...(isEverywhere(filter) ? [] : [WIDEN])];
    picker.busy = true;
    let items: Item[];
    let indexing = false;
    try {
      const found =
        rewording?.state === "done"
          ? rewording.found
          : await listSessions(this.server, this.params, this.wanted);
      learnProjects(found.sessions);
      items = this.itemsOf(found, query, rewording);
      indexing = found.indexing && rewording?.state !== "done";
      picker.title = `${this.options.title}: ${found.total} in ${describeFilter(filter)}`;
    } catch (error) {
      items = [noticeItem({ label: messageOf(error), icon: "warning" })];
      picker.title = this.options.title;
    }
    this.show(items, this.shown?.typed === typed);
    picker.busy = indexing || rewording?.state === "asking";
    this.shown = { typed, awaitsRows: indexing || !items.some(({ sessions }) => sessions) };
  }

  /** More rows for the same words must not move the cursor to another session. */
  private show(items: Item[], isSameQuery: boolean): void {
    const { picker } = this;
    const [active] = isSameQuery ? picker.activeItems : [];
    const idsOf = (item: Item) => item.sessions?.map(idOf).join();
    // The picker's own filter would hide the rows that match only in their dialog.
    const rows = items.map((item) => ({ ...item, alwaysShow: true }));
    const same = active?.sessions
      ? rows.find((row) => idsOf(row) === idsOf(active))
      : active && active.step !== "cancelReword" && rows[picker.items.indexOf(active)];
    picker.keepScrollPosition = isSameQuery;
    picker.items = rows;
    const next = same || (rows.find(({ sessions }) => sessions) ?? rows.find(({ step }) => step));
    if (next) {
      picker.activeItems = [next];
    }
  }

  private itemsOf(found: ListResult, query: string, rewording?: Rewording): Item[] {
    const { offered = [], selection = [], canResume } = this.options;
    const rows = [...(query ? [] : offered), ...found.sessions];
    const sessions = [...new Map(rows.map((row) => [idOf(row), row])).values()];
    const items: Item[] = sessions.map((session) => ({
      ...sessionChoice(session, projectToShow(session, this.filter)),
      sessions: [session],
      buttons: canResume && session.can.includes("resume") ? [RESUME] : [],
    }));
    const [first, ...others] = query ? [] : selection;
    if (first && others.length > 0) {
      const label = `The ${selection.length} selected sessions`;
      items.unshift({ ...noticeItem({ label, icon: "checklist" }), sessions: [first, ...others] });
    }
    const narrowing = describeNarrowing(this.filter);
    const { above, below } = noticesOf({ ...found, sessions }, rewording, narrowing);
    return [...above.map(noticeItem), ...items, ...below.map(noticeItem)];
  }
}

export function sessionChoice(session: Session, project: string | undefined): QuickPickItem {
  const match = bestMatch(session);
  const detail = match ? markedLine(match) : session.firstPrompt;
  return {
    label: plainText(session.label),
    iconPath: new ThemeIcon(session.pinned ? "pinned" : iconOf(session)),
    description: plainText(joined(" · ", [project, summaryOf(session, new Date())])),
    detail: detail && plainText(detail),
  };
}

function noticeItem({ label, icon, description, detail, step }: Notice): Item {
  return {
    label: plainText(label),
    iconPath: new ThemeIcon(icon),
    description: description && plainText(description),
    detail: detail && plainText(detail),
    step,
  };
}
