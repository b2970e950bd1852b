import { join } from "node:path";
import { Disposable, type Memento, type Terminal, type TerminalOptions, window } from "vscode";
import { inert } from "../inert";
import { IS_WINDOWS, safeLookup } from "../programs";
import { idOf, keyOf, type Session, type SessionKey } from "../protocol";

const MEMORY = "terminals";

// A terminal closes with its process, and would take a failed agent's message along. The agent's
// command line comes as arguments, so the shell parses none of it.
const STAY_ON_FAILURE = `trap : INT
until "$@"; do
  printf '\\nThe agent ended with code %s. Enter starts it again, and Ctrl+D closes this.\\n' $?
  read -r _ || exit 0
done`;

/** The terminals that sessions were resumed in. */
export class Terminals {
  /** The session whose terminal the user went to, until they go to a reader or another terminal. */
  turnedTo?: SessionKey;
  private readonly sessions = new Map<Terminal, SessionKey>();
  private readonly subscriptions: Disposable;

  constructor(private readonly memory: Memento) {
    const before = memory.get<Record<string, SessionKey>>(MEMORY, {});
    const recognise = async (terminal: Terminal) => {
      const key = before[await markOf(terminal)];
      if (key) {
        this.sessions.set(terminal, key);
      }
    };
    window.terminals.forEach(recognise);
    this.subscriptions = Disposable.from(
      window.onDidOpenTerminal(recognise),
      window.onDidCloseTerminal((terminal) => this.sessions.delete(terminal)),
      window.onDidChangeActiveTerminal((terminal) => {
        this.turnedTo = terminal && this.sessions.get(terminal);
      }),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  /** False if the session has no terminal. */
  show(key: SessionKey): boolean {
    const [terminal] = [...this.sessions].find(([, other]) => idOf(other) === idOf(key)) ?? [];
    if (terminal) {
      terminal.show();
      this.turnedTo = keyOf(key);
    }
    return terminal !== undefined;
  }

  open(session: Session, argv: string[], cwd: string, env?: Record<string, string>): void {
    // A double click gets here twice.
    if (!this.show(session)) {
      const options = { name: inert(session.label), cwd, env: { ...safeLookup(), ...env } };
      this.sessions.set(window.createTerminal({ ...options, ...launchOf(argv) }), keyOf(session));
      this.show(session);
      void this.remember();
    }
  }

  private async remember(): Promise<void> {
    const pairs = [...this.sessions].map(async ([terminal, key]) => [await markOf(terminal), key]);
    await this.memory.update(MEMORY, Object.fromEntries(await Promise.all(pairs)));
  }
}

/** Lasts through a reload, as the terminal does. A pid alone may come round again. */
async function markOf(terminal: Terminal): Promise<string> {
  return `${await terminal.processId} ${terminal.name}`;
}

function launchOf(argv: string[]): Pick<TerminalOptions, "shellPath" | "shellArgs"> {
  if (!IS_WINDOWS) {
    return { shellPath: "/bin/sh", shellArgs: ["-c", STAY_ON_FAILURE, "sh", ...argv] };
  }
  // cmd.exe has no quoting for these, so such a command runs without it.
  if (argv.some((word) => /["%\r\n]|\\$/.test(word))) {
    return { shellPath: argv[0], shellArgs: argv.slice(1) };
  }
  return {
    shellPath: join(process.env.SystemRoot ?? "C:\\Windows", "System32", "cmd.exe"),
    shellArgs: `/d /v:off /s /c "${argv.map((word) => `"${word}"`).join(" ")} || pause"`,
  };
}
