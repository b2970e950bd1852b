/** What the search list says about a result, apart from its sessions. */

import type { ListResult, Match } from "../protocol.generated";
import type { Session } from "../sessions";
import { capitalised, counted, joined } from "../wording";

const LEAD_IN = 24;

export type Step = "widen" | "showHidden" | "unfilter" | "more" | "reword" | "cancelReword";

export interface Notice {
  label: string;
  icon: string;
  description?: string;
  detail?: string;
  /** What choosing the row does. */
  step?: Step;
}

export type Rewording =
  { state: "asking" } | { state: "done"; found: ListResult } | { state: "failed"; message: string };

/** The rows above the sessions, and those below. `narrowing` describes the view's filter. */
export function noticesOf(
  found: ListResult,
  rewording: Rewording | undefined,
  narrowing: string,
): { above: Notice[]; below: Notice[] } {
  const above: Notice[] = [];
  const below: Notice[] = [];
  for (const label of [found.hint, found.note]) {
    if (label) {
      above.push({ label, icon: "info" });
    }
  }
  if (found.sessions.length === 0) {
    above.push(...emptyNotices(found, narrowing));
  }
  if (rewording?.state === "asking") {
    const label = "Asking the model for other words…";
    above.push({ label, description: "Cancel", icon: "loading~spin", step: "cancelReword" });
  } else if (rewording?.state === "failed") {
    const label = "Could not search in other words";
    above.push({ label, detail: rewording.message, icon: "warning", step: "reword" });
  } else if (found.queries?.length) {
    const description = found.rewordedBy && `from ${found.rewordedBy}`;
    const detail = found.queries.join(" · ");
    above.push({ label: "Also searched", description, detail, icon: "sparkle" });
  } else if (found.suggestReword && !rewording) {
    const description = "sends only these words to the fast model";
    above.push({ label: "Search in other words", description, icon: "sparkle", step: "reword" });
  }
  // A further page of a reworded search would ask the model again.
  if (found.nextCursor && rewording?.state !== "done") {
    const description = `${found.sessions.length} of ${found.total}`;
    below.push({ label: "Show more", description, icon: "ellipsis", step: "more" });
  }
  return { above, below };
}

function emptyNotices({ elsewhere, hidden, indexing }: ListResult, narrowing: string): Notice[] {
  const notices: Notice[] = [];
  if (elsewhere) {
    const label = `None here. Show ${counted(elsewhere, "session")} in other projects`;
    notices.push({ label, icon: "globe", step: "widen" });
  }
  if (hidden) {
    const label = `Show ${counted(hidden, "hidden session")} with a match`;
    notices.push({ label, icon: "eye-closed", step: "showHidden" });
  }
  if (notices.length === 0) {
    notices.push({ label: indexing ? "Still indexing…" : "No matching sessions", icon: "blank" });
  }
  if (narrowing) {
    const label = "Search without the filter";
    notices.push({ label, description: narrowing, icon: "filter", step: "unfilter" });
  }
  return notices;
}

/** A match in the dialog if there is one, since the row shows the title anyway. */
export function bestMatch({ matches }: Session): Match | undefined {
  return matches?.find(({ entry }) => entry !== undefined) ?? matches?.[0];
}

export function matchedWords({ text, ranges }: Match): string {
  return [...new Set(ranges.map(([start, end]) => text.slice(start, end)))].join(" ");
}

/** A quick pick highlights only what was typed, so the matched words get «marks», near the start. */
export function markedLine({ role, text, ranges }: Match): string {
  const first = ranges[0]?.[0] ?? 0;
  let place = 0;
  if (first > LEAD_IN) {
    const space = text.indexOf(" ", first - LEAD_IN);
    place = space >= 0 && space < first ? space + 1 : first;
  }
  let line = place > 0 ? "…" : "";
  for (const [start = 0, end = 0] of ranges) {
    line += `${text.slice(place, start)}«${text.slice(start, end)}»`;
    place = end;
  }
  const source = { user: "You", assistant: "" }[role as string] ?? capitalised(role);
  return joined(": ", [source, line + text.slice(place)]);
}
