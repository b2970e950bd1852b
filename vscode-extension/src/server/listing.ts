import { type ListParams, type ListResult, MAX_ROWS } from "../protocol.generated";
import { idOf, type Session } from "../sessions";
import type { Server } from "./server";

/** The first `count` rows, from as many pages as that takes. With a `query`, the best first. */
export async function listSessions(
  server: Server,
  { query, ...selection }: ListParams,
  count: number,
): Promise<ListResult> {
  // Keyed, because a session that changes between two pages can be on both.
  const found = new Map<string, Session>();
  let page: ListResult | undefined;
  do {
    const limit = Math.min(count - found.size, MAX_ROWS);
    const params: ListParams = { ...selection, pinnedFirst: true, limit, cursor: page?.nextCursor };
    page = await (query
      ? server.request("session/search", { ...params, query, filterWords: true })
      : server.request("session/list", params));
    for (const session of page.sessions) {
      found.set(idOf(session), session);
    }
  } while (page.nextCursor && found.size < count);
  return { ...page, sessions: [...found.values()] };
}
