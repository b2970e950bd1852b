/** The server's methods and their JSON. */

export const PROTOCOL_VERSION = 1;
export const LONGEST_QUERY = 1000;
export const LONGEST_TITLE = 200;
export const MOST_ROWS = 1000;

export type TitleSource = "auto" | "manual";
export type Scope = "workspace" | "all";

export interface Session {
  sessionId: string;
  agent: string;
  cwd: string;
  path: string;
  /** The title, or a guess from the first request. */
  label: string;
  title?: string;
  titleSource?: TitleSource;
  firstPrompt?: string;
  gitBranch?: string;
  createdAt: string;
  updatedAt: string;
  /** The title is not in the agent's own store. */
  held: boolean;
  running?: boolean;
  interactive?: boolean;
  resume?: string[];
  snippet?: string;
}

export type Part =
  { text: string; thought?: boolean } | { functionCall: unknown } | { functionResponse: unknown };

export type Message = { role: "user" | "assistant" | "model" | "tool"; id?: string | number } & (
  | { text: string }
  | { parts: Part[] }
);

export interface TurnParams {
  sessionId: string;
  messages: Message[];
  cwd?: string;
  interactive?: boolean;
}

export interface TurnResult {
  sessionId: string;
  /** `started`, or the reason why no title is being made. */
  titling: string;
}

export type RenameParams = { sessionId: string } & (
  | { title: string }
  | { auto: true }
  | { args: string }
);

export interface RenameResult {
  sessionId: string;
  title: string;
  titleSource: TitleSource;
  held: boolean;
}

export interface Selection {
  scope?: Scope;
  agents?: string[];
}

export interface ListParams extends Selection {
  query?: string;
  limit?: number;
  cursor?: string;
}

export interface ListResult {
  sessions: Session[];
  total: number;
  nextCursor?: string;
  /** More rows or matches may follow. */
  indexing: boolean;
}

export interface DialogMessage {
  role: "user" | "assistant";
  text: string;
}

export interface FastModel {
  fastModel: string;
  /** Absent for the built-in titler. */
  host?: string;
}

export interface TitleChange {
  sessionId: string;
  agent: string;
  title?: string;
  titleSource?: TitleSource;
  held: boolean;
}

export interface Requests {
  "session/turn": { params: TurnParams; result: TurnResult };
  "session/rename": { params: RenameParams; result: RenameResult };
  "session/list": { params: ListParams; result: ListResult };
  "session/read": {
    params: { sessionId: string; limit?: number; cursor?: string };
    result: { messages: DialogMessage[]; nextCursor?: string };
  };
  "session/fastModel": { params: Record<string, never>; result: FastModel };
  "workspace/executeCommand": {
    params: {
      command: "title-lsp.titleAll";
      arguments: [Selection & { dryRun?: boolean }];
      workDoneToken?: string;
    };
    result: { untitled: number; titled: number; failed: number };
  };
}
