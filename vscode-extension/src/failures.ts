import { CancellationError, commands, window } from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";
import { inert } from "./inert";
import { log } from "./log";
import { joined } from "./wording";

/** A button on a notification. */
export interface Remedy {
  title: string;
  run(): unknown;
}

export function commandRemedy(title: string, command: string, ...args: unknown[]): Remedy {
  return { title, run: () => commands.executeCommand(command, ...args) };
}

export const CHOOSE_MODEL = commandRemedy("Choose fast model", "titleLsp.chooseFastModel");
export const INSTALL = commandRemedy("Install server", "titleLsp.installServer");
export const RESTART = commandRemedy("Restart server", "titleLsp.restartServer");
export const SHOW_LOG = commandRemedy("Show log", "titleLsp.showLog");

// The server also serves people who edit `config.toml` and type commands.
const MODEL_ADVICE =
  /\b(Set|Check|Name|Run|Choose|Change)\b.*\b(fastModel|apiKeyEnv|title-lsp setup)\b/i;
const COMMAND_LINE_ADVICE = /(^|\s)--(cwd|auto|model)\b/;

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

/** A message of the server's, less the sentences that a button stands in for. */
export function forEditor(message: string): string {
  const [cause, ...advice] = message.split(/(?<=\.) (?=[A-Z])/);
  const fits = (text: string) => !MODEL_ADVICE.test(text) && !COMMAND_LINE_ADVICE.test(text);
  return [cause, ...advice.filter(fits)].join(" ");
}

export function isCancellation(error: unknown): boolean {
  return (
    error instanceof CancellationError ||
    (error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled)
  );
}

/** `outcome` is a sentence that says what did not happen, and to which session. */
export function showFailure(error: unknown, outcome?: string, ...offers: Remedy[]): void {
  if (isCancellation(error)) {
    return;
  }
  log.error(messageOf(error));
  const message = joined(" ", [outcome, forEditor(messageOf(error))]);
  const reason = reasonOf(error);
  if (error instanceof Problem) {
    notify("error", message, ...offers, ...error.remedies);
  } else if (reason === "no_fast_model") {
    notify("warning", message, ...offers, CHOOSE_MODEL);
  } else if (reason === "aborted" || reason === "nothing_to_undo") {
    notify("information", message, ...offers);
  } else if (reason === "model_error") {
    notify("error", message, ...offers, CHOOSE_MODEL, SHOW_LOG);
  } else {
    notify("error", message, ...offers, SHOW_LOG);
  }
}

/** For what the server reports unasked. */
export function showWarning(message: string): void {
  log.warn(message);
  const shown = forEditor(message);
  notify("warning", shown, ...(shown !== message || /\bmodel\b/.test(shown) ? [CHOOSE_MODEL] : []));
}

const SHOW = {
  information: window.showInformationMessage,
  warning: window.showWarningMessage,
  error: window.showErrorMessage,
};

/** Does not wait, since a notification may stay unanswered for good. */
export function notify(level: keyof typeof SHOW, message: string, ...remedies: Remedy[]): void {
  void SHOW[level](inert(message), ...remedies)
    .then((chosen) => chosen?.run())
    .then(undefined, showFailure);
}

/** Resolves to the button that was pressed, and rejects with a cancellation if none was. */
export async function confirm<Button extends string>(
  question: string,
  detail: string,
  ...buttons: Button[]
): Promise<Button> {
  const options = { modal: true, detail: inert(detail) };
  return answered(await window.showInformationMessage(inert(question), options, ...buttons));
}

/** Ends the command quietly if the user dismissed a prompt. */
export function answered<Answer>(answer: Answer | undefined): Answer {
  if (answer === undefined) {
    throw new CancellationError();
  }
  return answer;
}
