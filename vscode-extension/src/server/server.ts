import { randomUUID } from "node:crypto";
import {
  CancellationError,
  type CancellationToken,
  commands,
  EventEmitter,
  type SecretStorage,
} from "vscode";
import { State, WorkDoneProgress, type WorkDoneProgressReport } from "vscode-languageclient/node";
import { coalesced } from "../coalesced";
import { INSTALL, Problem, RESTART, SHOW_LOG, showFailure } from "../failures";
import { log } from "../log";
import type { Requests, TitleChange } from "../protocol";
import { readServerSettings, type ServerSettings } from "../settings";
import type { BundledServer } from "./bundled";
import { Client } from "./client";
import { isInstalled, locateServer } from "./locate";

export type Status = "starting" | "running" | "missing" | "failed";

const LOOK_AGAIN_MILLISECONDS = 3000;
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
  private lookingAgain?: NodeJS.Timeout;
  private installing?: Promise<void>;
  private restarted: Promise<void> = Promise.resolve();
  private stopped: Promise<void> = Promise.resolve();
  private settingsSent: Promise<void> = Promise.resolve();
  private readonly queueRestart = coalesced(() => this.replaceProcess());
  private readonly queueSettings = coalesced(() => this.pushSettings());

  constructor(
    private readonly bundled: BundledServer,
    private readonly secrets: SecretStorage,
  ) {}

  restart(): Promise<void> {
    // One that hangs as it starts would hold up the queue for good.
    if (this.status === "starting") {
      void this.stop();
    }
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
    clearInterval(this.lookingAgain);
    if (client) {
      this.stopped = client.end();
    }
    await this.stopped;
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
    return client.ask(method, params, token);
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
        this.awaitInstallation();
      }
    } catch (error) {
      await this.stop();
      this.setStatus("failed");
      showFailure(error);
    }
  }

  /** Another window may install it, or the user in a terminal. */
  private awaitInstallation(): void {
    this.lookingAgain = setInterval(async () => {
      if ((await isInstalled(this.bundled)) && this.status === "missing" && !this.installing) {
        void this.restart();
      }
    }, LOOK_AGAIN_MILLISECONDS);
  }

  private async start(program: string): Promise<void> {
    this.sendSettings();
    await this.settingsSent;
    const client = new Client(program, this.settings);
    this.client = client;
    client.onNotification("session/titleChanged", (change) => this.titleChanged.fire(change));
    client.onNotification("session/listChanged", () => this.listChanged.fire());
    try {
      await client.begin();
    } catch (error) {
      if (this.client !== client) {
        return; // A restart ended it, and comes next.
      }
      throw error;
    }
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
      this.client.configure(this.settings);
      log.info(`Sent the settings; fastModel is ${this.settings.fastModel ?? "not set here"}.`);
    }
  }

  private setStatus(status: Status): void {
    this.status = status;
    void commands.executeCommand("setContext", "titleLsp.server", status);
    this.statusChanged.fire(status);
  }
}
