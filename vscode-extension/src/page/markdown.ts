/** Turns a message into HTML. No markup in the message gets through. */

import highlighter from "highlight.js/lib/common";
import MarkdownIt from "markdown-it";

const MAX_HIGHLIGHTED = 20_000;
// The opening line, its fence and its language; the code; and the closing line, if there is one.
const FENCED_CODE =
  /^([ \t]*(`{3,}(?![^\n]*`)|~{3,}(?!~))[ \t]*([^\s`]*)[^\n]*\n)([\s\S]*?)(^[ \t]*\2[`~]*[ \t]*(?:\n|$)|$(?![\s\S]))/gm;

const markdown = new MarkdownIt({ html: false, breaks: true, highlight });
// Otherwise Windows paths and regular expressions would lose their backslashes.
markdown.disable("escape");

// Links and images show their address, and cannot be followed or loaded.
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

/** For what the user typed: every character stays, and only fenced code is highlighted. */
export function renderLiteral(typed: string): string {
  const text = typed.replaceAll("\r\n", "\n");
  const fence = (line: string) => `<span class="fence">${escapeHtml(line)}</span>`;
  let html = "";
  let end = 0;
  for (const block of text.matchAll(FENCED_CODE)) {
    const [whole, opening = "", , language = "", code = "", closing = ""] = block;
    html += escapeHtml(text.slice(end, block.index));
    html += `<pre><code>${fence(opening)}${highlight(code, language)}${fence(closing)}</code></pre>`;
    end = block.index + whole.length;
  }
  return html + escapeHtml(text.slice(end));
}

function highlight(code: string, language: string): string {
  return code.length <= MAX_HIGHLIGHTED && highlighter.getLanguage(language)
    ? highlighter.highlight(code, { language, ignoreIllegals: true }).value
    : escapeHtml(code);
}
