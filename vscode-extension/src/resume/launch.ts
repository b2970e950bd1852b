/** Builds the command that a terminal runs. */

import { win32 } from "node:path";

export interface Launch {
  shellPath: string;
  /** On Windows a string is used as the command line, with no further quoting. */
  shellArgs: string[] | string;
}

// A terminal closes when its process ends, which would hide a failed agent's message. The agent's
// command line is passed as arguments, so the shell parses none of it.
const STAY_ON_FAILURE = `trap : INT
until "$@"; do
  printf '\\nThe agent ended with code %s. Enter starts it again, and Ctrl+D closes this.\\n' $?
  read -r _ || exit 0
done`;

/** Keeps the terminal open if the agent fails. Undefined if cmd.exe cannot quote an argument. */
export function stayingOpen(argv: string[], isWindows: boolean): Launch | undefined {
  if (!isWindows) {
    return { shellPath: "/bin/sh", shellArgs: ["-c", STAY_ON_FAILURE, "sh", ...argv] };
  }
  if (argv.some((word) => /["%\r\n]|\\$/.test(word))) {
    return undefined;
  }
  return {
    shellPath: win32.join(process.env.SystemRoot ?? "C:\\Windows", "System32", "cmd.exe"),
    shellArgs: `/d /v:off /s /c "${argv.map((word) => `"${word}"`).join(" ")} || pause"`,
  };
}

/** Windows runs these with cmd.exe, which would interpret the arguments. */
export function isBatchFile(program: string): boolean {
  return /\.(cmd|bat)$/i.test(program);
}

/** The script or program that a `.cmd` file made by npm, pnpm or Yarn passes its arguments to. */
export function shimTarget(path: string, text: string): string | undefined {
  const target = text.match(/"%(?:~dp0|dp0%)\\([^"%]+)"\s+%\*/)?.[1];
  return target && !isBatchFile(target) ? win32.join(win32.dirname(path), target) : undefined;
}

/**
 * VS Code expands its variables in a terminal's arguments, and has no escape for them. One in a
 * session's text could send the value of an environment variable to the agent's model.
 */
export function withoutVariables(text: string): string {
  return text.replaceAll("${", "$\\{");
}
