import { homedir } from "node:os";
import { ProgressLocation, Uri, window, workspace } from "vscode";
import { answered, commandAction, messageOf, notify } from "../failures";
import type { Server } from "../server/server";
import { keyOf, type Session } from "../sessions";
import { counted, joined, named, quoted } from "../wording";
import { fileName } from "./file-names";

const FORMATS = [
  { format: "markdown", label: "Markdown", ending: "md" },
  { format: "html", label: "HTML", ending: "html", description: "one page that loads nothing" },
  { format: "json", label: "JSON", ending: "json" },
] as const;
const MASKED = "Text that looks like a secret is masked.";

type Format = (typeof FORMATS)[number];

export async function exportSessions(server: Server, sessions: Session[]): Promise<void> {
  const title = `Export ${named(sessions)}`;
  const format = answered(await window.showQuickPick(FORMATS, { title }));
  // Not the project, where an export could be committed by accident.
  const home = Uri.file(homedir());
  const [first] = sessions;
  if (first && sessions.length === 1) {
    const defaultUri = Uri.joinPath(home, fileName(first.label, format.ending));
    const filters = { [format.label]: [format.ending] };
    const file = answered(await window.showSaveDialog({ title, defaultUri, filters }));
    await write(server, first, format, file);
    const open = commandAction("Open", "vscode.open", file);
    notify("information", `Exported ${named(sessions)} to ${file.fsPath}. ${MASKED}`, open);
  } else {
    const options = { title, defaultUri: home, canSelectFolders: true, canSelectFiles: false };
    const folder = answered((await window.showOpenDialog(options))?.[0]);
    await exportIntoFolder(server, sessions, format, folder);
  }
}

/** Overwrites no file, and goes on past a session that fails. */
async function exportIntoFolder(server: Server, sessions: Session[], format: Format, folder: Uri) {
  const present = await workspace.fs.readDirectory(folder);
  const taken = new Set(present.map(([name]) => name.toLowerCase()));
  const failures: string[] = [];
  let exported = 0;
  const options = {
    title: "Exporting",
    location: ProgressLocation.Notification,
    cancellable: true,
  };
  await window.withProgress(options, async (progress, token) => {
    for (const session of sessions) {
      if (token.isCancellationRequested) {
        return;
      }
      const name = fileName(session.label, format.ending, taken);
      taken.add(name);
      try {
        await write(server, session, format, Uri.joinPath(folder, name));
        exported++;
      } catch (error) {
        failures.push(`${quoted(session.label)}: ${messageOf(error)}`);
      }
      progress.report({ increment: 100 / sessions.length });
    }
  });
  const outcome = joined(" ", [
    `Exported ${exported} of ${counted(sessions.length, "session")} to ${folder.fsPath}.`,
    MASKED,
    failures.length > 0 && `${failures.length} failed, first ${failures[0]}`,
  ]);
  notify(failures.length > 0 ? "warning" : "information", outcome);
}

async function write(server: Server, session: Session, { format }: Format, file: Uri) {
  const { text } = await server.request("session/export", { ...keyOf(session), format });
  await workspace.fs.writeFile(file, Buffer.from(text));
}
