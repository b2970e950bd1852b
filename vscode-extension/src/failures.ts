import { CancellationError, commands, window } from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";
import { log } from "./log";
import type { ErrorData } from "./protocol.generated";
import { type Button, describeRefusal, type Level } from "./server/refusals";
import { joined, plainText } from "./wording";

/** A button on a notification. */
export interface Action {
  title: string;
  run(): unknown;
  /** Any button closes a notification. This one must outlast the others, so it is shown again. */
  isLasting?: boolean;
}

export function commandAction(title: string, command: string, ...args: unknown[]): Action {
  return { title, run: () => commands.executeCommand(command, ...args) };
}

export const INSTALL = commandAction("Install server", "titleLsp.installServer");
export const RESTART = commandAction("Restart server", "titleLsp.restartServer");
export const SHOW_LOG = commandAction("Show log", "titleLsp.showLog");

const BUTTONS: Record<Exclude<Button, "retry">, Action> = {
  chooseModel: commandAction("Choose fast model", "titleLsp.chooseFastModel"),
  openSettings: commandAction("Open settings", "workbench.action.openSettings", "titleLsp."),
  search: commandAction("Search sessions", "titleLsp.search"),
  showLog: SHOW_LOG,
};

/** A failure of the extension's own, whose message says what to do. */
export class Problem extends Error {
  readonly actions: Action[];

  constructor(message: string, ...actions: Action[]) {
    super(message);
    this.actions = actions;
  }
}

export function dataOf(error: unknown): Partial<ErrorData> {
  return (error instanceof ResponseError && error.data) || {};
}

/** With no advice for the command line. */
export function messageOf(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  return describeRefusal(message, dataOf(error)).message;
}

export function isCancellation(error: unknown): boolean {
  return (
    error instanceof CancellationError ||
    (error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled)
  );
}

interface Context {
  /** A sentence that says what did not happen, and to which session. */
  outcome?: string;
  actions?: Action[];
  retry?: () => unknown;
}

export function showFailure(error: unknown, { outcome, actions = [], retry }: Context = {}): void {
  if (isCancellation(error)) {
    return;
  }
  log.error(messageOf(error));
  const { level, message, buttons } = describeRefusal(messageOf(error), dataOf(error));
  const remedies = error instanceof Problem ? error.actions : actionsOf(buttons, retry);
  notify(level, joined(" ", [outcome, message]), ...actions, ...remedies);
}

/** For `window/showMessage`. */
export function showWarning(text: string, data?: ErrorData): void {
  log.warn(text);
  const { message, buttons } = describeRefusal(text, data);
  notify("warning", message, ...actionsOf(buttons));
}

function actionsOf(buttons: Button[], retry?: () => unknown): Action[] {
  const again = retry ? [{ title: "Try again", run: retry }] : [];
  return buttons.flatMap((button) => (button === "retry" ? again : [BUTTONS[button]]));
}

const SHOW = {
  information: window.showInformationMessage,
  warning: window.showWarningMessage,
  error: window.showErrorMessage,
};

/** Does not wait, since a notification may never be answered. */
export function notify(level: Level, message: string, ...actions: Action[]): void {
  void SHOW[level](plainText(message), ...actions)
    .then((chosen) => {
      if (chosen && !chosen.isLasting && actions.some(({ isLasting }) => isLasting)) {
        notify(level, message, ...actions);
      }
      return chosen?.run();
    })
    .then(undefined, showFailure);
}

/** Resolves to the button that was pressed, and rejects with a cancellation if none was. */
export async function confirm(
  question: string,
  detail: string,
  ...buttons: string[]
): Promise<string> {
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
