/** What the view, the search list and the reader say about a session. */

import { agentName } from "../agents";
import type { PastTitle } from "../protocol.generated";
import type { Session } from "../sessions";
import { capitalised, counted, joined } from "../wording";
import { ageOf, daysUntil } from "./time";

interface TitleKind {
  icon: string;
  /** Only dimmed rows have one. A selected row loses its colour, so dimming is not enough. */
  mark?: string;
  spoken: string;
}

const TYPED: TitleKind = { icon: "tag", spoken: "typed name" };
const AUTO: TitleKind = { icon: "sparkle", mark: "auto", spoken: "auto title" };
const STALE: TitleKind = { icon: "history", mark: "stale", spoken: "stale auto title" };
const UNTITLED: TitleKind = { icon: "circle-large", mark: "untitled", spoken: "no title yet" };

const SOON_DAYS = 7;

export function kindOf({ title, titleSource, stale }: PastTitle & { stale?: boolean }): TitleKind {
  if (title === undefined) {
    return UNTITLED;
  }
  if (titleSource === "auto") {
    return stale ? STALE : AUTO;
  }
  return TYPED;
}

export function hasTypedName(session: Session): boolean {
  return kindOf(session) === TYPED;
}

/** A narrow view shows little but the icon and the label, which a fork may share with its parent. */
export function iconOf(session: Session): string {
  if (session.status === "waiting") {
    return "bell-dot";
  }
  if (session.continuedFrom) {
    return "arrow-swap";
  }
  return session.forkOf ? "repo-forked" : kindOf(session).icon;
}

export function badgeOf(session: Session, now: Date): string | undefined {
  if (session.status === "waiting") {
    return "?";
  }
  return session.running ? "●" : expiryOf(session, now) && "!";
}

/** What follows the label, such as `auto · Qwen Code · 2h · main · 12 turns`. */
export function summaryOf(session: Session, now: Date): string {
  return joined(" · ", [
    kindOf(session).mark,
    agentName(session.agent),
    ageOf(session.updatedAt, now).short,
    session.gitBranch,
    turnsOf(session),
    ...statesOf(session, now),
  ]);
}

export function turnsOf({ turns }: Session): string | undefined {
  return turns ? counted(turns, "turn") : undefined;
}

export function statesOf(session: Session, now: Date): string[] {
  const states = [
    session.forkOf && "fork",
    session.continuedFrom && `continued from ${agentName(session.continuedFrom.agent)}`,
    session.interactive === false && "headless",
    session.hidden && "hidden",
    session.archived && "archived",
    session.kept && "kept",
    expiryOf(session, now),
    session.status === "waiting" ? "waiting for you" : session.running && "running",
  ];
  return states.filter((state) => typeof state === "string");
}

/** A pinned session has a copy, so its expiry is not shown. */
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

/** Whole sentences about what needs the user's attention. */
export function notesOf(session: Session, now: Date): string[] {
  const agent = agentName(session.agent);
  const notes = [
    session.held && explainHeld(session),
    session.stale && "The session has grown a lot since it got this title.",
    session.kept && `${agent} no longer has all of this session. This is a kept copy.`,
    session.kept && session.can.includes("resume") ? "Resuming puts it back." : undefined,
    expiryOf(session, now) && `${agent} will soon delete this session. Pin it to keep a copy.`,
  ];
  return notes.filter((note) => typeof note === "string");
}
