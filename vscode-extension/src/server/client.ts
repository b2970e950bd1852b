import { homedir } from "node:os";
import {
  CloseAction,
  ErrorAction,
  LanguageClient,
  RevealOutputChannelOn,
  ShowMessageNotification,
} from "vscode-languageclient/node";
import { notify } from "../failures";
import { log } from "../log";
import { SECTION, type ServerSettings } from "../settings";

/**
 * The connection to one process. Left to itself, the library would restart a program that never
 * came up five times over, with several notifications each time.
 */
export class Client extends LanguageClient {
  constructor(program: string, settings: ServerSettings) {
    super(
      SECTION,
      "title-lsp",
      // By default it would run in the workspace, which may not be trusted.
      { command: program, options: { cwd: homedir() } },
      {
        initializationOptions: settings,
        initializationFailedHandler: () => false,
        errorHandler: {
          error: () => ({ action: ErrorAction.Continue }),
          closed: () => ({ action: CloseAction.DoNotRestart, message: "The connection closed." }),
        },
        outputChannel: log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
      },
    );
    // A warning can quote a file's name, in which the library would leave links live.
    this.onNotification(ShowMessageNotification.type, ({ message }) => notify("warning", message));
  }

  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}
