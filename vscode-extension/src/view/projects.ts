import type { Session } from "../sessions";

const NO_FOLDER = "No folder";

type Located = Pick<Session, "cwd" | "projectPath">;

/** Every project folder seen so far, by the last part of its path. */
const foldersByName = new Map<string, Set<string>>();

/** A worktree or a subfolder belongs to its repository. */
export function projectFolder({ cwd, projectPath }: Located): string {
  return projectPath ?? cwd;
}

export function learnProjects(sessions: Located[]): void {
  for (const folder of sessions.map(projectFolder)) {
    const name = lastParts(folder, 1);
    foldersByName.set(name, (foldersByName.get(name) ?? new Set<string>()).add(folder));
  }
}

/** The shortest end of the path that no other project shares: `shop`, or `a/api` beside `b/api`. */
export function projectName(session: Located): string {
  const folder = projectFolder(session);
  const others = [...(foldersByName.get(lastParts(folder, 1)) ?? [])].filter(
    (one) => one !== folder,
  );
  for (let count = 1; count <= partsOf(folder).length; count++) {
    const name = lastParts(folder, count);
    if (others.every((other) => lastParts(other, count) !== name)) {
      return name;
    }
  }
  return folder || NO_FOLDER;
}

function lastParts(folder: string, count: number): string {
  return partsOf(folder).slice(-count).join("/");
}

function partsOf(folder: string): string[] {
  return folder.split(/[/\\]/).filter(Boolean);
}
