/** Starts an agent on a session: resumes it, forks it, or continues it in another agent. */

import { readFile } from "node:fs/promises";
import { ThemeIcon, window, workspace } from "vscode";
import { agentName } from "../agents";
import type { Services } from "../commands/target";
import { answered, confirm, dataOf, messageOf, notify, Problem } from "../failures";
import { findProgram, IS_WINDOWS } from "../programs";
import type { ResumeResult } from "../protocol.generated";
import { keyOf, type Session } from "../sessions";
import { plainText, quoted } from "../wording";
import { isBatchFile, type Launch, shimTarget, stayingOpen, withoutVariables } from "./launch";

export async function resume({ server, terminals }: Services, session: Session): Promise<void> {
  if (terminals.show(session)) {
    return;
  }
  if (session.running) {
    const question = `${quoted(session.label)} is running in ${agentName(session.agent)}. Open it a second time?`;
    await confirm(question, "Both would write to the same transcript.", "Resume");
  }
  const { argv, cwd, env } = await prepare(session, session.agent, (folder) =>
    server.request("session/resume", { ...keyOf(session), cwd: folder }),
  );
  const launch = stayingOpen(argv, IS_WINDOWS) ?? (await withoutShell(argv));
  void terminals.resume(session, { ...launch, cwd, env });
}

export async function fork({ server, terminals }: Services, session: Session): Promise<void> {
  const { argv, cwd, env } = await prepare(session, session.agent, (folder) =>
    server.request("session/resume", { ...keyOf(session), cwd: folder, fork: true }),
  );
  terminals.open(`Fork: ${session.label}`, { ...(await withoutShell(argv)), cwd, env });
}

export async function continueIn({ server, terminals }: Services, session: Session): Promise<void> {
  const { agents } = await server.request("session/describe", {});
  const items = agents
    .filter(({ canContinue }) => canContinue)
    .toSorted((a, b) => Number(a.name === session.agent) - Number(b.name === session.agent))
    .map(({ name, displayName }) => ({
      into: name,
      label: displayName,
      description: name === session.agent ? "a new session in the same agent" : undefined,
    }));
  if (items.length === 0) {
    throw new Problem("No agent that can continue it, such as Claude Code or Codex, is on PATH.");
  }
  const { into, label } = answered(
    await window.showQuickPick(items, {
      title: `Continue ${quoted(session.label)} in`,
      placeHolder: "The agent and its model get a summary of the session, with secrets masked",
    }),
  );
  const { argv, cwd, env } = await prepare(session, into, (folder) =>
    server.request("session/continue", { ...keyOf(session), into, cwd: folder }),
  );
  const launch = await withoutShell(argv.map(withoutVariables));
  terminals.open(`${label}: ${session.label}`, { ...launch, cwd, env });
}

/** Asks for a folder whenever the server needs one, and makes the program's path absolute. */
async function prepare(
  session: Session,
  agent: string,
  request: (folder?: string) => Promise<ResumeResult>,
  folder?: string,
): Promise<ResumeResult> {
  let result: ResumeResult;
  try {
    result = await request(folder);
  } catch (error) {
    if (dataOf(error).remedy !== "choose_folder") {
      throw error;
    }
    return prepare(session, agent, request, await chooseFolder(session, messageOf(error)));
  }
  const [name = "", ...args] = result.argv;
  const program = await findProgram(name);
  if (!program) {
    throw new Problem(`${name} is not on PATH. Install ${agentName(agent)}, then restart VS Code.`);
  }
  if (result.note) {
    notify("information", `${quoted(session.label)}: ${result.note}`);
  }
  return { ...result, argv: [program, ...args] };
}

async function chooseFolder(session: Session, why: string): Promise<string> {
  const title = `Choose a folder for ${quoted(session.label)}`;
  const open = (workspace.workspaceFolders ?? []).map(({ name, uri }) => ({
    path: uri.fsPath,
    label: plainText(name),
    description: plainText(uri.fsPath),
    iconPath: new ThemeIcon("root-folder"),
  }));
  const other = { path: undefined, label: "Another folder…", iconPath: new ThemeIcon("folder") };
  const { path } = answered(
    await window.showQuickPick([...open, other], { title, placeHolder: why }),
  );
  const options = { title, canSelectFolders: true, canSelectFiles: false };
  return path ?? answered((await window.showOpenDialog(options))?.[0]).fsPath;
}

/** For arguments that may hold a session's text, which no shell may see. */
async function withoutShell([program = "", ...args]: string[]): Promise<Launch> {
  if (!isBatchFile(program)) {
    return { shellPath: program, shellArgs: args };
  }
  const target = shimTarget(program, await readFile(program, "utf8"));
  if (target && /\.exe$/i.test(target)) {
    return { shellPath: target, shellArgs: args };
  }
  const node = await findProgram("node.exe");
  if (!target || !node) {
    throw new Problem(`${program} is a batch file, so it cannot be given this text safely.`);
  }
  return { shellPath: node, shellArgs: [target, ...args] };
}
