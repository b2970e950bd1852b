import { type FileDecorationProvider, ThemeColor, ThemeIcon, type TreeItem, Uri } from "vscode";
import { agentName } from "../agents";
import { idOf, type PastTitle, type Session } from "../protocol";
import { capitalised, counted, joined } from "../wording";
import { ageOf, daysUntil } from "./time";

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
const SOON_DAYS = 7;
const PROJECT_END = 8;

export function lookOf({ title, titleSource }: PastTitle): Look {
  if (title === undefined) {
    return UNTITLED;
  }
  return titleSource === "auto" ? AUTO : TYPED;
}

export function hasTypedName(session: Session): boolean {
  return lookOf(session) === TYPED;
}

/** What follows the label, such as `auto · Qwen Code · 2h · main`. */
export function summaryOf(session: Session, now: Date): string {
  return joined(" · ", [
    lookOf(session).mark,
    agentName(session.agent),
    ageOf(session.updatedAt, now).short,
    session.gitBranch,
    ...statesOf(session, now),
  ]);
}

export function statesOf(session: Session, now: Date): string[] {
  const states = [
    session.interactive === false && "headless",
    session.hidden && "hidden",
    session.archived && "archived",
    session.kept && "kept",
    expiryOf(session, now),
    session.running && "running",
  ];
  return states.filter((state) => typeof state === "string");
}

/** A pinned session is kept, so its end is no news. */
function expiryOf({ expiresAt, pinned, kept }: Session, now: Date): string | undefined {
  const days = expiresAt && !pinned && !kept ? daysUntil(expiresAt, now) : SOON_DAYS;
  if (days >= SOON_DAYS) {
    return undefined;
  }
  return days === 0 ? "expires today" : `expires in ${counted(days, "day")}`;
}

export function explainHeld({ agent, title, heldReason }: Session): string {
  return joined(" ", [
    title !== undefined && `The title is safe here, but not in ${agentName(agent)}'s own list.`,
    heldReason && capitalised(heldReason).replace(/\.?$/, "."),
  ]);
}

/** Whole sentences about what needs the user's notice. */
export function notesOf(session: Session, now: Date): string[] {
  const agent = agentName(session.agent);
  const notes = [
    session.held && explainHeld(session),
    session.kept &&
      `${agent} deleted this session. This is a kept copy, and resuming puts it back.`,
    expiryOf(session, now) && `${agent} will soon delete this session. Pin it to keep a copy.`,
  ];
  return notes.filter((note) => typeof note === "string");
}

/** `project` leads the label, since in a narrow view nothing after a title can be read. */
export function sessionItem(session: Session, project: string | undefined, now: Date): TreeItem {
  const look = lookOf(session);
  const facts = joined(", ", [
    look.spoken,
    agentName(session.agent),
    ageOf(session.updatedAt, now).spoken,
    session.gitBranch && `branch ${session.gitBranch}`,
    session.pinned && "pinned",
    ...statesOf(session, now),
  ]);
  const badge = session.running ? "●" : expiryOf(session, now) && "!";
  return {
    id: `session ${idOf(session)}`,
    label: joined(" › ", [project && shortened(project), session.label]),
    description: summaryOf(session, now),
    iconPath: new ThemeIcon(look.icon, look.mark ? DIMMED : undefined),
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
      query: joined("&", [look.mark && "dimmed", badge && `badge=${badge}`]),
    }),
    contextValue: joined(".", [
      "session",
      session.resume && "resumable",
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
