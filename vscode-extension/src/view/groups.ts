import type { Session } from "../sessions";
import { projectFolder, projectName } from "./projects";
import { DAYS, dayOf } from "./time";

export type Grouping = "date" | "project";

export interface Group {
  id: string;
  label: string;
  /** Only a project's group has one. */
  folder?: string;
  sessions: Session[];
}

/** Pinned sessions first. Projects come in the order of their latest session. */
export function groupsOf(sessions: Session[], grouping: Grouping, now: Date): Group[] {
  const named = (label: string): Group => ({ id: label, label, sessions: [] });
  const groups = new Map(["Pinned", ...DAYS].map((label) => [label, named(label)]));
  for (const session of sessions) {
    const folder = projectFolder(session);
    const place = grouping === "date" ? dayOf(session.updatedAt, now) : `project ${folder}`;
    const id = session.pinned ? "Pinned" : place;
    const group = groups.get(id) ?? { id, label: projectName(session), folder, sessions: [] };
    group.sessions.push(session);
    groups.set(id, group);
  }
  return [...groups.values()].filter((group) => group.sessions.length > 0);
}
