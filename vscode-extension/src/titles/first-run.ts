import { Disposable, EventEmitter, type Memento } from "vscode";
import { coalesced } from "../concurrency";
import { type Action, commandAction, INSTALL, messageOf, notify } from "../failures";
import { log } from "../log";
import type { Server } from "../server/server";
import { type Filters, selectionOf } from "../view/filters";
import { counted } from "../wording";

/** Offers the next step of setting up: the server, and then titles for the untitled sessions. */
export class FirstRun {
  private readonly changed = new EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  /** How many sessions the offer is for. It is 0 once there is a model, or the user has declined. */
  untitled = 0;
  private isSettled = false;
  private readonly update = coalesced(() => this.check());
  private readonly subscriptions: Disposable;

  constructor(
    private readonly server: Server,
    private readonly filters: Filters,
    private readonly memory: Memento,
  ) {
    const startOver = () => {
      this.isSettled = false;
      void this.update();
    };
    this.subscriptions = Disposable.from(
      server.onDidChangeStatus(startOver),
      server.onDidSendSettings(startOver),
      server.onDidChangeList(this.update),
      filters.onDidChange(this.update),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  async decline(): Promise<void> {
    await this.server.request("session/declineOffer", {});
    await this.update();
  }

  private async check(): Promise<void> {
    if (this.server.status === "missing") {
      const message = "To list and title sessions, install the server that comes with title-lsp.";
      await this.notifyOnce("installServer", message, INSTALL);
    }
    const { total, indexing } = await this.countUntitled().catch((error) => {
      log.warn(`Cannot count the untitled sessions: ${messageOf(error)}`);
      return { total: 0, indexing: false };
    });
    if (total !== this.untitled) {
      this.untitled = total;
      this.changed.fire();
    }
    if (total > 0 && !indexing) {
      await this.notifyOnce(
        "titleSessions",
        `${counted(total, "session")} could have a title that says what was done. Nothing is sent until you agree.`,
        commandAction("Title sessions", "titleLsp.acceptOffer"),
        commandAction("No, thanks", "titleLsp.declineOffer"),
      );
    }
  }

  private async countUntitled(): Promise<{ total: number; indexing: boolean }> {
    const { server } = this;
    if (server.status === "running" && !this.isSettled) {
      // Set first, so that new settings that arrive meanwhile reset it.
      this.isSettled = true;
      if ((await server.request("session/describe", {})).offerTitles) {
        this.isSettled = false;
        const selection = selectionOf(this.filters.current);
        const is = [...(selection.is ?? []), "untitled" as const];
        return server.request("session/list", { ...selection, is, headless: false, limit: 1 });
      }
    }
    return { total: 0, indexing: false };
  }

  private async notifyOnce(step: string, message: string, ...actions: Action[]): Promise<void> {
    const key = `offered titleLsp.${step}`;
    if (!this.memory.get(key)) {
      notify("information", message, ...actions);
      await this.memory.update(key, true);
    }
  }
}
