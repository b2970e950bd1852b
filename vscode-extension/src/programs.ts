import { constants } from "node:fs";
import { access, stat } from "node:fs/promises";
import { delimiter, isAbsolute, join } from "node:path";

export const IS_WINDOWS = process.platform === "win32";

/** `name` is an absolute path, or is looked up on PATH. The result is always absolute. */
export async function findProgram(name: string): Promise<string | undefined> {
  // A relative entry would let whichever folder is current supply the program.
  const folders = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);
  const stems = isAbsolute(name) ? [name] : folders.map((folder) => join(folder, name));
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
