import { homedir } from "node:os";
import { commandAction, isCancellation, messageOf, notify, Problem, SHOW_LOG } from "../failures";
import { log } from "../log";
import { findProgram } from "../programs";
import { userText } from "../settings";
import type { BundledServer } from "./bundled";

/**
 * The program to run is the first of:
 *
 * 1. `titleLsp.serverPath`, with no fallback if it is wrong;
 * 2. `title-lsp` on PATH;
 * 3. the extension's own installation, updated first if it is from another version.
 */
export async function locateServer(bundled: BundledServer): Promise<string | undefined> {
  const configured = userText("serverPath");
  if (configured) {
    return chosen("titleLsp.serverPath", await findConfigured(configured));
  }
  return (
    chosen("PATH", await findProgram("title-lsp")) ??
    chosen("the extension", await findInstalled(bundled))
  );
}

/** Whether `locateServer` would now find one, without installing or logging anything. */
export async function isInstalled(bundled: BundledServer): Promise<boolean> {
  const installations = await bundled.installations();
  const hasOwn = installations.some(({ program, isCurrent }) => program && isCurrent);
  return hasOwn || (await findProgram("title-lsp")) !== undefined;
}

function chosen(origin: string, program: string | undefined): string | undefined {
  log.info(program ? `Using the server from ${origin}: ${program}` : `No server from ${origin}.`);
  return program;
}

async function findConfigured(path: string): Promise<string> {
  const program = await findProgram(path.replace(/^~(?=[/\\])/, () => homedir()));
  if (!program) {
    throw new Problem(
      `titleLsp.serverPath is ${path}, which is not a program.`,
      commandAction("Open setting", "workbench.action.openSettings", "titleLsp.serverPath"),
    );
  }
  return program;
}

async function findInstalled(bundled: BundledServer): Promise<string | undefined> {
  const installations = await bundled.installations();
  const usable = installations.filter(({ program }) => program);
  const current = usable.find(({ isCurrent }) => isCurrent);
  if (current || installations.length === 0) {
    return current?.program;
  }
  try {
    return await bundled.install("Updating title-lsp");
  } catch (error) {
    const previous = usable[0]?.program;
    if (!previous) {
      throw error;
    }
    if (!isCancellation(error)) {
      notify("warning", `${messageOf(error)} The previous version is used for now.`, SHOW_LOG);
    }
    return previous;
  }
}
