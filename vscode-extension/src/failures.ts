import { CancellationError, commands, window } from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";
import { log } from "./log";
import { plainText } from "./plain-text";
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
const FOR_OTHERS = /^Set fastModel to |\btitle-lsp (setup|doctor)\b|\s--auto\b/;
const COMMAND_AT_END = /: title-lsp resume .*$/;
const SETTING = /\b(fastModel|baseUrl|apiKeyEnv|extraBody|timeoutSeconds|writeBack)\b/g;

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

/** A message of the server's, with advice that can be followed in VS Code. */
export function forEditor(message: string): string {
  const [cause, ...advice] = message.replace(COMMAND_AT_END, ".").split(/(?<=\.) (?=[A-Z])/);
  const kept = [cause, ...advice.filter((sentence) => !FOR_OTHERS.test(sentence))].join(" ");
  const isSetElsewhere = /config\.toml| in the environment\b(?! that)/.test(message);
  return isSetElsewhere ? kept : kept.replace(SETTING, "titleLsp.$1");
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
  notify("warning", forEditor(message), /model|\bkey\b/i.test(message) ? CHOOSE_MODEL : SHOW_LOG);
}

const SHOW = {
  information: window.showInformationMessage,
  warning: window.showWarningMessage,
  error: window.showErrorMessage,
};

/** Does not wait, since a notification may stay unanswered for good. */
export function notify(level: keyof typeof SHOW, message: string, ...remedies: Remedy[]): void {
  void SHOW[level](plainText(message), ...remedies)
    .then((chosen) => chosen?.run())
    .then(undefined, showFailure);
}

/** Resolves to the button that was pressed, and rejects with a cancellation if none was. */
export async function confirm<Button extends string>(
  question: string,
  detail: string,
  ...buttons: Button[]
): Promise<Button> {
  const options = { modal: true, detail: plainText(detail) };
  return answered(await window.showInformationMessage(plainText(question), options, ...buttons));
}

/** Ends the command quietly if the user dismissed a prompt. */
export function answered<Answer>(answer: Answer | undefined): Answer {
  if (answer === undefined) {
    throw new CancellationError();
  }
  return answer;
}
