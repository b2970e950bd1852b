/** The server's methods and their JSON. */

export const PROTOCOL_VERSION = 1;
export const LONGEST_QUERY = 1000;
export const LONGEST_TITLE = 200;
export const MOST_ROWS = 1000;

export type TitleSource = "auto" | "manual";
export type Scope = "workspace" | "all";

/** One id may exist in two agents. */
export interface SessionKey {
  sessionId: string;
  agent: string;
}

export interface Session extends SessionKey {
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
  heldReason?: string;
  running?: boolean;
  interactive?: boolean;
  resume?: string[];
  pinned?: boolean;
  hidden?: boolean;
  /** The agent deleted the session, and only title-lsp's copy is left. */
  kept?: boolean;
  archived?: boolean;
  /** When the agent will delete the session. */
  expiresAt?: string;
  snippet?: string;
  matches?: Match[];
}

export type Role = "user" | "assistant" | "command" | "file" | "error";

export interface Match {
  /** Absent for a match in the title, folder or branch. */
  entry?: number;
  role: Role | "title" | "folder" | "branch";
  text: string;
  ranges: [start: number, end: number][];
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

export type RenameParams = { sessionId: string; agent?: string } & (
  | { title: string }
  | { auto: true }
  | { args: string }
  | { clear: true }
);

export interface PastTitle {
  title?: string;
  titleSource?: TitleSource;
  at?: string;
}

export interface RenameResult {
  sessionId: string;
  title: string;
  titleSource: TitleSource;
  held: boolean;
  heldReason?: string;
  previous?: PastTitle;
}

export interface UndoResult {
  restored: number;
  note?: string;
  sessions?: SessionKey[];
}

export interface Selection {
  scope?: Scope;
  agents?: string[];
  folder?: string;
  branch?: string;
  since?: string;
  until?: string;
  /** False leaves headless runs out. */
  headless?: boolean;
  /** True takes the hidden sessions instead. */
  hidden?: boolean;
  pinned?: boolean;
}

export interface ListParams extends Selection {
  query?: string;
  pinnedFirst?: boolean;
  limit?: number;
  cursor?: string;
}

export interface ListResult {
  sessions: Session[];
  total: number;
  nextCursor?: string;
  /** More rows or matches may follow. */
  indexing: boolean;
  /** For a search of the workspace that finds nothing: the hits in other projects. */
  elsewhere?: number;
}

/** A message or a step. A session's entries are numbered from 0, with no gap. */
export interface Entry {
  entry: number;
  role: Role;
  text: string;
  time?: string;
}

export interface FastModel {
  fastModel: string;
  /** Absent for the built-in titler. */
  host?: string;
}

export interface ModelSettings {
  fastModel: string;
  baseUrl?: string;
  apiKey?: string;
  apiKeyEnv?: string;
}

export interface Trial extends FastModel {
  title: string;
  seconds: number;
  sends: string;
}

export interface Provider {
  /** A value of `fastModel`. With `needsModel`, `:MODEL` must follow. */
  name: string;
  displayName: string;
  kind: "agent" | "editor" | "local" | "hosted" | "builtin";
  sends: string;
  needsModel: boolean;
  needsBaseUrl: boolean;
  baseUrl?: string;
  keyVariable?: string;
  installed?: boolean;
}

export interface Description {
  agents: { name: string; displayName: string }[];
  providers: Provider[];
  model?: FastModel;
  /** What the model in force is sent, and where. */
  sends: string;
  lastFailure?: { message: string; at: string };
}

export interface CompleteParams {
  model?: string;
  messages: { role: "system" | "user" | "assistant"; content: string }[];
}

export interface TitleChange extends SessionKey {
  title?: string;
  titleSource?: TitleSource;
  held: boolean;
}

export type TitleAllParams = Selection & { redo?: boolean; dryRun?: boolean };

export interface TitleAllResult {
  untitled: number;
  titled: number;
  failed: number;
  failures?: (SessionKey & { label: string; message: string })[];
}

export type ExportFormat = "markdown" | "html" | "json";

type NoParams = Record<string, never>;
type Search = { query: string; filterWords: true };

export interface Requests {
  "session/turn": { params: TurnParams; result: TurnResult };
  "session/rename": { params: RenameParams; result: RenameResult };
  "session/history": { params: SessionKey; result: { titles: PastTitle[] } };
  "session/undo": { params: SessionKey | { run?: true }; result: UndoResult };
  "session/mark": { params: SessionKey & { pinned?: boolean; hidden?: boolean }; result: Session };
  "session/get": { params: SessionKey; result: Session };
  "session/list": { params: ListParams; result: ListResult };
  "session/search": { params: ListParams & Search; result: ListResult };
  "session/matches": { params: SessionKey & Search; result: { matches: Match[] } };
  "session/read": {
    params: SessionKey & { steps: true; from: number; limit: number };
    result: { messages: Entry[]; total: number };
  };
  "session/export": { params: SessionKey & { format: ExportFormat }; result: { text: string } };
  "session/resume": {
    params: SessionKey & { cwd?: string };
    result: {
      argv: [string, ...string[]];
      cwd: string;
      env?: Record<string, string>;
      note?: string;
    };
  };
  "session/describe": { params: NoParams; result: Description };
  "session/fastModel": { params: NoParams; result: FastModel };
  "session/tryModel": { params: ModelSettings; result: Trial };
  "workspace/executeCommand": {
    params: { command: "title-lsp.titleAll"; arguments: [TitleAllParams]; workDoneToken?: string };
    result: TitleAllResult;
  };
}

export function keyOf({ sessionId, agent }: SessionKey): SessionKey {
  return { sessionId, agent };
}

export function idOf({ sessionId, agent }: SessionKey): string {
  return `${agent} ${sessionId}`;
}
