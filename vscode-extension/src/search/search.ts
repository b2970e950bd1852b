/** The commands that find a session: by words, by a file, or by a line. */

import { basename } from "node:path";
import { commands, type Memento, ProgressLocation, type Uri, window } from "vscode";
import type { Services } from "../commands/target";
import { answered, notify, Problem } from "../failures";
import { learnProjects, projectName } from "../view/projects";
import { joined } from "../wording";
import { type Picked, SessionPicker, sessionChoice } from "./picker";

const LAST_QUERY = "query";
const SHORT_HASH = 7;

export async function searchSessions(services: Services, memory: Memento): Promise<void> {
  const picker = new SessionPicker(services.server, services.filters.current, {
    title: "Search sessions",
    query: memory.get(LAST_QUERY, ""),
    canResume: true,
    onClose: (query) => void memory.update(LAST_QUERY, query),
  });
  await open(services, answered(await picker.ask()));
}

export async function sessionsForFile(services: Services, clicked?: Uri): Promise<void> {
  const file = pathOf(clicked ?? window.activeTextEditor?.document.uri);
  // The view's filter is left out: any session that changed the file is an answer.
  const picker = new SessionPicker(
    services.server,
    { scope: "all", headless: true },
    { title: `Sessions that changed ${basename(file)}`, only: { file }, canResume: true },
  );
  const picked = answered(await picker.ask());
  await open(services, { ...picked, query: picked.query || basename(file) });
}

export async function sessionForLine({ server, readers }: Services): Promise<void> {
  const editor = window.activeTextEditor;
  const path = pathOf(editor?.document.uri);
  const line = (editor?.selection.active.line ?? 0) + 1;
  const contents = editor?.document.isDirty ? editor.document.getText() : undefined;
  const { sessions, commit, note } = await window.withProgress(
    { location: ProgressLocation.Window, title: "Looking for the line's session" },
    () => server.request("session/blame", { path, line, contents }),
  );
  const [first] = sessions;
  if (!first) {
    return notify("information", joined(" ", [`No session was found for line ${line}.`, note]));
  }
  const query = commit && !note ? commit.slice(0, SHORT_HASH) : basename(path);
  if (sessions.length === 1 && !note) {
    return readers.open(first, { query, isBeside: readers.visible.length === 0 });
  }
  learnProjects(sessions);
  const items = sessions.map((one) => ({ ...sessionChoice(one, projectName(one)), session: one }));
  const title = note ? `Sessions that changed ${basename(path)}` : `Sessions that made ${query}`;
  const { session } = answered(await window.showQuickPick(items, { title, placeHolder: note }));
  readers.open(session, { query, isBeside: readers.visible.length === 0 });
}

async function open({ readers }: Services, { sessions, query, wantsResume }: Picked) {
  if (wantsResume) {
    await commands.executeCommand("titleLsp.resume", sessions[0]);
  } else {
    readers.open(sessions[0], { query });
  }
}

function pathOf(uri: Uri | undefined): string {
  if (uri?.scheme !== "file") {
    throw new Problem("Open a file that is saved on disk first.");
  }
  return uri.fsPath;
}
