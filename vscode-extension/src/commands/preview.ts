import {
  type CancellationToken,
  EventEmitter,
  languages,
  type TextDocumentContentProvider,
  Uri,
  window,
  workspace,
} from "vscode";
import { agentName } from "../agents";
import { inert } from "../inert";
import { type DialogMessage, MOST_ROWS, type Session } from "../protocol";
import type { Server } from "../server/server";

export const PREVIEW_SCHEME = "title-lsp-session";
const LANGUAGE = "title-lsp-session";

/** Shows a session's dialog as a read-only text document, in which nothing is rendered. */
export class Previews implements TextDocumentContentProvider {
  private readonly changed = new EventEmitter<Uri>();
  readonly onDidChange = this.changed.event;
  private readonly readAsOf = new Map<string, string>();

  constructor(private readonly server: Server) {}

  async open(session: Session, preserveFocus: boolean): Promise<void> {
    this.follow([session]);
    this.readAsOf.set(session.sessionId, session.updatedAt);
    const document = await workspace.openTextDocument(uriOf(session));
    await languages.setTextDocumentLanguage(document, LANGUAGE);
    await window.showTextDocument(document, { preview: true, preserveFocus });
  }

  /** Reads the open previews again whose sessions have gone on. */
  follow(sessions: Session[]): void {
    const open = workspace.textDocuments.filter(({ uri }) => uri.scheme === PREVIEW_SCHEME);
    for (const { sessionId, updatedAt } of sessions) {
      const previews = open.filter(({ uri }) => uri.query === sessionId);
      if (previews.length > 0 && this.readAsOf.get(sessionId) !== updatedAt) {
        this.readAsOf.set(sessionId, updatedAt);
        for (const { uri } of previews) {
          this.changed.fire(uri);
        }
      }
    }
  }

  async provideTextDocumentContent(uri: Uri, token: CancellationToken): Promise<string> {
    const blocks: string[] = [];
    let cursor: string | undefined;
    do {
      const params = { sessionId: uri.query, limit: MOST_ROWS, cursor };
      const page = await this.server.request("session/read", params, token);
      blocks.push(...page.messages.map(blockOf));
      cursor = page.nextCursor;
    } while (cursor);
    return blocks.join("\n") || "This session has no messages.\n";
  }
}

/** The tab shows the path's last part. The agent ends it, so no title passes for a file type. */
function uriOf(session: Session): Uri {
  const name = inert(session.label).replace(/[/\\]/g, "∕");
  const path = `/${name} (${agentName(session.agent)})`;
  return Uri.from({ scheme: PREVIEW_SCHEME, path, query: session.sessionId });
}

/** The text is indented, so no line of it passes for a speaker. */
function blockOf({ role, text }: DialogMessage): string {
  return `${role === "user" ? "You" : "Assistant"}\n${text.trimEnd().replace(/^(?=.)/gm, "  ")}\n`;
}
