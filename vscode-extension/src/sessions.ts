import type { SessionName, SessionRow } from "./protocol.generated";

export type Session = SessionRow;
/** Two agents may use the same id, so a session is named by both. */
export type SessionKey = SessionName;
export type Ability = Session["can"][number];

export function keyOf({ sessionId, agent }: SessionKey): SessionKey {
  return { sessionId, agent };
}

export function idOf({ sessionId, agent }: SessionKey): string {
  return `${agent} ${sessionId}`;
}

export function isSession(value: unknown): value is Session {
  return typeof value === "object" && value !== null && "sessionId" in value;
}
