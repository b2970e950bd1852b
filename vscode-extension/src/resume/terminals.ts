import { join } from "node:path";
import { Disposable, type Memento, type Terminal, type TerminalOptions, window } from "vscode";
import { plainText } from "../plain-text";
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

interface Resumed {
  session: SessionKey;
  name: string;
  pid?: number;
}

/** The terminals that sessions were resumed in. */
export class Terminals {
  /** The session whose terminal the user went to, until they go to a reader or another terminal. */
  turnedTo?: SessionKey;
  private readonly opened = new Map<Terminal, Resumed>();
  /** Those from before a reload, by their pid. */
  private readonly inherited = new Map<Terminal, Resumed>();
  private readonly subscriptions: Disposable;

  constructor(private readonly memory: Memento) {
    const before = memory.get<Resumed[]>(MEMORY, []);
    const recognise = async (terminal: Terminal) => {
      const pid = await terminal.processId;
      const resumed = before.find((one) => one.pid === pid);
      if (resumed) {
        this.inherited.set(terminal, resumed);
      }
    };
    window.terminals.forEach(recognise);
    this.subscriptions = Disposable.from(
      window.onDidOpenTerminal(recognise),
      window.onDidCloseTerminal((terminal) => {
        this.opened.delete(terminal);
        this.inherited.delete(terminal);
      }),
      window.onDidChangeActiveTerminal((terminal) => {
        this.turnedTo = terminal && this.all.get(terminal)?.session;
      }),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  /** False if the session has no terminal. */
  show(key: SessionKey): boolean {
    const [terminal] = [...this.all].find(([, { session }]) => idOf(session) === idOf(key)) ?? [];
    if (terminal) {
      terminal.show();
      this.turnedTo = keyOf(key);
    }
    return terminal !== undefined;
  }

  async open(session: Session, argv: string[], cwd: string, env?: Record<string, string>) {
    // A double click gets here twice.
    if (this.show(session)) {
      return;
    }
    const resumed: Resumed = { session: keyOf(session), name: plainText(session.label) };
    const options = { name: resumed.name, cwd, env: { ...safeLookup(), ...env } };
    const terminal = window.createTerminal({ ...options, ...launchOf(argv) });
    this.opened.set(terminal, resumed);
    this.show(session);
    resumed.pid = await terminal.processId;
    await this.memory.update(MEMORY, [...this.all.values()]);
  }

  /** A pid may come round again, so the name must fit too. A restored terminal gets that late. */
  private get all(): Map<Terminal, Resumed> {
    const fitting = [...this.inherited].filter(([terminal, { name }]) => terminal.name === name);
    return new Map([...fitting, ...this.opened]);
  }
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
