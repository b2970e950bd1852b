import { ProgressLocation, window } from "vscode";
import { inert } from "../inert";
import { LONGEST_TITLE, type Session } from "../protocol";
import type { Server } from "../server/server";

const STATUS_MILLISECONDS = 8000;

export async function renameAuto(server: Server, { sessionId }: Session): Promise<void> {
  const { title } = await window.withProgress(
    { title: "Making a title…", location: ProgressLocation.Notification, cancellable: true },
    (_, token) => server.request("session/rename", { sessionId, auto: true }, token),
  );
  // The row may be out of sight.
  window.setStatusBarMessage(`Session renamed: ${inert(title)}`, STATUS_MILLISECONDS);
}

export async function rename(server: Server, session: Session): Promise<void> {
  const title = await window.showInputBox({
    title: "Rename session",
    prompt: "A name that you type is never replaced unasked.",
    value: session.label,
    validateInput: checkTitle,
  });
  if (title !== undefined) {
    await server.request("session/rename", { sessionId: session.sessionId, title });
  }
}

function checkTitle(text: string): string | undefined {
  const { length } = text.trim();
  if (length === 0) {
    return "Type a name.";
  }
  return length > LONGEST_TITLE ? `A name has at most ${LONGEST_TITLE} characters.` : undefined;
}
