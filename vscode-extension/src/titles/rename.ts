import { ProgressLocation, ThemeIcon, window } from "vscode";
import { undoAction } from "../commands/undo";
import { answered, confirm, notify } from "../failures";
import type { RenameResult } from "../protocol.generated";
import type { Server } from "../server/server";
import { keyOf, type Session } from "../sessions";
import { explainHeld, hasTypedName, kindOf } from "../view/facts";
import { ageOf } from "../view/time";
import { joined, plainText, quoted } from "../wording";

const MAX_TITLE = 200;

export async function renameAuto(server: Server, session: Session): Promise<void> {
  const name = quoted(session.label);
  if (hasTypedName(session)) {
    await server.request("session/fastModel", {}); // Fails before the question if there is none.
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

export async function clearTitle(server: Server, session: Session): Promise<void> {
  if (session.title === undefined) {
    return notify("information", `${quoted(session.label)} has no title to clear.`);
  }
  await setTitle(server, session, undefined);
}

export async function showHistory(server: Server, session: Session): Promise<void> {
  const { titles } = await server.request("session/history", keyOf(session));
  const items = titles.map((past, index) => ({
    past,
    label: plainText(past.title ?? "No title"),
    iconPath: new ThemeIcon(kindOf(past).icon),
    description: joined(" · ", [
      index === 0 && "current",
      past.title !== undefined && kindOf(past).spoken,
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

async function setTitle(server: Server, session: Session, title: string | undefined) {
  const change = title === undefined ? { clear: true as const } : { title };
  announce(
    server,
    session,
    await server.request("session/rename", { ...keyOf(session), ...change }),
  );
}

function announce(server: Server, session: Session, result: RenameResult): void {
  const { title, held, heldReason, note, change } = result;
  const name = quoted(session.label);
  const outcome =
    title === undefined ? `Cleared the title of ${name}.` : `Renamed ${name} to ${quoted(title)}.`;
  const why = note ?? (held && explainHeld({ ...session, title, heldReason }));
  notify("information", joined(" ", [outcome, why]), ...undoAction(server, change));
}

function checkTitle(text: string): string | undefined {
  const { length } = text.trim();
  if (length === 0) {
    return "Type a name.";
  }
  return length > MAX_TITLE ? `A name has at most ${MAX_TITLE} characters.` : undefined;
}
