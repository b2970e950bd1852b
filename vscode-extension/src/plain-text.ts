const ZERO_WIDTH_SPACE = "\u200b";

/**
 * Keeps `$(icon)`, `[link](command:...)` and `![image](https://...)` as text, and looking the same.
 *
 * Notifications, prompts, quick picks, tabs and terminal names with their hovers, and the status bar
 * need it. Tree rows and their string tooltips show text as it is.
 */
export function plainText(text: string): string {
  return text.replace(/([$\]])\(/g, `$1${ZERO_WIDTH_SPACE}(`);
}
