import { answered } from "../failures";
import type { Readers } from "../reader/readers";
import type { Terminals } from "../resume/terminals";
import { SessionPicker } from "../search/picker";
import type { Server } from "../server/server";
import { idOf, isSession, keyOf, type Session, type SessionKey } from "../sessions";
import type { FirstRun } from "../titles/first-run";
import type { Filters } from "../view/filters";
import type { SessionsView } from "../view/view";

export interface Services {
  server: Server;
  view: SessionsView;
  filters: Filters;
  readers: Readers;
  terminals: Terminals;
  firstRun: FirstRun;
}

export interface Wanted {
  /** Heads the question of which session. */
  title: string;
  /** The marks that a session must have for the command to change it. */
  among?: { pinned?: boolean; hidden?: boolean };
  takesMany?: boolean;
}

/**
 * The sessions that a command acts on. VS Code passes the clicked row and the selected rows.
 *
 * 1. The selected rows, if there are several and the clicked one is among them.
 * 2. The session whose row or button was clicked.
 * 3. The one in the active reader, unless the user has since gone to another session's terminal.
 * 4. What the user picks. VS Code does not say whether a selected row or a terminal is on screen,
 *    so those are only offered first.
 */
export async function targetsOf(
  services: Services,
  [clicked, selected]: unknown[],
  { title, among = {}, takesMany }: Wanted,
): Promise<[Session, ...Session[]]> {
  const { server, view, filters, readers, terminals } = services;
  const get = (key: SessionKey) => server.request("session/get", keyOf(key));
  const fits = ({ pinned = false, hidden = false }: Session) =>
    pinned === (among.pinned ?? pinned) && hidden === (among.hidden ?? hidden);
  const [first, ...others] = takesMany && Array.isArray(selected) ? selected.filter(isSession) : [];
  if (first && (others.length > 0 || !isSession(clicked))) {
    return [first, ...others];
  }
  if (isSession(clicked)) {
    return [await get(clicked)];
  }
  const selection = takesMany ? view.selection.filter(fits) : [];
  const [read, resumed] = [readers.active, terminals.active];
  if (read && selection.length < 2 && (!resumed || idOf(resumed) === idOf(read))) {
    const session = await get(read);
    if (fits(session)) {
      return [session];
    }
  }
  const likely = [resumed, ...readers.visible, view.selection[0]].filter(
    (key) => key !== undefined,
  );
  const found = await Promise.allSettled(likely.map(get));
  const offered = found.flatMap((row) => (row.status === "fulfilled" ? [row.value] : []));
  const filter = { ...filters.current, hidden: among.hidden ?? filters.current.hidden };
  const options = {
    title,
    offered: offered.filter(fits),
    selection,
    only: { pinned: among.pinned },
  };
  return answered(await new SessionPicker(server, filter, options).ask()).sessions;
}
