import { type CancellationToken, commands, ProgressLocation, window } from "vscode";
import {
  answered,
  confirm,
  forEditor,
  isCancellation,
  notify,
  type Remedy,
  showFailure,
} from "../failures";
import { plainText } from "../plain-text";
import { keyOf, type TitleAllParams, type TitleAllResult } from "../protocol";
import type { Server } from "../server/server";
import { describeFilter, type Filter, selectionOf } from "../view/filters";
import { counted, joined, quoted } from "../wording";
import { announceUndo } from "./rename";

const CANCELLABLE = { location: ProgressLocation.Notification, cancellable: true };
const MOST_NAMED = 3;

type Failures = NonNullable<TitleAllResult["failures"]>;

export class TitleAll {
  private isUnderWay = false;
  private runs = 0;

  constructor(private readonly server: Server) {}

  async start(filter: Filter): Promise<void> {
    if (this.isUnderWay) {
      return notify("information", "Sessions are being titled already.");
    }
    this.isUnderWay = true;
    try {
      await this.plan(filter);
    } finally {
      this.isUnderWay = false;
    }
  }

  private async plan(filter: Filter): Promise<void> {
    const selection = selectionOf(filter);
    const place = describeFilter(filter);
    const { fastModel, host } = await this.server.request("session/fastModel", {});
    const { sends } = await this.server.request("session/describe", {});
    const [{ untitled }, { untitled: withRedo }] = await window.withProgress(
      { ...CANCELLABLE, title: "Counting untitled sessions…" },
      (_, token) => {
        const count = (redo: boolean) => this.send({ ...selection, redo, dryRun: true }, token);
        return Promise.all([count(false), count(true)]);
      },
    );
    if (withRedo === 0) {
      return notify("information", `There is no session to title in ${place}.`);
    }
    const earlier = counted(withRedo - untitled, "auto title");
    const titler = host ? fastModel : "the built-in titler";
    const detail = `${sends} Typed names stay, and you can undo the run.`;
    const plain = "Title sessions";
    const answer = await (untitled === 0
      ? confirm(
          `Every session in ${place} has a title. Redo ${earlier} with ${titler}?`,
          detail,
          "Redo",
        )
      : confirm(
          `Title ${counted(untitled, "session")} in ${place} with ${titler}?`,
          detail,
          plain,
          ...(withRedo > untitled ? [`Also redo ${earlier}`] : []),
        ));
    await this.run(
      { ...selection, redo: answer !== plain },
      answer === plain ? untitled : withRedo,
    );
  }

  private async run(params: TitleAllParams, count: number): Promise<void> {
    let done = `0 of ${count}`;
    let hasTitled = false;
    const listener = this.server.onDidChangeTitle(({ titleSource }) => {
      hasTitled ||= titleSource === "auto";
    });
    try {
      const options = { ...CANCELLABLE, title: "Titling sessions" };
      const result = await window.withProgress(options, (progress, token) => {
        let shown = 0;
        return this.server.followProgress(
          ({ message, percentage = shown }) => {
            progress.report({ message, increment: percentage - shown });
            shown = percentage;
            done = message?.split(";")[0] ?? done;
          },
          (workDoneToken) => this.send(params, token, workDoneToken),
        );
      });
      report(result, this.offerUndo(result.titled > 0));
    } catch (error) {
      const undo = this.offerUndo(hasTitled);
      if (isCancellation(error)) {
        notify("information", `Titling was cancelled after ${done}. The new titles stay.`, ...undo);
      } else {
        showFailure(error, undefined, ...undo);
      }
    } finally {
      listener.dispose();
    }
  }

  /** A run that titled nothing left nothing to undo, and Undo would take back the one before. */
  private offerUndo(hasTitled: boolean): Remedy[] {
    if (!hasTitled) {
      return [];
    }
    const number = ++this.runs;
    const run = async () =>
      number === this.runs
        ? announceUndo(this.server, await this.server.request("session/undo", { run: true }))
        : notify("warning", "Sessions were titled again since, so nothing was undone.");
    return [{ title: "Undo", run }];
  }

  private send(params: TitleAllParams, token: CancellationToken, workDoneToken?: string) {
    return this.server.request(
      "workspace/executeCommand",
      { command: "title-lsp.titleAll", arguments: [params], workDoneToken },
      token,
    );
  }
}

function report({ untitled, titled, failed, failures = [] }: TitleAllResult, undo: Remedy[]): void {
  const outcome = `Titled ${titled} of ${counted(untitled, "session")}.`;
  if (failed === 0) {
    notify("information", outcome, ...undo);
    return;
  }
  const named = failures.slice(0, MOST_NAMED).map(({ label }) => quoted(label));
  const names = joined(", ", [...named, failed > named.length && `${failed - named.length} more`]);
  const why = { title: "Show why", run: () => showFailures(failures) };
  notify("warning", `${outcome} These failed: ${names}.`, why, ...undo);
}

async function showFailures(failures: Failures): Promise<void> {
  const items = failures.map((failure) => ({
    key: keyOf(failure),
    label: plainText(failure.label),
    detail: plainText(forEditor(failure.message)),
  }));
  const options = { title: "Sessions that got no title", placeHolder: "Choose one to read it" };
  const { key } = answered(await window.showQuickPick(items, options));
  await commands.executeCommand("titleLsp.preview", key);
}
