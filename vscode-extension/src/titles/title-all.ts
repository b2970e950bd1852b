import { randomUUID } from "node:crypto";
import { type CancellationToken, commands, ProgressLocation, window } from "vscode";
import { undoAction } from "../commands/undo";
import { type Action, answered, confirm, isCancellation, notify, showFailure } from "../failures";
import type { FailedSession, TitleAllParams, TitleAllResult } from "../protocol.generated";
import type { Server } from "../server/server";
import { keyOf, type Session } from "../sessions";
import { describeFilter, type Filter, selectionOf } from "../view/filters";
import { counted, joined, plainText, quoted } from "../wording";
import { EXTENTS, type Extent, planOf } from "./plan";

const CANCELLABLE = { location: ProgressLocation.Notification, cancellable: true };
const ALL_EXTENTS = Object.keys(EXTENTS) as Extent[];
const MAX_NAMED = 3;

export class TitleAll {
  private isRunning = false;

  constructor(private readonly server: Server) {}

  titleUntitled(filter: Filter): Promise<void> {
    return this.start(selectionOf(filter), `in ${describeFilter(filter)}`, ALL_EXTENTS);
  }

  renewStale(filter: Filter): Promise<void> {
    const selection = selectionOf({ ...filter, state: "stale" });
    return this.start(selection, `in ${describeFilter({ ...filter, state: undefined })}`, [
      "stale",
    ]);
  }

  titleThese(sessions: Session[]): Promise<void> {
    const place = `of the ${sessions.length} selected`;
    return this.start({ sessions: sessions.map(keyOf) }, place, ALL_EXTENTS);
  }

  private async start(selection: TitleAllParams, place: string, extents: Extent[]): Promise<void> {
    if (this.isRunning) {
      return notify("information", "Sessions are being titled already.");
    }
    this.isRunning = true;
    try {
      const choice = await this.ask(selection, place, extents);
      if (choice) {
        const again = () => this.start(selection, place, extents);
        await this.run({ ...selection, ...EXTENTS[choice.extent] }, choice.count, again);
      }
    } finally {
      this.isRunning = false;
    }
  }

  private async ask(selection: TitleAllParams, place: string, extents: Extent[]) {
    const { fastModel, host } = await this.server.request("session/fastModel", {});
    const { sends } = await this.server.request("session/describe", {});
    const estimates = await window.withProgress(
      { ...CANCELLABLE, title: "Counting the sessions to title…" },
      (_, token) => {
        const estimate = async (extent: Extent) => {
          const params = { ...selection, ...EXTENTS[extent], dryRun: true };
          return [extent, await this.send(params, token)] as const;
        };
        return Promise.all(extents.map(estimate));
      },
    );
    const titler = host ? fastModel : "the built-in titler";
    const plan = planOf(Object.fromEntries(estimates), { place, titler, sends });
    if (!plan) {
      const need = extents.includes("untitled") ? "needs a title" : "has a stale title";
      const note = estimates[0]?.[1].note;
      notify("information", joined(" ", [`No session ${place} ${need}.`, note]));
      return undefined;
    }
    const buttons = plan.choices.map(({ button }) => button);
    const answer = await confirm(plan.question, plan.detail, ...buttons);
    return plan.choices.find(({ button }) => button === answer);
  }

  private async run(params: TitleAllParams, count: number, retry: () => unknown): Promise<void> {
    // We name the change, so that it can be undone even if the run ends with no result.
    const change = randomUUID();
    const client = await this.server.runningClient();
    let [done, total] = [0, count];
    try {
      const options = { ...CANCELLABLE, title: "Titling sessions" };
      const result = await window.withProgress(options, (progress, token) => {
        let shown = 0;
        return this.server.followProgress(
          ({ message, percentage = shown, ...counts }) => {
            progress.report({ message, increment: percentage - shown });
            shown = percentage;
            [done, total] = [counts.done ?? done, counts.total ?? total];
          },
          (workDoneToken) => this.send({ ...params, change }, token, workDoneToken),
        );
      });
      report(result, undoAction(this.server, result.change));
    } catch (error) {
      const actions = undoAction(this.server, done > 0 ? change : undefined);
      const howFar = `after ${done} of ${counted(total, "session")}`;
      const kept = done > 0 && "The new titles stay.";
      if (!this.server.isCurrent(client)) {
        const outcome = joined(" ", [`Titling stopped ${howFar}, as the server restarted.`, kept]);
        notify("warning", outcome, ...actions, { title: "Title the rest", run: retry });
      } else if (isCancellation(error)) {
        notify("information", joined(" ", [`Titling was cancelled ${howFar}.`, kept]), ...actions);
      } else {
        showFailure(error, { outcome: `Titling stopped ${howFar}.`, actions, retry });
      }
    }
  }

  private send(params: TitleAllParams, token: CancellationToken, workDoneToken?: string) {
    return this.server.request(
      "workspace/executeCommand",
      { command: "title-lsp.titleAll", arguments: [params], workDoneToken },
      token,
    );
  }
}

function report(result: TitleAllResult, undo: Action[]): void {
  const { untitled, titled, failed, failures = [], note } = result;
  const outcome = `Titled ${titled} of ${counted(untitled, "session")}.`;
  if (failed === 0) {
    notify("information", joined(" ", [outcome, note]), ...undo);
    return;
  }
  const named = failures.slice(0, MAX_NAMED).map(({ label }) => quoted(label));
  const names = joined(", ", [...named, failed > named.length && `${failed - named.length} more`]);
  const why = { title: "Show why", run: () => showFailures(failures) };
  notify("warning", joined(" ", [outcome, `These failed: ${names}.`, note]), why, ...undo);
}

async function showFailures(failures: FailedSession[]): Promise<void> {
  const items = failures.map((failure) => ({
    key: keyOf(failure),
    label: plainText(failure.label),
    detail: plainText(failure.message),
  }));
  const options = { title: "Sessions that got no title", placeHolder: "Choose one to read it" };
  const { key } = answered(await window.showQuickPick(items, options));
  await commands.executeCommand("titleLsp.preview", key);
}
