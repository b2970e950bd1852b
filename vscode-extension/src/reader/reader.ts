import { randomUUID } from "node:crypto";
import { commands, Uri, type Webview, type WebviewPanel } from "vscode";
import { agentName } from "../agents";
import { coalesced } from "../concurrency";
import { messageOf } from "../failures";
import { type DialogMessage, MAX_ROWS } from "../protocol.generated";
import type { Server } from "../server/server";
import { idOf, type Session, type SessionKey } from "../sessions";
import { kindOf, notesOf, statesOf, turnsOf } from "../view/facts";
import { learnProjects, projectName } from "../view/projects";
import { plainText } from "../wording";
import { ACTIONS, type FromPage, type Place, type Question, type ToPage } from "./messages";

/** One reader's tab. Its page draws the session, and asks for the entries that it needs. */
export class Reader {
  readonly refresh = coalesced(() => this.follow());
  private isReady = false;
  private isClosed = false;
  private row?: Session;
  private stamp?: string;

  constructor(
    private readonly server: Server,
    extension: Uri,
    readonly panel: WebviewPanel,
    private place: Place,
    private readonly onFocus: () => void,
  ) {
    const localResourceRoots = ["out", "media"].map((folder) => Uri.joinPath(extension, folder));
    panel.webview.options = { enableScripts: true, localResourceRoots };
    panel.webview.html = pageOf(panel.webview, extension);
    panel.webview.onDidReceiveMessage((message) => this.receive(message));
    panel.onDidChangeViewState(this.refresh);
    panel.onDidDispose(() => {
      this.isClosed = true;
    });
  }

  get session(): SessionKey {
    return this.place.session;
  }

  open(place: Place): void {
    this.place = place;
    this.stamp = undefined;
    this.post({ type: "open", place });
    void this.refresh();
  }

  showHeader(session: Session): void {
    const now = new Date();
    learnProjects([session]);
    const { mark, spoken } = kindOf(session);
    this.row = session;
    this.panel.title = plainText(session.label);
    const header = {
      label: session.label,
      folder: session.cwd,
      facts: [
        projectName(session),
        session.gitBranch ?? "",
        agentName(session.agent),
        turnsOf(session) ?? "",
      ],
      updatedAt: session.updatedAt,
      notes: notesOf(session, now),
      states: [mark ? spoken : "", ...statesOf(session, now)],
      can: session.can,
      isPinned: session.pinned === true,
    };
    this.post({ type: "header", header });
  }

  private async follow(): Promise<void> {
    const { place } = this;
    if (this.isClosed || this.server.status === "starting") {
      return;
    }
    const isCurrent = () => this.place === place && !this.isClosed;
    try {
      const row = await this.server.request("session/get", place.session);
      if (!isCurrent()) {
        return;
      }
      this.showHeader(row);
      // A step does not move `updatedAt`.
      const { total } = await this.read(place.session, 0, 1);
      const stamp = `${row.updatedAt} ${total}`;
      if (isCurrent() && stamp !== this.stamp) {
        this.stamp = stamp;
        this.post({ type: "changed" });
      }
    } catch (error) {
      if (isCurrent()) {
        this.stamp = undefined;
        this.post({ type: "error", message: messageOf(error) });
      }
    }
  }

  private async receive(message: FromPage): Promise<void> {
    if (message.type === "ready") {
      // The page is reloaded when its tab moves to another window.
      const { saved } = message;
      const isReloaded = this.isReady && saved && idOf(saved.session) === idOf(this.session);
      this.isReady = true;
      this.open(isReloaded ? saved : this.place);
      return this.row && this.showHeader(this.row);
    }
    if (message.type === "focus") {
      this.onFocus();
    } else if (message.type !== "act") {
      const outcome = await this.answer(message.session, message).then(
        (result) => ({ result }),
        (error) => ({ error: messageOf(error) }),
      );
      this.post({ type: "answer", id: message.id, ...outcome });
    } else if (ACTIONS.includes(message.action)) {
      await commands.executeCommand(`titleLsp.${message.action}`, message.session);
    }
  }

  private async answer(session: SessionKey, question: Question): Promise<unknown> {
    if (question.type === "read") {
      return this.read(session, question.from, question.count);
    }
    const params = { ...session, query: question.query, filterWords: true };
    return (await this.server.request("session/matches", params)).matches;
  }

  /** The server ends a page early when it grows large. */
  private async read(session: SessionKey, from: number, count: number) {
    const entries: DialogMessage[] = [];
    while (true) {
      const limit = Math.min(count - entries.length, MAX_ROWS);
      const params = { ...session, steps: true, from: from + entries.length, limit };
      const { messages, total = 0 } = await this.server.request("session/read", params);
      entries.push(...messages);
      if (messages.length === 0 || entries.length >= Math.min(count, total - from)) {
        return { entries, total };
      }
    }
  }

  private post(message: ToPage): void {
    if (this.isReady && !this.isClosed) {
      void this.panel.webview.postMessage(message);
    }
  }
}

/** Only our own script and styles can run or load. No text of a session goes into this markup. */
function pageOf(webview: Webview, extension: Uri): string {
  const nonce = randomUUID();
  const link = (path: string) => webview.asWebviewUri(Uri.joinPath(extension, path));
  const policy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src 'nonce-${nonce}'; base-uri 'none'; form-action 'none'`;
  return `<!DOCTYPE html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta http-equiv="Content-Security-Policy" content="${policy}">
  <link rel="stylesheet" nonce="${nonce}" href="${link("media/reader.css")}">
</head>
<body>
  <header>
    <h1 id="label" dir="auto"></h1>
    <p id="facts"></p>
    <div class="tools">
      <div id="actions">
        <button id="resume" class="primary">Resume</button>
        <button id="continue" title="Continue in another agent">Continue in…</button>
        <button id="fork" title="Start a copy of this session in its agent">Fork</button>
        <button id="rename">Rename</button>
        <button id="pin">Pin</button>
        <button id="export">Export</button>
      </div>
      <div role="search">
        <input id="query" placeholder="Find in session" aria-label="Find in session">
        <span id="count" role="status"></span>
        <button id="previous" class="quiet" aria-label="Previous match" title="Previous match (Shift+F3)">↑</button>
        <button id="next" class="quiet" aria-label="Next match" title="Next match (F3)">↓</button>
        <button id="start" class="quiet" title="Go to the start (Home)">Start</button>
        <button id="end" class="quiet" title="Go to the end (End)">End</button>
      </div>
    </div>
    <p id="notes" role="status"></p>
  </header>
  <main tabindex="0" aria-label="Conversation"></main>
  <script nonce="${nonce}" src="${link("out/reader.js")}"></script>
</body>
</html>`;
}
