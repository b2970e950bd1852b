import { workspace } from "vscode";
import type { Session } from "../protocol";
import { type Filter, groupingOf, isEverywhere } from "./filters";
import { projectName } from "./projects";
import { DAYS, dayOf } from "./time";

export interface Group {
  id: string;
  label: string;
  /** Only a project's group has one. */
  folder?: string;
  sessions: Session[];
}

/** Pinned sessions first. Projects come in the order of their latest session. */
export function groupsOf(sessions: Session[], filter: Filter, now: Date): Group[] {
  const others = sessions.filter(({ pinned }) => !pinned);
  const named = (label: string, members: Session[]) => ({ id: label, label, sessions: members });
  const byDate = () =>
    DAYS.map((day) =>
      named(
        day,
        others.filter(({ updatedAt }) => dayOf(updatedAt, now) === day),
      ),
    );
  const byProject = () =>
    [...new Set(others.map(({ cwd }) => cwd))].map((folder) => ({
      id: `project ${folder}`,
      label: projectName(folder),
      folder,
      sessions: others.filter(({ cwd }) => cwd === folder),
    }));
  return [
    named(
      "Pinned",
      sessions.filter(({ pinned }) => pinned),
    ),
    ...(groupingOf(filter) === "project" ? byProject() : byDate()),
  ].filter((group) => group.sessions.length > 0);
}

/** The name of the session's project, unless that is plainly the one that is open. */
export function projectToShow({ cwd }: Session, filter: Filter): string | undefined {
  const [first, second] = workspace.workspaceFolders ?? [];
  const isOpen = !isEverywhere(filter) && !second && cwd === first?.uri.fsPath;
  return isOpen ? undefined : projectName(cwd);
}
