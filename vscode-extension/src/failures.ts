import { CancellationError, commands, window } from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";
import { inert } from "./inert";
import { log } from "./log";

export interface Remedy {
  title: string;
  command: string;
  arguments?: unknown[];
}

export const CHOOSE_MODEL = { title: "Choose fast model", command: "titleLsp.chooseFastModel" };
export const INSTALL = { title: "Install server", command: "titleLsp.installServer" };
export const RESTART = { title: "Restart server", command: "titleLsp.restartServer" };
export const SHOW_LOG = { title: "Show log", command: "titleLsp.showLog" };

/** A failure of the extension's own, whose message says what to do. */
export class Problem extends Error {
  readonly remedies: Remedy[];

  constructor(message: string, ...remedies: Remedy[]) {
    super(message);
    this.remedies = remedies;
  }
}

export function reasonOf(error: unknown): string | undefined {
  return error instanceof ResponseError ? error.data?.reason : undefined;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function isCancellation(error: unknown): boolean {
  return (
    error instanceof CancellationError ||
    (error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled)
  );
}

export function showFailure(error: unknown): void {
  if (isCancellation(error)) {
    return;
  }
  const message = messageOf(error);
  log.error(message);
  const reason = reasonOf(error);
  if (error instanceof Problem) {
    notify("error", message, ...error.remedies);
  } else if (reason === "no_fast_model") {
    notify("warning", message, CHOOSE_MODEL);
  } else if (reason === "aborted") {
    notify("information", message);
  } else if (reason === "model_error") {
    notify("error", message, CHOOSE_MODEL, SHOW_LOG);
  } else {
    notify("error", message, SHOW_LOG);
  }
}

const SHOW = {
  information: window.showInformationMessage,
  warning: window.showWarningMessage,
  error: window.showErrorMessage,
};

/** Does not wait, since a notification may stay unanswered for good. */
export function notify(level: keyof typeof SHOW, message: string, ...remedies: Remedy[]): void {
  void SHOW[level](inert(message), ...remedies).then(
    (chosen) => chosen && commands.executeCommand(chosen.command, ...(chosen.arguments ?? [])),
  );
}
