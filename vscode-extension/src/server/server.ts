import { randomUUID } from "node:crypto";
import {
  CancellationError,
  type CancellationToken,
  commands,
  EventEmitter,
  type SecretStorage,
} from "vscode";
import {
  DidChangeConfigurationNotification,
  State,
  WorkDoneProgress,
  type WorkDoneProgressReport,
} from "vscode-languageclient/node";
import { coalesced } from "../coalesced";
import { INSTALL, messageOf, Problem, RESTART, SHOW_LOG, showFailure } from "../failures";
import { log } from "../log";
import { PROTOCOL_VERSION, type Requests, type TitleChange } from "../protocol";
import { readServerSettings, SECTION, type ServerSettings } from "../settings";
import type { BundledServer } from "./bundled";
import { Client } from "./client";
import { locateServer } from "./locate";

export type Status = "starting" | "running" | "missing" | "failed";

// Long enough for the server to finish the writes that it has begun.
const STOP_MILLISECONDS = 12_000;
const MOST_CRASHES = 3;
const CRASH_MILLISECONDS = 10 * 60_000;

/** The server's process across restarts, and the way to send it requests. */
export class Server {
  private readonly statusChanged = new EventEmitter<Status>();
  private readonly titleChanged = new EventEmitter<TitleChange>();
  private readonly listChanged = new EventEmitter<void>();
  readonly onDidChangeStatus = this.statusChanged.event;
  readonly onDidChangeTitle = this.titleChanged.event;
  readonly onDidChangeList = this.listChanged.event;

  status: Status = "starting";
  private client?: Client;
  private settings: ServerSettings = {};
  private crashes: number[] = [];
  private installing?: Promise<void>;
  private restarted: Promise<void> = Promise.resolve();
  private settingsSent: Promise<void> = Promise.resolve();
  private readonly queueRestart = coalesced(() => this.replaceProcess());
  private readonly queueSettings = coalesced(() => this.pushSettings());

  constructor(
    private readonly bundled: BundledServer,
    private readonly secrets: SecretStorage,
  ) {}

  restart(): Promise<void> {
    this.restarted = this.queueRestart();
    return this.restarted;
  }

  /** A second click joins the install that is under way. */
  install(): Promise<void> {
    this.installing ??= this.bundled
      .install("Installing title-lsp")
      .then(() => this.restart())
      .finally(() => {
        this.installing = undefined;
      });
    return this.installing;
  }

  sendSettings(): void {
    this.settingsSent = this.queueSettings().catch(showFailure);
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    if (client?.isRunning()) {
      await client.dispose(STOP_MILLISECONDS).catch((error) => log.warn(messageOf(error)));
    }
  }

  async request<Method extends keyof Requests>(
    method: Method,
    params: Requests[Method]["params"],
    token?: CancellationToken,
  ): Promise<Requests[Method]["result"]> {
    const client = await this.runningClient();
    if (token?.isCancellationRequested) {
      throw new CancellationError();
    }
    // The client would take an undefined token for a second parameter.
    return token ? client.sendRequest(method, params, token) : client.sendRequest(method, params);
  }

  /** Gives `work` a `workDoneToken`, and passes on what the server reports under it. */
  async followProgress<Result>(
    onReport: (report: WorkDoneProgressReport) => void,
    work: (workDoneToken: string) => Promise<Result>,
  ): Promise<Result> {
    const workDoneToken = randomUUID();
    const client = await this.runningClient();
    const listener = client.onProgress(WorkDoneProgress.type, workDoneToken, (value) => {
      if (value.kind === "report") {
        onReport(value);
      }
    });
    try {
      return await work(workDoneToken);
    } finally {
      listener.dispose();
    }
  }

  /** Waits for changed settings too, so no request goes to a model that the user has left. */
  async runningClient(): Promise<Client> {
    await this.restarted;
    await this.settingsSent;
    if (this.status === "missing") {
      throw new Problem("The title-lsp server is not installed.", INSTALL);
    }
    if (!this.client || this.status === "failed") {
      throw new Problem("The title-lsp server is not running.", RESTART, SHOW_LOG);
    }
    return this.client;
  }

  private async replaceProcess(): Promise<void> {
    this.setStatus("starting");
    await this.stop();
    try {
      const program = await locateServer(this.bundled);
      if (program) {
        await this.start(program);
      } else {
        this.setStatus("missing");
      }
    } catch (error) {
      await this.stop();
      this.setStatus("failed");
      showFailure(error);
    }
  }

  private async start(program: string): Promise<void> {
    this.sendSettings();
    await this.settingsSent;
    const client = new Client(program, this.settings);
    this.client = client;
    client.onNotification("session/titleChanged", (change) => this.titleChanged.fire(change));
    client.onNotification("session/listChanged", () => this.listChanged.fire());
    try {
      await client.start();
    } catch (error) {
      log.error(messageOf(error));
      throw new Problem(`${program} did not start.`, RESTART, SHOW_LOG);
    }
    const { capabilities, serverInfo } = client.initializeResult ?? {};
    if (capabilities?.experimental?.sessionTitles?.version !== PROTOCOL_VERSION) {
      throw new Problem(`${program} is not a version of title-lsp that this extension can use.`);
    }
    log.info(`title-lsp ${serverInfo?.version} is running.`);
    client.onDidChangeState(({ newState }) => {
      if (this.client === client && newState === State.Stopped) {
        this.recover();
      }
    });
    // They may have changed since `initialize` was sent.
    this.sendSettings();
    this.setStatus("running");
  }

  private recover(): void {
    const now = Date.now();
    this.crashes = [...this.crashes.filter((time) => now - time < CRASH_MILLISECONDS), now];
    if (this.crashes.length < MOST_CRASHES) {
      void this.restart();
      return;
    }
    this.crashes = [];
    this.setStatus("failed");
    showFailure(new Problem("The title-lsp server keeps stopping.", RESTART, SHOW_LOG));
  }

  private async pushSettings(): Promise<void> {
    this.settings = await readServerSettings(this.secrets);
    if (this.client?.isRunning()) {
      await this.client.sendNotification(DidChangeConfigurationNotification.type, {
        settings: { [SECTION]: this.settings },
      });
      log.info(`Sent the settings; fastModel is ${this.settings.fastModel ?? "not set here"}.`);
    }
  }

  private setStatus(status: Status): void {
    this.status = status;
    void commands.executeCommand("setContext", "titleLsp.server", status);
    this.statusChanged.fire(status);
  }
}
