/** What passes between the extension and a reader's page. */

import type { Entry, Match, SessionKey } from "../protocol";

/** Where a reader is. VS Code keeps it through a reload. */
export interface Place {
  session: SessionKey;
  query: string;
  /** The entry at the top of the page. */
  top?: number;
  /** The match to step from. With no `top`, the page opens at it. */
  match?: Match;
}

export interface Header {
  label: string;
  folder: string;
  facts: string[];
  updatedAt: string;
  states: string[];
  notes: string[];
  canResume: boolean;
  isPinned: boolean;
}

export type Action = "resume" | "rename" | "pin" | "unpin" | "export";

export interface Questions {
  read: { params: { from: number; count: number }; result: { entries: Entry[]; total: number } };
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
  | { type: "trouble"; message: string }
  | { type: "answer"; id: number; result?: unknown; error?: string };

/** Each names its session, since the reader may have been given another meanwhile. */
export type FromPage =
  | { type: "ready"; saved?: Place }
  | ({ session: SessionKey } & ({ type: "focus" } | { type: "act"; action: Action } | Question));
