import { Disposable, type Memento, type Terminal, window } from "vscode";
import { safeLookup } from "../programs";
import { idOf, keyOf, type Session, type SessionKey } from "../sessions";
import { plainText } from "../wording";
import type { Launch } from "./launch";

const MEMORY = "terminals";

type Command = Launch & { cwd: string; env?: Record<string, string> };

interface Resumed {
  session: SessionKey;
  name: string;
  pid?: number;
}

/** Opens the terminals that agents run in, and remembers which session each one resumed. */
export class Terminals {
  /** The session whose terminal the user went to, until they go to a reader or another terminal. */
  active?: SessionKey;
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
        this.active = terminal && this.all.get(terminal)?.session;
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
      this.active = keyOf(key);
    }
    return terminal !== undefined;
  }

  /** For a new session, whose id is not known. */
  open(name: string, command: Command): Terminal {
    const env = { ...safeLookup(), ...command.env };
    const terminal = window.createTerminal({ ...command, name: plainText(name), env });
    terminal.show();
    this.active = undefined;
    return terminal;
  }

  async resume(session: Session, command: Command): Promise<void> {
    // A double click gets here twice.
    if (this.show(session)) {
      return;
    }
    const resumed: Resumed = { session: keyOf(session), name: plainText(session.label) };
    const terminal = this.open(session.label, command);
    this.opened.set(terminal, resumed);
    this.show(session);
    resumed.pid = await terminal.processId;
    await this.memory.update(MEMORY, [...this.all.values()]);
  }

  /** A pid may be reused, so the name must match too. A restored terminal gets its name late. */
  private get all(): Map<Terminal, Resumed> {
    const fitting = [...this.inherited].filter(([terminal, { name }]) => terminal.name === name);
    return new Map([...fitting, ...this.opened]);
  }
}
