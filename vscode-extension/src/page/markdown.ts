import highlighter from "highlight.js/lib/common";
import MarkdownIt from "markdown-it";

const LONGEST_HIGHLIGHTED = 20_000;

const markdown = new MarkdownIt({
  html: false,
  breaks: true,
  highlight: (code, language) =>
    code.length <= LONGEST_HIGHLIGHTED && highlighter.getLanguage(language)
      ? highlighter.highlight(code, { language, ignoreIllegals: true }).value
      : "",
});
// Windows paths and regular expressions would lose their backslashes.
markdown.disable("escape");

// A link or an image is shown with its address, and leads nowhere.
const { escapeHtml } = markdown.utils;
const { rules } = markdown.renderer;
rules.link_open = (tokens, index) =>
  `<span class="link" title="${escapeHtml(String(tokens[index]?.attrGet("href")))}">`;
rules.link_close = (tokens, index) => {
  const opening = tokens.slice(0, index).findLast(({ type }) => type === "link_open");
  const address = String(opening?.attrGet("href"));
  const isWorthShowing = /^https?:/.test(address) && opening?.markup !== "autolink";
  return `</span>${isWorthShowing ? ` (${escapeHtml(address)})` : ""}`;
};
rules.image = (tokens, index) => {
  const address = escapeHtml(String(tokens[index]?.attrGet("src")));
  return `<span class="link" title="${address}">[image: ${escapeHtml(tokens[index]?.content ?? "")}]</span>`;
};

export function renderMarkdown(text: string): string {
  return markdown.render(text);
}
