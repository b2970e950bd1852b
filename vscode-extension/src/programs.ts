import { constants } from "node:fs";
import { access, stat } from "node:fs/promises";
import { delimiter, isAbsolute, join } from "node:path";

export const IS_WINDOWS = process.platform === "win32";

/** An empty or relative entry would let whichever folder is current supply a program. */
function safeFolders(): string[] {
  const entries = (process.env.PATH ?? "").split(delimiter);
  return entries.map((entry) => (IS_WINDOWS ? entry.replaceAll('"', "") : entry)).filter(isRooted);
}

/** On Windows, `\bin` counts as absolute, though it is on whichever drive is current. */
function isRooted(path: string): boolean {
  return IS_WINDOWS ? /^([a-z]:[\\/]|[\\/]{2})/i.test(path) : isAbsolute(path);
}

/** For a program that runs in a project. Most agents are scripts, which look `node` up by name. */
export function safeLookup(): Record<string, string> {
  const PATH = safeFolders().join(delimiter);
  return IS_WINDOWS ? { PATH, NoDefaultCurrentDirectoryInExePath: "1" } : { PATH };
}

/** `name` is an absolute path, or is looked up on PATH. The result is always absolute. */
export async function findProgram(name: string): Promise<string | undefined> {
  const stems = isRooted(name) ? [name] : safeFolders().map((folder) => join(folder, name));
  // On Windows, npm puts a shell script with no suffix next to each .cmd file.
  const needsSuffix = IS_WINDOWS && !/\.(exe|cmd|bat)$/i.test(name);
  const suffixes = needsSuffix ? [".exe", ".cmd", ".bat"] : [""];
  for (const path of stems.flatMap((stem) => suffixes.map((suffix) => stem + suffix))) {
    if (await isExecutable(path)) {
      return path;
    }
  }
  return undefined;
}

async function isExecutable(path: string): Promise<boolean> {
  try {
    await access(path, constants.X_OK);
    return (await stat(path)).isFile();
  } catch {
    return false;
  }
}
