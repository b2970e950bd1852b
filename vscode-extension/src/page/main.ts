/** The reader's page: its header and keys. */

import type { Action, Header } from "../reader/messages";
import { joined } from "../wording";
import { formatTime } from "./blocks";
import { host, listen } from "./host";
import { Reading } from "./reading";

const part = <Kind extends HTMLElement>(selector: string) =>
  document.querySelector(selector) as Kind;
const scroller = part("main");
const query = part<HTMLInputElement>("#query");
const notes = part("#notes");

let reading: Reading | undefined;
let isPinned = false;

function showHeader(header: Header): void {
  isPinned = header.isPinned;
  part("#label").textContent = header.label;
  part("#facts").textContent = joined(" · ", [
    ...header.facts,
    formatTime(header.updatedAt),
    ...header.states,
  ]);
  part("#facts").title = header.folder;
  for (const action of ["resume", "continue", "fork"]) {
    part(`#${action}`).hidden = !header.can.includes(action);
  }
  part("#pin").textContent = isPinned ? "Unpin" : "Pin";
  showNotes(header.notes.join(" "), false);
}

function showNotes(text: string, isError: boolean): void {
  // Setting the same text would make a screen reader repeat it.
  if (notes.textContent !== text) {
    notes.textContent = text;
  }
  notes.classList.toggle("error", isError);
  for (const button of document.querySelectorAll<HTMLButtonElement>("#actions button")) {
    button.disabled = isError;
  }
}

function act(action: Action): void {
  if (reading) {
    host.postMessage({ type: "act", action, session: reading.place.session });
  }
}

const buttons: Record<string, () => unknown> = {
  resume: () => act("resume"),
  continue: () => act("continue"),
  fork: () => act("fork"),
  rename: () => act("rename"),
  pin: () => act(isPinned ? "unpin" : "pin"),
  export: () => act("export"),
  previous: () => reading?.step(-1),
  next: () => reading?.step(1),
  start: () => reading?.transcript.goToStart(),
  end: () => reading?.transcript.goToEnd(),
};

/** The browser's own find, Home and End would reach only the entries that are drawn. */
function commandOf({ key, target, shiftKey, ctrlKey, metaKey }: KeyboardEvent) {
  if (key === "f" && (ctrlKey || metaKey) && !shiftKey) {
    return () => query.select();
  }
  if (key === "F3" || (key === "Enter" && target === query)) {
    return shiftKey ? buttons.previous : buttons.next;
  }
  if (target === query) {
    return key === "Escape" ? () => scroller.focus() : undefined;
  }
  return { Home: buttons.start, End: buttons.end, F2: buttons.rename }[key];
}

for (const [id, command] of Object.entries(buttons)) {
  part(`#${id}`).addEventListener("click", (event) => {
    // The second click of a double click would undo a pin, or close the prompt that the first opened.
    if (event.detail < 2 || !part("#actions").contains(event.target as Node)) {
      command();
    }
  });
}
document.addEventListener("keydown", (event) => {
  const command = event.isComposing ? undefined : commandOf(event);
  if (command) {
    event.preventDefault();
    command();
  }
});
query.addEventListener("input", () => reading?.find(query.value));
scroller.addEventListener("scroll", () => reading?.onScroll());
scroller.addEventListener("toggle", () => reading?.save(), { capture: true });
new ResizeObserver(() => reading?.onResize()).observe(scroller);
window.addEventListener("focus", () => {
  if (document.activeElement === document.body) {
    scroller.focus();
  }
  if (reading) {
    host.postMessage({ type: "focus", session: reading.place.session });
  }
});

listen((message) => {
  if (message.type === "open") {
    query.value = message.place.query;
    reading = new Reading(message.place, {
      scroller,
      count: part("#count"),
      onFailure: (error) => showNotes(error.message, true),
    });
  } else if (message.type === "header") {
    showHeader(message.header);
  } else if (message.type === "changed") {
    void reading?.onChange();
  } else {
    showNotes(message.message, true);
  }
});
