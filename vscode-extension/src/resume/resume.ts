import { window } from "vscode";
import { agentName } from "../agents";
import type { Parts } from "../commands/target";
import { answered, confirm, forEditor, messageOf, notify, Problem, reasonOf } from "../failures";
import { findProgram } from "../programs";
import { keyOf, type Session } from "../protocol";
import { quoted } from "../wording";

export async function resume(parts: Parts, session: Session, folder?: string): Promise<void> {
  const { server, terminals } = parts;
  if (terminals.show(session)) {
    return;
  }
  const [name, agent] = [quoted(session.label), agentName(session.agent)];
  if (session.running && !folder) {
    const question = `${name} is running in ${agent}. Open it a second time?`;
    await confirm(question, "Both would write to the same transcript.", "Resume");
  }
  const chooseFolder = async () => {
    const options = { title: `Resume ${name} in`, canSelectFolders: true, canSelectFiles: false };
    await resume(parts, session, answered((await window.showOpenDialog(options))?.[0]).fsPath);
  };
  const { argv, cwd, env, note } = await server
    .request("session/resume", { ...keyOf(session), cwd: folder })
    .catch((error) => {
      if (reasonOf(error) !== "cannot_resume") {
        throw error;
      }
      const remedies = /\bfolder\b/.test(error.message)
        ? [{ title: "Choose folder", run: chooseFolder }]
        : [];
      throw new Problem(messageOf(error), ...remedies);
    });
  const program = await findProgram(argv[0]);
  if (!program) {
    throw new Problem(`${argv[0]} is not on PATH. Install ${agent}, then restart VS Code.`);
  }
  void terminals.open(session, [program, ...argv.slice(1)], cwd, env);
  if (note) {
    notify("information", `${name}: ${forEditor(note)}`);
  }
}
