import { stat } from "node:fs/promises";
import { window } from "vscode";
import { agentName } from "../agents";
import { Problem } from "../failures";
import { findProgram } from "../programs";
import type { Session } from "../protocol";

export async function resume(session: Session): Promise<void> {
  const agent = agentName(session.agent);
  const [name, ...args] = session.resume ?? [];
  if (!name) {
    throw new Problem("A chat extension recorded this session. Open it there.");
  }
  const program = await findProgram(name);
  if (!program) {
    throw new Problem(`${name} is not on PATH. Install ${agent} to resume this session.`);
  }
  const folder = await stat(session.cwd).catch(() => undefined);
  if (!folder?.isDirectory()) {
    throw new Problem(`The session's folder, ${session.cwd}, is gone.`);
  }
  if (session.running && !(await confirmSecondCopy(agent))) {
    return;
  }
  // The agent is the terminal's own process, so no shell reads the arguments. The title stays out
  // of the name, since a terminal's hover is Markdown.
  window
    .createTerminal({ name: agent, cwd: session.cwd, shellPath: program, shellArgs: args })
    .show();
}

async function confirmSecondCopy(agent: string): Promise<boolean> {
  const answer = await window.showWarningMessage(
    `This session is running in ${agent}. Open it a second time?`,
    { modal: true, detail: "Both would write to the same transcript." },
    "Resume",
  );
  return answer !== undefined;
}
