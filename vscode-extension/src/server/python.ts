import { execFile } from "node:child_process";
import { CancellationError, type CancellationToken } from "vscode";
import { log } from "../log";
import { findProgram } from "../programs";

const NAMES = ["python3", "python", "python3.14", "python3.13", "python3.12", "python3.11", "py"];
const IS_SUITABLE = "import ensurepip, sys, venv; sys.exit(sys.version_info < (3, 11))";

/** Runs programs in a folder of ours, where no project's files can configure them. */
export class Runner {
  constructor(
    private readonly cwd: string,
    private readonly token: CancellationToken,
  ) {}

  run(program: string, ...args: string[]): Promise<void> {
    if (this.token.isCancellationRequested) {
      return Promise.reject(new CancellationError());
    }
    log.info(`Running ${program} ${args.join(" ")}`);
    return new Promise((resolve, reject) => {
      const child = execFile(program, args, { cwd: this.cwd, windowsHide: true }, (error) => {
        listener.dispose();
        if (this.token.isCancellationRequested) {
          reject(new CancellationError());
        } else if (error) {
          reject(error);
        } else {
          resolve();
        }
      });
      const listener = this.token.onCancellationRequested(() => child.kill());
      for (const output of [child.stdout, child.stderr]) {
        output?.on("data", (text: string) => log.info(text.trimEnd()));
      }
    });
  }
}

/** A Python that is new enough and can make a virtual environment. */
export async function findPython(runner: Runner): Promise<string | undefined> {
  for (const name of NAMES) {
    const python = await findProgram(name);
    try {
      if (python) {
        await runner.run(python, "-I", "-c", IS_SUITABLE);
        return python;
      }
    } catch (error) {
      if (error instanceof CancellationError) {
        throw error;
      }
      log.info(`${python} is older than 3.11, or cannot make a virtual environment.`);
    }
  }
  return undefined;
}
