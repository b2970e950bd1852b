/** Words the question before a title-all run, from the dry runs. */

import type { TitleAllParams, TitleAllResult } from "../protocol.generated";
import { counted, joined } from "../wording";

export type Estimate = Pick<TitleAllResult, "untitled" | "calls" | "inputTokens" | "note">;

/** Each takes the sessions of the one before it, and more. */
export const EXTENTS = {
  untitled: {},
  stale: { stale: true },
  redo: { stale: true, redo: true },
} satisfies Record<string, TitleAllParams>;
export type Extent = keyof typeof EXTENTS;

export interface Plan {
  question: string;
  detail: string;
  choices: { button: string; extent: Extent; count: number }[];
}

interface Setting {
  /** Such as `in this workspace`. */
  place: string;
  titler: string;
  sends: string;
}

/** Undefined if there is nothing to do. An extent that adds no session is not offered. */
export function planOf(
  estimates: Partial<Record<Extent, Estimate>>,
  { place, titler, sends }: Setting,
): Plan | undefined {
  const untitled = estimates.untitled?.untitled ?? 0;
  const options = (Object.keys(EXTENTS) as Extent[])
    .flatMap((extent) => (estimates[extent] ? [{ extent, ...estimates[extent] }] : []))
    .filter((option, index, all) => option.untitled > (all[index - 1]?.untitled ?? 0))
    .map((option) => ({ ...option, button: buttonOf(option.extent, option.untitled, untitled) }));
  const [first] = options;
  if (!first) {
    return undefined;
  }
  const what = first.extent === "untitled" ? `Title ${counted(untitled, "session")}` : first.button;
  const costs = options.map((option) => {
    const cost = costOf(option);
    return cost && `${options.length > 1 ? option.button : "Cost"}: ${cost}.`;
  });
  // The smallest and the largest run between them say all that the server has to say.
  const notes = new Set([first.note, options.at(-1)?.note]);
  return {
    question: `${what} ${place} with ${titler}?`,
    detail: joined("\n\n", [
      joined("\n", costs),
      `${sends} Typed names stay, and you can undo the run.`,
      joined(" ", [...notes]),
    ]),
    choices: options.map(({ button, extent, untitled: count }) => ({ button, extent, count })),
  };
}

function buttonOf(extent: Extent, count: number, untitled: number): string {
  if (extent === "untitled") {
    return "Title sessions";
  }
  const titles = counted(count - untitled, extent === "stale" ? "stale title" : "auto title");
  if (extent === "stale") {
    return `${untitled > 0 ? "Also renew" : "Renew"} ${titles}`;
  }
  return `${untitled > 0 ? "Also redo" : "Redo"} ${titles}`;
}

function costOf({ calls, inputTokens }: Estimate): string | undefined {
  if (!calls) {
    return undefined;
  }
  const tokens = Number((inputTokens ?? 0).toPrecision(2));
  return joined(", ", [counted(calls, "call"), tokens > 0 && `about ${counted(tokens, "token")}`]);
}
