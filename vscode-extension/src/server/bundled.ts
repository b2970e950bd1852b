import { createHash } from "node:crypto";
import { mkdir, mkdtemp, readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type ExtensionContext, ProgressLocation, window } from "vscode";
import { INSTALL, isCancellation, messageOf, Problem, SHOW_LOG } from "../failures";
import { log } from "../log";
import { findProgram, IS_WINDOWS } from "../programs";
import { findPython, Runner } from "./python";

const FINISHED = "installed";

export interface Installation {
  folder: string;
  /** Absent if it can no longer run, as when its Python was removed. */
  program?: string;
  /** It holds the wheel that this version of the extension carries. */
  isCurrent: boolean;
}

/**
 * The wheel inside the extension, and the environments made from it. Each install gets a new
 * folder, so two windows can install at once and a running server never loses its files.
 */
export class BundledServer {
  private readonly wheelFolder: string;
  private readonly root: string;

  constructor(context: ExtensionContext) {
    this.wheelFolder = context.asAbsolutePath("wheel");
    this.root = join(context.globalStorageUri.fsPath, "servers");
  }

  /** The finished ones, newest first. */
  async installations(): Promise<Installation[]> {
    const found = [];
    for (const name of await readdir(this.root).catch(() => [])) {
      const folder = join(this.root, name);
      const finished = await stat(join(folder, FINISHED)).catch(() => undefined);
      if (finished) {
        const hasPython = await findProgram(programIn(folder, "python"));
        found.push({
          folder,
          program: hasPython && (await findProgram(programIn(folder, "title-lsp"))),
          isCurrent: name.startsWith((await this.wheel()).digest),
          time: finished.mtimeMs,
        });
      }
    }
    return found.sort((a, b) => b.time - a.time);
  }

  /** Resolves to the server's program. */
  async install(title: string): Promise<string> {
    const wheel = await this.wheel();
    await mkdir(this.root, { recursive: true });
    const folder = await mkdtemp(join(this.root, `${wheel.digest}-`));
    try {
      await window.withProgress(
        { title, location: ProgressLocation.Notification, cancellable: true },
        (_, token) => installWheel(wheel.path, folder, new Runner(this.root, token)),
      );
    } catch (error) {
      await remove(folder);
      if (error instanceof Problem || isCancellation(error)) {
        throw error;
      }
      log.error(messageOf(error));
      throw new Problem(
        "title-lsp could not be installed. Its dependencies come from your Python package index: check that it can be reached.",
        INSTALL,
        SHOW_LOG,
      );
    }
    await writeFile(join(folder, FINISHED), "");
    await this.prune();
    return programIn(folder, "title-lsp");
  }

  /** The version before this one stays, for windows that have not reloaded yet. */
  private async prune(): Promise<void> {
    const outdated = (await this.installations()).filter(({ isCurrent }) => !isCurrent);
    await Promise.all(outdated.slice(1).map(({ folder }) => remove(folder)));
  }

  private async wheel(): Promise<{ path: string; digest: string }> {
    const names = await readdir(this.wheelFolder).catch(() => []);
    const name = names.find((candidate) => candidate.endsWith(".whl"));
    if (!name) {
      throw new Problem("This build of the extension has no server. Set titleLsp.serverPath.");
    }
    const path = join(this.wheelFolder, name);
    const hash = createHash("sha256").update(await readFile(path));
    return { path, digest: hash.digest("hex").slice(0, 12) };
  }
}

async function installWheel(wheel: string, folder: string, runner: Runner): Promise<void> {
  const ownPython = programIn(folder, "python");
  const uv = await findProgram("uv");
  let uvFailure: unknown;
  if (uv) {
    try {
      await runner.run(uv, "venv", "--no-project", "--python", ">=3.11", folder);
      await runner.run(uv, "pip", "install", "--python", ownPython, wheel);
      return;
    } catch (error) {
      // uv does not read pip's configuration, which may name the only index in reach.
      uvFailure = error;
    }
  }
  const python = await findPython(runner);
  if (!python) {
    throw (
      uvFailure ??
      new Problem(
        "title-lsp needs uv, or Python 3.11 or later with its venv module (python3-venv on Debian and Ubuntu). Install one of them so that it is on PATH, then restart VS Code.",
        INSTALL,
        SHOW_LOG,
      )
    );
  }
  await runner.run(python, "-I", "-m", "venv", "--clear", folder);
  await runner.run(ownPython, "-I", "-m", "pip", "install", "--disable-pip-version-check", wheel);
}

function programIn(environment: string, name: string): string {
  return IS_WINDOWS ? join(environment, "Scripts", `${name}.exe`) : join(environment, "bin", name);
}

async function remove(folder: string): Promise<void> {
  await rm(folder, { recursive: true, force: true }).catch((error) => log.warn(messageOf(error)));
}
