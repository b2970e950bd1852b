const MAX_NAME = 60;
const ZERO_WIDTH_SPACE = "\u200b";

/**
 * Stops VS Code from rendering `$(icon)`, `[link](command:...)` and `![image](https://...)`.
 *
 * Notifications, prompts, quick picks, tabs and terminal names need it. Tree rows and their string
 * tooltips show text as it is.
 */
export function plainText(text: string): string {
  return text.replace(/([$\]])\(/g, `$1${ZERO_WIDTH_SPACE}(`);
}

/** How a message names a session or a title. */
export function quoted(name: string): string {
  const characters = [...name];
  return characters.length > MAX_NAME
    ? `“${characters.slice(0, MAX_NAME - 1).join("")}…”`
    : `“${name}”`;
}

/** One session by its label, or several by their number. */
export function named(sessions: { label: string }[]): string {
  const [first] = sessions;
  return first && sessions.length === 1 ? quoted(first.label) : counted(sessions.length, "session");
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function joined(separator: string, parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(separator);
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
