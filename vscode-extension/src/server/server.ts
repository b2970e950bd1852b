import { randomUUID } from "node:crypto";
import {
  CancellationError,
  type CancellationToken,
  commands,
  EventEmitter,
  type ExtensionContext,
} from "vscode";
import { State, WorkDoneProgress, type WorkDoneProgressReport } from "vscode-languageclient/node";
import { coalesced } from "../concurrency";
import { INSTALL, Problem, RESTART, SHOW_LOG, showFailure } from "../failures";
import { log } from "../log";
import type { Commands, Requests, TitleChanged } from "../protocol.generated";
import { readServerSettings, type ServerSettings } from "../settings";
import type { BundledServer } from "./bundled";
import { Client } from "./client";
import { isInstalled, locateServer } from "./locate";

export type Status = "starting" | "running" | "missing" | "failed";

type TitleAll = Commands["title-lsp.titleAll"];

interface Methods extends Requests {
  "workspace/executeCommand": {
    params: {
      command: "title-lsp.titleAll";
      arguments: [TitleAll["params"]];
      workDoneToken?: string;
    };
    result: TitleAll["result"];
  };
}

type Report = WorkDoneProgressReport & { done?: number; total?: number };

const INSTALL_POLL_MILLISECONDS = 3000;
const MAX_CRASHES = 3;
const CRASH_MILLISECONDS = 10 * 60_000;

/** The server's process across restarts, and the way to send it requests. */
export class Server {
  private readonly statusChanged = new EventEmitter<Status>();
  private readonly titleChanged = new EventEmitter<TitleChanged>();
  private readonly listChanged = new EventEmitter<void>();
  private readonly settingsChanged = new EventEmitter<void>();
  readonly onDidSendSettings = this.settingsChanged.event;
  readonly onDidChangeStatus = this.statusChanged.event;
  readonly onDidChangeTitle = this.titleChanged.event;
  readonly onDidChangeList = this.listChanged.event;

  status: Status = "starting";
  private client?: Client;
  private settings: ServerSettings = {};
  private crashes: number[] = [];
  private installPoll?: NodeJS.Timeout;
  private installing?: Promise<void>;
  private restarted: Promise<void> = Promise.resolve();
  private stopped: Promise<void> = Promise.resolve();
  private settingsSent: Promise<void> = Promise.resolve();
  private readonly queueRestart = coalesced(() => this.replaceProcess());
  private readonly queueSettings = coalesced(() => this.pushSettings());

  constructor(
    private readonly bundled: BundledServer,
    private readonly context: ExtensionContext,
  ) {}

  restart(): Promise<void> {
    // A server that hangs while starting would block the queue forever.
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
    clearInterval(this.installPoll);
    if (client) {
      this.stopped = client.end();
    }
    await this.stopped;
  }

  async request<Method extends keyof Methods>(
    method: Method,
    params: Methods[Method]["params"],
    token?: CancellationToken,
  ): Promise<Methods[Method]["result"]> {
    const client = await this.runningClient();
    if (token?.isCancellationRequested) {
      throw new CancellationError();
    }
    return client.ask(method, params, token);
  }

  /** Gives `work` a `workDoneToken`, and passes on what the server reports under it. */
  async followProgress<Result>(
    onReport: (report: Report) => void,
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

  /** Waits for changed settings too, so no request goes to a model that the user has just replaced. */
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

  /** False once its process has crashed or is being replaced. */
  isCurrent(client: Client): boolean {
    return this.client === client && client.isRunning();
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
    this.installPoll = setInterval(async () => {
      if ((await isInstalled(this.bundled)) && this.status === "missing" && !this.installing) {
        void this.restart();
      }
    }, INSTALL_POLL_MILLISECONDS);
  }

  private async start(program: string): Promise<void> {
    this.sendSettings();
    await this.settingsSent;
    const client = new Client(program, this.settings, this.context.languageModelAccessInformation);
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
    if (this.crashes.length < MAX_CRASHES) {
      void this.restart();
      return;
    }
    this.crashes = [];
    this.setStatus("failed");
    showFailure(new Problem("The title-lsp server keeps stopping.", RESTART, SHOW_LOG));
  }

  private async pushSettings(): Promise<void> {
    this.settings = await readServerSettings(this.context.secrets);
    if (this.client?.isRunning()) {
      this.client.configure(this.settings);
      log.info(`Sent the settings; fastModel is ${this.settings.fastModel ?? "not set here"}.`);
      this.settingsChanged.fire();
    }
  }

  private setStatus(status: Status): void {
    this.status = status;
    void commands.executeCommand("setContext", "titleLsp.server", status);
    this.statusChanged.fire(status);
  }
}
