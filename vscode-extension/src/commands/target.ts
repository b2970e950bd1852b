import { answered } from "../failures";
import { idOf, keyOf, type Session, type SessionKey } from "../protocol";
import type { Readers } from "../reader/readers";
import type { Terminals } from "../resume/terminals";
import { SessionPicker } from "../search/picker";
import type { Server } from "../server/server";
import type { Filter, Filters } from "../view/filters";
import { isSession, type SessionsView } from "../view/view";

export interface Parts {
  server: Server;
  view: SessionsView;
  filters: Filters;
  readers: Readers;
  terminals: Terminals;
}

/**
 * The session that a command acts on, as it is now:
 *
 * 1. the one whose row, button or menu was used;
 * 2. else the one in the active reader, unless the user has since turned to another's terminal;
 * 3. else the one that the user picks. VS Code does not say whether a selected row or a terminal
 *    is on screen, so those are only offered first.
 */
export async function targetOf(
  parts: Parts,
  argument: unknown,
  title: string,
  among: Partial<Filter>,
): Promise<Session> {
  const { server, view, filters, readers, terminals } = parts;
  const get = (key: SessionKey) => server.request("session/get", keyOf(key));
  if (isSession(argument)) {
    return get(argument);
  }
  const [read, resumed] = [readers.active, terminals.turnedTo];
  if (read && (!resumed || idOf(resumed) === idOf(read))) {
    return get(read);
  }
  const likely = [resumed, ...readers.visible, view.selected].filter((key) => key !== undefined);
  const found = await Promise.allSettled(likely.map(get));
  const offered = found.flatMap((row) => (row.status === "fulfilled" ? [row.value] : []));
  return answered(
    await new SessionPicker(server, { ...filters.current, ...among }, { title, offered }).ask(),
  ).session;
}
