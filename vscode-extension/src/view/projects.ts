const NO_FOLDER = "No folder";

/** Every folder that a row has had, by its last part. */
const namesakes = new Map<string, Set<string>>();

export function learnProjects(sessions: { cwd: string }[]): void {
  for (const { cwd } of sessions) {
    const name = lastParts(cwd, 1);
    namesakes.set(name, (namesakes.get(name) ?? new Set<string>()).add(cwd));
  }
}

/** The shortest end of the path that no other folder shares: `shop`, or `a/api` beside `b/api`. */
export function projectName(cwd: string): string {
  const others = [...(namesakes.get(lastParts(cwd, 1)) ?? [])].filter((other) => other !== cwd);
  for (let count = 1; count <= partsOf(cwd).length; count++) {
    const name = lastParts(cwd, count);
    if (others.every((other) => lastParts(other, count) !== name)) {
      return name;
    }
  }
  return cwd || NO_FOLDER;
}

function lastParts(cwd: string, count: number): string {
  return partsOf(cwd).slice(-count).join("/");
}

function partsOf(cwd: string): string[] {
  return cwd.split(/[/\\]/).filter(Boolean);
}
