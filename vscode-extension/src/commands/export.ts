import { homedir } from "node:os";
import { Uri, window, workspace } from "vscode";
import { answered, commandRemedy, notify } from "../failures";
import { keyOf, type Session } from "../protocol";
import type { Server } from "../server/server";
import { quoted } from "../wording";

const FORMATS = [
  { format: "markdown", label: "Markdown", ending: "md" },
  { format: "html", label: "HTML", ending: "html", description: "one page that loads nothing" },
  { format: "json", label: "JSON", ending: "json" },
] as const;

export async function exportSession(server: Server, session: Session): Promise<void> {
  const name = quoted(session.label);
  const title = `Export ${name}`;
  const { format, label, ending } = answered(await window.showQuickPick(FORMATS, { title }));
  const { text } = await server.request("session/export", { ...keyOf(session), format });
  const words = session.label.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["session"];
  const stem = [...words.join("-")].slice(0, 60).join("");
  // Not in the project, where it could be committed by accident.
  const defaultUri = Uri.joinPath(Uri.file(homedir()), `${stem}.${ending}`);
  const filters = { [label]: [ending] };
  const file = answered(await window.showSaveDialog({ title, defaultUri, filters }));
  await workspace.fs.writeFile(file, Buffer.from(text));
  notify(
    "information",
    `Exported ${name} to ${file.fsPath}. Text that looks like a secret is masked.`,
    commandRemedy("Open", "vscode.open", file),
  );
}
