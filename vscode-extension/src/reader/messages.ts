/** What passes between the extension and a reader's page. */

import type { Stop } from "../page/occurrences";
import type { DialogMessage, Match } from "../protocol.generated";
import type { SessionKey } from "../sessions";

export interface Position {
  /** The entry at the top of the screen. */
  entry: number;
  /** How much of that entry's height is above the screen. */
  fraction: number;
  /** The entries that the user unfolded, which changes their height. */
  unfolded: number[];
}

/** Where a reader is. VS Code keeps it through a reload. */
export interface Place {
  session: SessionKey;
  query: string;
  position?: Position;
  /** The current match. With no `position`, the page opens at it. */
  stop?: Stop;
}

export interface Header {
  label: string;
  folder: string;
  facts: string[];
  updatedAt: string;
  states: string[];
  notes: string[];
  /** Which of resume, continue and fork work. */
  can: string[];
  isPinned: boolean;
}

export const ACTIONS = ["resume", "continue", "fork", "rename", "pin", "unpin", "export"] as const;
export type Action = (typeof ACTIONS)[number];

export interface Questions {
  read: {
    params: { from: number; count: number };
    result: { entries: DialogMessage[]; total: number };
  };
  matches: { params: { query: string }; result: Match[] };
}

export type Question = {
  [Name in keyof Questions]: { type: Name; id: number } & Questions[Name]["params"];
}[keyof Questions];

export type ToPage =
  | { type: "open"; place: Place }
  | { type: "header"; header: Header }
  /** The entries may have changed. */
  | { type: "changed" }
  | { type: "error"; message: string }
  | { type: "answer"; id: number; result?: unknown; error?: string };

/** Each names its session, since the reader may have been given another meanwhile. */
export type FromPage =
  | { type: "ready"; saved?: Place }
  | ({ session: SessionKey } & ({ type: "focus" } | { type: "act"; action: Action } | Question));
