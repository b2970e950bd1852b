const LONGEST_NAME = 60;

/** How a message names a session or a title. */
export function quoted(name: string): string {
  const characters = [...name];
  return characters.length > LONGEST_NAME
    ? `“${characters.slice(0, LONGEST_NAME - 1).join("")}…”`
    : `“${name}”`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function joined(separator: string, parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(separator);
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
