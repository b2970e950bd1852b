import { commands, Disposable, type ExtensionContext, type Uri } from "vscode";
import { singleFlight } from "../concurrency";
import { showFailure } from "../failures";
import { log } from "../log";
import { continueIn, fork, resume } from "../resume/resume";
import { showRecap } from "../search/recap";
import { searchSessions, sessionForLine, sessionsForFile } from "../search/search";
import { idOf, isSession, keyOf, type Session } from "../sessions";
import { ModelChooser } from "../titles/choose-model";
import { clearTitle, rename, renameAuto, showHistory } from "../titles/rename";
import { TitleAll } from "../titles/title-all";
import { named } from "../wording";
import { exportSessions } from "./export";
import { mark } from "./mark";
import { type Services, targetsOf, type Wanted } from "./target";
import { redo, undo } from "./undo";

type Command = (...args: unknown[]) => unknown;

interface SessionCommand extends Wanted {
  /** Completes "Could not". */
  verb: string;
  /** It opens no prompt, so a double click would run it twice. */
  runsOnce?: boolean;
  run(first: Session, all: Session[]): unknown;
}

export function registerCommands(services: Services, context: ExtensionContext): Disposable {
  const { server, view, filters, readers, firstRun } = services;
  const titleAll = new TitleAll(server);
  const modelChooser = new ModelChooser(server, context.secrets);
  const onSessions = sessionCommands(services, titleAll);
  const withSelection = (name: string) => {
    const { selection } = view;
    return selection[0] && commands.executeCommand(`titleLsp.${name}`, selection[0], selection);
  };

  // The client registers the server's commands, `title-lsp.*`, and fails if an id is taken.
  const table: Record<string, Command> = {
    ...onSessions,
    // A clicked row opens without a request, so that the next command already acts on it.
    preview: (row) =>
      isSession(row) && row.label
        ? readers.open(row, { isFromRow: true })
        : onSessions.preview?.(row),
    renameFocused: async () => {
      await view.selectFocused();
      await withSelection("rename");
    },
    hideSelected: async () => {
      if (view.selection.length < 2) {
        await view.selectFocused();
      }
      await withSelection("hide");
    },
    undo: () => undo(server),
    redo: () => redo(server),
    search: () => searchSessions(services, context.workspaceState),
    sessionsForFile: (file) => sessionsForFile(services, file as Uri | undefined),
    sessionForLine: () => sessionForLine(services),
    recap: () => showRecap(services),
    titleAll: () => titleAll.titleUntitled(filters.current),
    titleStale: () => titleAll.renewStale(filters.current),
    chooseFastModel: () => modelChooser.choose(),
    acceptOffer: async () => {
      if (await modelChooser.chooseForOffer()) {
        await titleAll.titleUntitled(filters.current);
      }
    },
    declineOffer: () => firstRun.decline(),
    showAllProjects: () => filters.change({ scope: "all" }),
    showWorkspace: () => filters.change({ scope: "workspace" }),
    showHeadless: () => filters.change({ headless: true }),
    hideHeadless: () => filters.change({ headless: false }),
    showHidden: () => filters.change({ hidden: true }),
    chooseAgents: () => filters.chooseAgents(),
    chooseState: () => filters.chooseState(),
    clearFilter: () => filters.change({ agents: undefined, hidden: false, state: undefined }),
    groupByProject: () => filters.change({ grouping: "project" }),
    groupByDate: () => filters.change({ grouping: "date" }),
    showMore: () => view.showMore(),
    installServer: () => server.install(),
    restartServer: () => server.restart(),
    showLog: () => log.show(),
  };

  return Disposable.from(
    ...Object.entries(table).map(([name, command]) => {
      const run: Command = async (...args) => {
        try {
          await command(...args);
        } catch (error) {
          showFailure(error, { retry: () => run(...args) });
        }
      };
      return commands.registerCommand(`titleLsp.${name}`, run);
    }),
  );
}

function sessionCommands(services: Services, titleAll: TitleAll): Record<string, Command> {
  const { server, readers } = services;
  const marking = (verb: Parameters<typeof mark>[2], title: string, among: Wanted["among"]) => ({
    title,
    verb,
    among,
    takesMany: true,
    runsOnce: true,
    run: (_: Session, all: Session[]) => mark(server, all, verb),
  });
  const table: Record<string, SessionCommand> = {
    renameAuto: {
      title: "Rename session (auto)",
      verb: "rename",
      takesMany: true,
      runsOnce: true,
      run: (one, all) => (all.length > 1 ? titleAll.titleThese(all) : renameAuto(server, one)),
    },
    rename: { title: "Rename session", verb: "rename", run: (one) => rename(server, one) },
    clearTitle: {
      title: "Clear title",
      verb: "clear the title of",
      run: (one) => clearTitle(server, one),
    },
    history: {
      title: "Title history",
      verb: "change the title of",
      run: (one) => showHistory(server, one),
    },
    undoRename: {
      title: "Undo rename",
      verb: "undo a rename of",
      run: (one) => undo(server, keyOf(one)),
    },
    preview: { title: "Preview session", verb: "open", run: (one) => readers.open(one) },
    previewBeside: {
      title: "Preview to the side",
      verb: "open",
      run: (one) => readers.open(one, { isBeside: true }),
    },
    resume: { title: "Resume session", verb: "resume", run: (one) => resume(services, one) },
    fork: {
      title: "Fork session",
      verb: "fork",
      runsOnce: true,
      run: (one) => fork(services, one),
    },
    continue: {
      title: "Continue in another agent",
      verb: "continue",
      run: (one) => continueIn(services, one),
    },
    pin: marking("pin", "Pin session", { pinned: false }),
    unpin: marking("unpin", "Unpin session", { pinned: true }),
    hide: marking("hide", "Hide session", { hidden: false }),
    unhide: marking("unhide", "Unhide session", { hidden: true }),
    export: {
      title: "Export session",
      verb: "export",
      takesMany: true,
      run: (_, all) => exportSessions(server, all),
    },
  };

  const once = singleFlight();
  const commandOf = (command: SessionCommand): Command => {
    const run: Command = async (...args) => {
      let sessions = args.slice(0, 1).filter(isSession);
      try {
        const targets = await targetsOf(services, args, command);
        sessions = targets;
        const job = () => command.run(targets[0], targets);
        await (command.runsOnce ? once(`${command.verb} ${targets.map(idOf)}`, job) : job());
      } catch (error) {
        // A reader's buttons pass no label.
        const outcome = sessions[0]?.label && `Could not ${command.verb} ${named(sessions)}.`;
        showFailure(error, { outcome, retry: () => run(sessions[0], sessions) });
      }
    };
    return run;
  };
  return Object.fromEntries(Object.entries(table).map(([name, one]) => [name, commandOf(one)]));
}
