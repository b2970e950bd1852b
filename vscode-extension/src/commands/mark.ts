import { window } from "vscode";
import { commandRemedy, notify } from "../failures";
import { plainText } from "../plain-text";
import { keyOf, type Session } from "../protocol";
import type { Server } from "../server/server";
import { quoted } from "../wording";

const STATUS_MILLISECONDS = 8000;

export async function setPinned(server: Server, session: Session, pinned: boolean): Promise<void> {
  await server.request("session/mark", { ...keyOf(session), pinned });
  const outcome = `${pinned ? "Pinned" : "Unpinned"} ${quoted(session.label)}`;
  window.setStatusBarMessage(plainText(outcome), STATUS_MILLISECONDS);
}

export async function setHidden(server: Server, session: Session, hidden: boolean): Promise<void> {
  await server.request("session/mark", { ...keyOf(session), hidden });
  const name = quoted(session.label);
  notify(
    "information",
    hidden ? `Hid ${name}. Nothing was deleted.` : `${name} is listed again.`,
    commandRemedy("Undo", hidden ? "titleLsp.unhide" : "titleLsp.hide", keyOf(session)),
  );
}
