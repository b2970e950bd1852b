import { notify } from "../failures";
import type { Server } from "../server/server";
import { keyOf, type Session } from "../sessions";
import { joined, named } from "../wording";
import { undoAction } from "./undo";

const MARKS = {
  pin: { marks: { pinned: true }, done: "Pinned", state: "pinned" },
  unpin: { marks: { pinned: false }, done: "Unpinned", state: "unpinned" },
  hide: { marks: { hidden: true }, done: "Hid", state: "hidden" },
  unhide: { marks: { hidden: false }, done: "Unhid", state: "listed" },
};

export async function mark(server: Server, sessions: Session[], how: keyof typeof MARKS) {
  const { marks, done, state } = MARKS[how];
  const params = { sessions: sessions.map(keyOf), ...marks };
  const { change, note } = await server.request("session/markAll", params);
  const outcome = change
    ? joined(" ", [`${done} ${named(sessions)}.`, how === "hide" && "Nothing was deleted."])
    : `${named(sessions)} ${sessions.length === 1 ? "is" : "are"} already ${state}.`;
  const level = note ? "warning" : "information";
  notify(level, joined(" ", [outcome, note]), ...undoAction(server, change));
}
