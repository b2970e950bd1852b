import type { CancellationToken } from "vscode";
import { MOST_ROWS, type Session } from "../protocol";
import type { Server } from "../server/server";
import type { Filter } from "./filters";

export interface Listing {
  sessions: Session[];
  hasMore: boolean;
  indexing: boolean;
}

/** The first `count` sessions that pass the filter, from as many pages as that takes. */
export async function listSessions(
  server: Server,
  { scope, agents, headless, query }: Filter & { query?: string },
  count: number,
  token?: CancellationToken,
): Promise<Listing> {
  // Keyed by id, because a session that changes between two pages can be on both.
  const found = new Map<string, Session>();
  const limit = Math.min(count + 1, MOST_ROWS);
  let cursor: string | undefined;
  let indexing = false;
  do {
    const params = { scope, agents, query, limit, cursor };
    const page = await server.request("session/list", params, token);
    for (const session of page.sessions) {
      if (headless || session.interactive !== false) {
        found.set(session.sessionId, session);
      }
    }
    cursor = page.nextCursor;
    indexing ||= page.indexing;
  } while (cursor && found.size <= count);
  return { sessions: [...found.values()].slice(0, count), hasMore: found.size > count, indexing };
}
