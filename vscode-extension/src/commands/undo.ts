import { type Action, notify, showFailure } from "../failures";
import type { RedoParams, UndoParams, UndoResult } from "../protocol.generated";
import type { Server } from "../server/server";
import { keyOf } from "../sessions";
import { counted, joined, quoted } from "../wording";

/** An Undo button for this change alone. There is none if nothing changed. */
export function undoAction(server: Server, change: string | undefined): Action[] {
  const run = () =>
    undo(server, { change }).catch((error) => showFailure(error, { outcome: "Could not undo." }));
  return change ? [{ title: "Undo", run, isLasting: true }] : [];
}

/** With no params it takes back the last change, whichever program made it. */
export async function undo(server: Server, params: UndoParams = {}): Promise<void> {
  const result = await server.request("session/undo", params);
  const { change } = result;
  const again = change ? [{ title: "Redo", run: () => redo(server, { change }) }] : [];
  await announce(server, "Undid", result, again);
}

export async function redo(server: Server, params: RedoParams = {}): Promise<void> {
  const result = await server.request("session/redo", params);
  await announce(server, "Redid", result, undoAction(server, result.change));
}

async function announce(server: Server, verb: string, result: UndoResult, actions: Action[]) {
  const { restored, sessions, marks, note } = result;
  if (restored === 0) {
    return notify("warning", joined(" ", ["Nothing was changed.", note]));
  }
  const [first] = sessions;
  const row =
    restored === 1 && first
      ? await server.request("session/get", keyOf(first)).catch(() => undefined)
      : undefined;
  const subject = row ? quoted(row.label) : counted(restored, "session");
  let outcome = `${verb} the titles of ${subject}.`;
  if (marks) {
    const state = joined(" and ", [
      marks.pinned !== undefined && (marks.pinned ? "pinned" : "unpinned"),
      marks.hidden !== undefined && (marks.hidden ? "hidden" : "listed"),
    ]);
    outcome = `${subject} ${restored === 1 ? "is" : "are"} ${state} again.`;
  } else if (row) {
    outcome = `${subject} has ${row.title === undefined ? "no title again" : "its title back"}.`;
  }
  notify("information", joined(" ", [outcome, note]), ...actions);
}
