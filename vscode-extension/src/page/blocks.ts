/** Draws entries: each message is a block, and so is each run of steps. */

import type { DialogMessage as Entry } from "../protocol.generated";
import { counted, joined } from "../wording";
import { renderLiteral, renderMarkdown } from "./markdown";

const MAX_FIRST_SHOWN = 20_000;
const STEP_ROLES = ["command", "file", "commit", "error"];

export function isStep({ role }: Entry): boolean {
  return role !== "user" && role !== "assistant";
}

export function splitIntoBlocks(entries: Entry[]): [Entry, ...Entry[]][] {
  const blocks: [Entry, ...Entry[]][] = [];
  for (const entry of entries) {
    const last = blocks.at(-1);
    if (last && isStep(last[0]) && isStep(entry)) {
      last.push(entry);
    } else {
      blocks.push([entry]);
    }
  }
  return blocks;
}

/** A long paste is cut short unless `isWhole`, since drawing it can take seconds. */
export function drawMessage({ entry, role, text, time }: Entry, isWhole: boolean): HTMLElement {
  const body = element("div", "text");
  body.dir = "auto";
  const isCut = !isWhole && text.length > MAX_FIRST_SHOWN;
  const render = role === "user" ? renderLiteral : renderMarkdown;
  body.innerHTML = render(isCut ? text.slice(0, MAX_FIRST_SHOWN) : text);
  const speaker = element("div", "speaker", role === "user" ? "You" : "Assistant");
  speaker.append(element("time", "", time ? formatTime(time) : ""));
  const article = element("article", role, speaker, body);
  if (isCut) {
    article.append(element("button", "whole", "Show the whole message"));
  }
  article.dataset.entry = String(entry);
  return article;
}

export function drawSteps(steps: Entry[]): HTMLDetailsElement {
  const counts = STEP_ROLES.map((role) => {
    const { length } = steps.filter((step) => step.role === role);
    return length > 0 && counted(length, role);
  });
  const lines = steps.map(({ entry, role, text }) => {
    const line = element(
      "div",
      `step ${role}`,
      element("span", "kind", role),
      element("code", "text", text),
    );
    line.dataset.entry = String(entry);
    return line;
  });
  const summary = element("summary", "", joined(", ", counts) || counted(steps.length, "step"));
  return element("details", "", summary, ...lines);
}

const TIME_FORMAT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function formatTime(timestamp: string): string {
  const time = Date.parse(timestamp);
  return Number.isNaN(time) ? "" : TIME_FORMAT.format(time);
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}
