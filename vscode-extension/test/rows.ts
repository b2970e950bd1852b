import type { Session } from "../src/sessions";

export const NOW = new Date(2026, 2, 4, 12);

export function row(fields: Partial<Session> = {}): Session {
  const time = new Date(2026, 2, 4, 10).toISOString();
  return {
    sessionId: "s1",
    agent: "codex",
    cwd: "/src/shop",
    project: "shop",
    path: "/sessions/s1.jsonl",
    label: "Fix coupons",
    createdAt: time,
    updatedAt: time,
    turns: 12,
    held: false,
    can: ["resume"],
    ...fields,
  };
}
