import { type CancellationToken, ProgressLocation, window } from "vscode";
import { notify } from "../failures";
import type { FastModel, Selection } from "../protocol";
import { whatIsSent } from "../providers";
import type { Server } from "../server/server";
import { describeFilter, type Filter } from "../view/filters";

const CANCELLABLE = { location: ProgressLocation.Notification, cancellable: true };

export async function titleAll(server: Server, filter: Filter): Promise<void> {
  const selection = { scope: filter.scope, agents: filter.agents };
  const model = await server.request("session/fastModel", {});
  const { untitled } = await window.withProgress(
    { ...CANCELLABLE, title: "Counting untitled sessions…" },
    (_, token) => send(server, { ...selection, dryRun: true }, token),
  );
  if (untitled === 0) {
    notify("information", `There is no session to title in ${describeFilter(filter)}.`);
  } else if (await confirm(untitled, filter, model)) {
    const { titled, failed } = await runWithProgress(server, selection);
    const outcome = `Titled ${titled} of ${sessions(untitled)}.`;
    if (failed > 0) {
      notify("warning", `${outcome} ${failed} failed: "Rename session (auto)" on one says why.`);
    } else {
      notify("information", outcome);
    }
  }
}

async function confirm(count: number, filter: Filter, model: FastModel): Promise<boolean> {
  const titler = model.host ? `${model.fastModel} at ${model.host}` : "the built-in titler";
  const answer = await window.showInformationMessage(
    `Title ${sessions(count)} in ${describeFilter(filter)} with ${titler}?`,
    { modal: true, detail: whatIsSent(model.host) },
    "Title sessions",
  );
  return answer !== undefined;
}

function runWithProgress(server: Server, selection: Selection) {
  return window.withProgress({ ...CANCELLABLE, title: "Titling sessions" }, (progress, token) => {
    let shown = 0;
    return server.followProgress(
      ({ message, percentage = shown }) => {
        progress.report({ message, increment: percentage - shown });
        shown = percentage;
      },
      (workDoneToken) => send(server, selection, token, workDoneToken),
    );
  });
}

function send(
  server: Server,
  argument: Selection & { dryRun?: boolean },
  token: CancellationToken,
  workDoneToken?: string,
) {
  return server.request(
    "workspace/executeCommand",
    { command: "title-lsp.titleAll", arguments: [argument], workDoneToken },
    token,
  );
}

function sessions(count: number): string {
  return count === 1 ? "1 session" : `${count} sessions`;
}
