import { once } from "node:events";
import { homedir } from "node:os";
import { setTimeout as delay } from "node:timers/promises";
import type { CancellationToken } from "vscode";
import {
  CloseAction,
  DidChangeConfigurationNotification,
  ErrorAction,
  ErrorCodes,
  LanguageClient,
  LSPErrorCodes,
  ResponseError,
  RevealOutputChannelOn,
  ShowMessageNotification,
} from "vscode-languageclient/node";
import { learnAgents } from "../agents";
import { isCancellation, messageOf, Problem, RESTART, SHOW_LOG, showWarning } from "../failures";
import { log } from "../log";
import { type Description, PROTOCOL_VERSION } from "../protocol";
import { SECTION, type ServerSettings } from "../settings";
import { complete } from "../titles/editor-models";

// Long enough for the server to finish the writes that it has begun.
const STOP_MILLISECONDS = 12_000;
const HUNG_MILLISECONDS = 3000;
const REFUSALS: unknown[] = [ErrorCodes.InvalidParams, LSPErrorCodes.RequestFailed];

class Outdated extends Problem {}

/**
 * The connection to one process. Left to itself, the library would restart a program that never
 * came up five times over, with several notifications each time.
 */
export class Client extends LanguageClient {
  /** The library never settles the requests of a server that it has given up on. */
  private readonly waiting = new Set<(error: Error) => void>();

  constructor(
    private readonly program: string,
    settings: ServerSettings,
  ) {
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
    this.onNotification(ShowMessageNotification.type, ({ message }) => showWarning(message));
    this.onRequest("session/complete", complete);
  }

  async begin(): Promise<void> {
    try {
      await this.untilEnded(this.start());
    } catch (error) {
      log.error(messageOf(error));
      throw new Problem(`${this.program} did not start.`, RESTART, SHOW_LOG);
    }
    const { capabilities, serverInfo } = this.initializeResult ?? {};
    if (capabilities?.experimental?.sessionTitles?.version !== PROTOCOL_VERSION) {
      throw new Problem(
        `${this.program} is not a version of title-lsp that this extension can use.`,
      );
    }
    try {
      learnAgents(await this.ask<Description>("session/describe", {}));
    } catch (error) {
      if (!(error instanceof Outdated)) {
        throw error;
      }
      // The list and the API for chat extensions still work.
      showWarning(error.message);
    }
    log.info(`title-lsp ${serverInfo?.version} is running.`);
  }

  /** Rejects with the server's refusal, a cancellation, or a `Problem` in a user's words. */
  async ask<Result>(method: string, params: object, token?: CancellationToken): Promise<Result> {
    try {
      // The library would take an undefined token for a second parameter.
      return await this.untilEnded<Result>(
        token ? this.sendRequest(method, params, token) : this.sendRequest(method, params),
      );
    } catch (error) {
      const code = error instanceof ResponseError && error.code;
      if (REFUSALS.includes(code) || isCancellation(error)) {
        throw error;
      }
      log.error(`${method}: ${messageOf(error)}`);
      if (code === ErrorCodes.MethodNotFound) {
        throw new Outdated(`${this.program} is older than this extension. Update or remove it.`);
      }
      throw code === ErrorCodes.InternalError
        ? new Problem("The title-lsp server met an error of its own.", SHOW_LOG)
        : new Problem("The title-lsp server stopped before it answered. Try again.", SHOW_LOG);
    }
  }

  /** Does not wait, since a hung server never takes it. Later requests still come after it. */
  configure(settings: ServerSettings): void {
    this.sendNotification(DidChangeConfigurationNotification.type, {
      settings: { [SECTION]: settings },
    }).catch((error) => log.warn(messageOf(error)));
  }

  /** A server that still answers gets time to finish. Any other is killed. */
  async end(): Promise<void> {
    const child = this.serverProcess;
    if (this.isRunning() && (await this.answers())) {
      await this.dispose(STOP_MILLISECONDS).catch((error) => log.warn(messageOf(error)));
    } else if (child?.kill("SIGKILL")) {
      // Until the library has seen it go, the server's commands stay registered.
      await Promise.race([once(child, "close").catch(() => undefined), delay(HUNG_MILLISECONDS)]);
      await this.dispose(0).catch((error) => log.warn(messageOf(error)));
    }
    for (const reject of this.waiting) {
      reject(new Error("The server was stopped."));
    }
  }

  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }

  private answers(): Promise<boolean> {
    const answered = Promise.allSettled([this.sendRequest("session/fastModel", {})]);
    return Promise.race([answered.then(() => true), delay(HUNG_MILLISECONDS, false)]);
  }

  private untilEnded<Result>(work: Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.waiting.add(reject);
      void work.then(resolve, reject).then(() => this.waiting.delete(reject));
    });
  }
}
