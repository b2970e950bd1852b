import { ProgressLocation, ThemeIcon, window } from "vscode";
import { answered, confirm, notify, showFailure } from "../failures";
import { plainText } from "../plain-text";
import {
  keyOf,
  LONGEST_TITLE,
  type RenameResult,
  type Session,
  type SessionKey,
  type UndoResult,
} from "../protocol";
import type { Server } from "../server/server";
import { explainHeld, hasTypedName, lookOf } from "../view/rows";
import { ageOf } from "../view/time";
import { counted, joined, quoted } from "../wording";

export async function renameAuto(server: Server, session: Session): Promise<void> {
  const name = quoted(session.label);
  if (hasTypedName(session)) {
    await server.request("session/fastModel", {}); // Without one, there is nothing to ask about.
    await confirm(
      `Replace the typed name ${name} with an auto title?`,
      "You can undo it.",
      "Replace",
    );
  }
  const title = plainText(`Making a title for ${name}…`);
  const result = await window.withProgress(
    { title, location: ProgressLocation.Notification, cancellable: true },
    (_, token) => server.request("session/rename", { ...keyOf(session), auto: true }, token),
  );
  announce(server, session, result);
}

export async function rename(server: Server, session: Session): Promise<void> {
  const typed = await window.showInputBox({
    title: `Rename ${quoted(session.label)}`,
    prompt: "A name that you type is never replaced unasked.",
    value: session.label,
    validateInput: checkTitle,
  });
  await setTitle(server, session, answered(typed));
}

export function clearTitle(server: Server, session: Session): Promise<void> {
  return setTitle(server, session, undefined);
}

export async function showHistory(server: Server, session: Session): Promise<void> {
  const { titles } = await server.request("session/history", keyOf(session));
  const items = titles.map((past, index) => ({
    past,
    label: plainText(past.title ?? "No title"),
    iconPath: new ThemeIcon(lookOf(past).icon),
    description: joined(" · ", [
      index === 0 && "current",
      past.title !== undefined && lookOf(past).spoken,
      past.at && ageOf(past.at, new Date()).spoken,
    ]),
  }));
  const { past } = answered(
    await window.showQuickPick(items, {
      title: `Titles of ${quoted(session.label)}`,
      placeHolder: items.length > 0 ? "Choose one to make it the name" : "It has had no title",
    }),
  );
  if (past.title !== session.title) {
    await setTitle(server, session, past.title);
  }
}

export async function undoRename(server: Server, session: Session): Promise<void> {
  const result = await server.request("session/undo", keyOf(session));
  await announceUndo(server, { ...result, sessions: [session] });
}

/** The last rename, clear or run of title-all, whichever program made it. */
export async function undoLast(server: Server): Promise<void> {
  await announceUndo(server, await server.request("session/undo", {}));
}

export async function announceUndo(server: Server, result: UndoResult): Promise<void> {
  const { restored, sessions, note } = result;
  let outcome = `Undid the title of ${counted(restored, "session")}.`;
  if (restored === 1 && sessions?.[0]) {
    const { title, label } = await get(server, sessions[0]);
    outcome = `${quoted(label)} has ${title === undefined ? "no title again" : "its title back"}.`;
  }
  notify("information", joined(" ", [outcome, note]));
}

async function setTitle(server: Server, session: Session, title: string | undefined) {
  const wish = title === undefined ? { clear: true as const } : { title };
  announce(server, session, await server.request("session/rename", { ...keyOf(session), ...wish }));
}

function announce(server: Server, session: Session, result: Partial<RenameResult>): void {
  const { title, held, heldReason } = result;
  const name = quoted(session.label);
  const outcome =
    title === undefined ? `Cleared the title of ${name}.` : `Renamed ${name} to ${quoted(title)}.`;
  const undo = async () => {
    const current = await get(server, session);
    // The notification may have waited, and Undo would then take back a later rename.
    if (current.title !== title) {
      return notify(
        "warning",
        `${quoted(current.label)} was renamed again, so nothing was undone.`,
      );
    }
    await undoRename(server, current);
  };
  notify(
    "information",
    joined(" ", [outcome, held && explainHeld({ ...session, title, heldReason })]),
    {
      title: "Undo",
      run: () => undo().catch((error) => showFailure(error, `${name} did not get its title back.`)),
    },
  );
}

function get(server: Server, key: SessionKey): Promise<Session> {
  return server.request("session/get", keyOf(key));
}

function checkTitle(text: string): string | undefined {
  const { length } = text.trim();
  if (length === 0) {
    return "Type a name.";
  }
  return length > LONGEST_TITLE ? `A name has at most ${LONGEST_TITLE} characters.` : undefined;
}
