import { type FileDecorationProvider, ThemeColor, ThemeIcon, type TreeItem, Uri } from "vscode";
import { agentName } from "../agents";
import { idOf, type Session } from "../sessions";
import { capitalised, joined } from "../wording";
import { badgeOf, iconOf, kindOf, notesOf, statesOf, summaryOf, turnsOf } from "./facts";
import { ageOf } from "./time";

const ROW_SCHEME = "title-lsp-row";
// VS Code's own dim colours are either too faint to read or, in light themes, not dim at all.
const DIMMED = new ThemeColor("titleLsp.dimmedForeground");
const WAITING = new ThemeColor("list.warningForeground");
const PROJECT_END = 8;

/** `project` leads the label, since in a narrow view nothing after a title can be read. */
export function sessionItem(session: Session, project: string | undefined, now: Date): TreeItem {
  const kind = kindOf(session);
  const facts = joined(", ", [
    kind.spoken,
    agentName(session.agent),
    ageOf(session.updatedAt, now).spoken,
    session.gitBranch && `branch ${session.gitBranch}`,
    turnsOf(session),
    session.pinned && "pinned",
    ...statesOf(session, now),
  ]);
  const badge = badgeOf(session, now);
  const colour = kind.mark ? DIMMED : undefined;
  return {
    id: `session ${idOf(session)}`,
    label: joined(" › ", [project && shortened(project), session.label]),
    description: summaryOf(session, now),
    iconPath: new ThemeIcon(iconOf(session), session.status === "waiting" ? WAITING : colour),
    // A string, since a MarkdownString would make links of the session's text.
    tooltip: joined("\n", [
      session.label,
      capitalised(facts),
      session.cwd,
      ...notesOf(session, now),
      session.firstPrompt && `\n${session.firstPrompt}`,
    ]),
    accessibilityInformation: {
      label: joined(", ", [
        session.label,
        facts,
        project && `in ${project}`,
        session.held && "title held",
      ]),
    },
    resourceUri: Uri.from({
      scheme: ROW_SCHEME,
      path: `/${idOf(session)}`,
      query: joined("&", [kind.mark && "dimmed", badge && `badge=${badge}`]),
    }),
    contextValue: joined(".", [
      "session",
      ...session.can,
      session.title !== undefined && "titled",
      session.pinned && "pinned",
      session.hidden && "hidden",
    ]),
    command: { title: "Preview session", command: "titleLsp.preview", arguments: [session] },
  };
}

/** Leaves room for the title. Both ends stay, as either may tell two projects apart. */
function shortened(project: string): string {
  const letters = [...project];
  return letters.length > 2 * PROJECT_END + 1
    ? [...letters.slice(0, PROJECT_END), "…", ...letters.slice(-PROJECT_END)].join("")
    : project;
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
      badge: flags.get("badge") ?? undefined,
    };
  },
};
