import { basename } from "node:path";
import { type FileDecorationProvider, ThemeColor, ThemeIcon, type TreeItem, Uri } from "vscode";
import { agentName } from "../agents";
import type { Scope, Session } from "../protocol";
import { ageOf } from "./time";

interface Look {
  icon: string;
  /** Only dimmed rows have one. A selected row loses its colour, so dimming is not enough. */
  mark?: string;
  spoken: string;
}

const TYPED: Look = { icon: "tag", spoken: "typed name" };
const AUTO: Look = { icon: "sparkle", mark: "auto", spoken: "auto title" };
const UNTITLED: Look = { icon: "circle-large", mark: "untitled", spoken: "no title yet" };

const ROW_SCHEME = "title-lsp-row";
// VS Code's own dim colours are either too faint to read or, in light themes, not dim at all.
const DIMMED = new ThemeColor("titleLsp.dimmedForeground");

export function lookOf(session: Session): Look {
  if (session.title === undefined) {
    return UNTITLED;
  }
  return session.titleSource === "auto" ? AUTO : TYPED;
}

/** What follows the label, such as `auto · Qwen Code · 2h · main`. */
export function summaryOf(session: Session, scope: Scope, now: Date): string {
  return joined(" · ", [
    lookOf(session).mark,
    agentName(session.agent),
    ageOf(session.updatedAt, now).short,
    scope === "all" && basename(session.cwd),
    session.gitBranch,
    session.interactive === false && "headless",
    session.running && "running",
  ]);
}

export function sessionItem(session: Session, scope: Scope, now: Date): TreeItem {
  const look = lookOf(session);
  const facts = joined(", ", [
    look.spoken,
    agentName(session.agent),
    ageOf(session.updatedAt, now).spoken,
    session.gitBranch && `branch ${session.gitBranch}`,
    session.interactive === false && "headless run",
    session.running && "running",
  ]);
  const held =
    session.held &&
    `Held: title-lsp keeps this title, and it is not in ${agentName(session.agent)}'s own list.`;
  const project = scope === "all" && `in ${basename(session.cwd)}`;
  return {
    id: `session ${session.sessionId}`,
    label: session.label,
    description: summaryOf(session, scope, now),
    iconPath: new ThemeIcon(look.icon, look.mark ? DIMMED : undefined),
    // A string, since a MarkdownString would make links of the session's text.
    tooltip: joined("\n", [
      session.label,
      facts.charAt(0).toUpperCase() + facts.slice(1),
      session.cwd,
      held,
      session.firstPrompt && `\n${session.firstPrompt}`,
    ]),
    accessibilityInformation: {
      label: joined(", ", [session.label, facts, project, session.held && "title held"]),
    },
    resourceUri: Uri.from({
      scheme: ROW_SCHEME,
      path: `/${session.sessionId}`,
      query: joined("&", [look.mark && "dimmed", session.running && "running"]),
    }),
    contextValue: session.resume ? "session.resumable" : "session",
    command: { title: "Preview session", command: "titleLsp.preview", arguments: [session] },
  };
}

/** A decoration is the only way to colour a row. It follows from the URI, so it needs no event. */
export const rowDecorations: FileDecorationProvider = {
  provideFileDecoration(uri) {
    if (uri.scheme !== ROW_SCHEME || !uri.query) {
      return undefined;
    }
    const flags = new URLSearchParams(uri.query);
    return {
      color: flags.has("dimmed") ? DIMMED : undefined,
      badge: flags.has("running") ? "●" : undefined,
    };
  },
};

function joined(separator: string, parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(separator);
}
