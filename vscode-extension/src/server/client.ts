import { once } from "node:events";
import { homedir } from "node:os";
import { setTimeout as delay } from "node:timers/promises";
import type { CancellationToken, LanguageModelAccessInformation } from "vscode";
import {
  CloseAction,
  DidChangeConfigurationNotification,
  ErrorAction,
  ErrorCodes,
  LanguageClient,
  LSPErrorCodes,
  ResponseError,
  RevealOutputChannelOn,
} from "vscode-languageclient/node";
import { setAgents } from "../agents";
import { isCancellation, messageOf, Problem, RESTART, SHOW_LOG, showWarning } from "../failures";
import { log } from "../log";
import { type DescribeResult, type ErrorData, PROTOCOL_VERSION } from "../protocol.generated";
import { SECTION, type ServerSettings } from "../settings";
import { complete } from "../titles/editor-models";
import { asksForModel } from "../titles/model-access";
import { maskTrace } from "./trace";

// Long enough for the server to finish the writes that it has begun.
const STOP_MILLISECONDS = 12_000;
const HUNG_MILLISECONDS = 3000;
const REFUSALS: unknown[] = [ErrorCodes.InvalidParams, LSPErrorCodes.RequestFailed];
// An older server would ignore the params that it does not know, such as which sessions to title.
const MIN_SERVER_VERSION = "0.3";

/**
 * The connection to one process. The library's own restarts are off: it would start a broken
 * program five times, with several notifications each time.
 */
export class Client extends LanguageClient {
  /** The library never settles the requests of a server that it has given up on. */
  private readonly waiting = new Set<(error: Error) => void>();
  private userActions = 0;

  constructor(
    private readonly program: string,
    settings: ServerSettings,
    modelAccess: LanguageModelAccessInformation,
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
        traceOutputChannel: Object.create(log, {
          trace: { value: (entry: string) => log.trace(maskTrace(entry)) },
        }),
        revealOutputChannelOn: RevealOutputChannelOn.Never,
      },
    );
    // The library would render links in a warning, which can quote a file's name.
    this.onNotification("window/showMessage", (params: { message: string; data?: ErrorData }) =>
      showWarning(params.message, params.data),
    );
    this.onRequest("session/complete", (params, token) =>
      complete(params, token, modelAccess, this.userActions > 0),
    );
  }

  async begin(): Promise<void> {
    try {
      await this.untilEnded(this.start());
    } catch (error) {
      log.error(messageOf(error));
      throw new Problem(`${this.program} did not start.`, RESTART, SHOW_LOG);
    }
    const { capabilities, serverInfo } = this.initializeResult ?? {};
    const version = serverInfo?.version ?? "";
    if (capabilities?.experimental?.sessionTitles?.version !== PROTOCOL_VERSION) {
      throw new Problem(
        `${this.program} is not a version of title-lsp that this extension can use.`,
      );
    }
    if (version.localeCompare(MIN_SERVER_VERSION, "en", { numeric: true }) < 0) {
      throw new Problem(
        `${this.program} is version ${version}, and this extension needs ${MIN_SERVER_VERSION} or later. Update it, or remove it to use the extension's own server.`,
        RESTART,
      );
    }
    setAgents(await this.ask<DescribeResult>("session/describe", {}));
    log.info(`title-lsp ${version} is running.`);
  }

  /** Rejects with the server's refusal, a cancellation, or a `Problem`. */
  async ask<Result>(method: string, params: object, token?: CancellationToken): Promise<Result> {
    const actions = asksForModel(method, params) ? 1 : 0;
    this.userActions += actions;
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
      throw code === ErrorCodes.InternalError
        ? new Problem("The title-lsp server had an internal error.", SHOW_LOG)
        : new Problem("The title-lsp server stopped before it answered. Try again.", SHOW_LOG);
    } finally {
      this.userActions -= actions;
    }
  }

  /** Does not wait, since a hung server never reads it. Later requests still arrive after it. */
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
      // The server's commands stay registered until the library sees the process end.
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
