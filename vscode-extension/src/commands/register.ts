import { commands, Disposable, type ExtensionContext } from "vscode";
import { showFailure } from "../failures";
import { log } from "../log";
import type { Session } from "../protocol";
import { resume } from "../resume/resume";
import { SessionPicker } from "../search/picker";
import { ModelChooser } from "../titles/choose-model";
import {
  clearTitle,
  rename,
  renameAuto,
  showHistory,
  undoLast,
  undoRename,
} from "../titles/rename";
import { TitleAll } from "../titles/title-all";
import type { Filter } from "../view/filters";
import { isSession } from "../view/view";
import { quoted } from "../wording";
import { exportSession } from "./export";
import { setHidden, setPinned } from "./mark";
import { type Parts, targetOf } from "./target";

const LAST_QUERY = "query";

type Command = (argument?: unknown) => unknown;

export function registerCommands(parts: Parts, context: ExtensionContext): Disposable {
  const { server, view, filters, readers } = parts;
  const titleAll = new TitleAll(server);
  const modelChooser = new ModelChooser(server, context.secrets);

  /** `title` heads the question of which session, and `verb` ends "Could not". */
  const onSession =
    (
      title: string,
      verb: string,
      act: (session: Session) => unknown,
      among: Partial<Filter> = {},
    ): Command =>
    async (argument) => {
      let session = isSession(argument) ? argument : undefined;
      try {
        session = await targetOf(parts, argument, title, among);
        await act(session);
      } catch (error) {
        showFailure(error, session?.label && `Could not ${verb} ${quoted(session.label)}.`);
      }
    };

  const search = async () => {
    const memory = context.workspaceState;
    const picked = await new SessionPicker(server, filters.current, {
      title: "Search sessions",
      search: {
        query: memory.get(LAST_QUERY, ""),
        remember: (query) => void memory.update(LAST_QUERY, query),
      },
    }).ask();
    if (picked?.wantsResume) {
      await commands.executeCommand("titleLsp.resume", picked.session);
    } else if (picked) {
      readers.open(picked.session, { query: picked.query });
    }
  };

  const preview = onSession("Preview session", "open", (session) => readers.open(session));

  // The client registers the server's commands, `title-lsp.*`, and fails if an id is taken.
  const table: Record<string, Command> = {
    renameAuto: onSession("Rename session (auto)", "rename", (one) => renameAuto(server, one)),
    rename: onSession("Rename session", "rename", (one) => rename(server, one)),
    renameFocused: async () => {
      const session = await view.selectFocused();
      return session && commands.executeCommand("titleLsp.rename", session);
    },
    clearTitle: onSession("Clear title", "clear the title of", (one) => clearTitle(server, one)),
    history: onSession("Title history", "change the title of", (one) => showHistory(server, one)),
    undoRename: onSession("Undo rename", "undo a rename of", (one) => undoRename(server, one)),
    undo: () => undoLast(server),
    // A clicked row opens at once, so that no command can come between and meet the one before.
    preview: (row) =>
      isSession(row) && row.label ? readers.open(row, { isFromRow: true }) : preview(row),
    previewBeside: onSession("Preview to the side", "open", (one) =>
      readers.open(one, { isBeside: true }),
    ),
    resume: onSession("Resume session", "resume", (one) => resume(parts, one)),
    pin: onSession("Pin session", "pin", (one) => setPinned(server, one, true)),
    unpin: onSession("Unpin session", "unpin", (one) => setPinned(server, one, false)),
    hide: onSession("Hide session", "hide", (one) => setHidden(server, one, true)),
    unhide: onSession("Unhide session", "unhide", (one) => setHidden(server, one, false), {
      hidden: true,
    }),
    export: onSession("Export session", "export", (one) => exportSession(server, one)),
    search,
    titleAll: () => titleAll.start(filters.current),
    chooseFastModel: () => modelChooser.choose(),
    showAllProjects: () => filters.change({ scope: "all" }),
    showWorkspace: () => filters.change({ scope: "workspace" }),
    showHeadless: () => filters.change({ headless: true }),
    hideHeadless: () => filters.change({ headless: false }),
    showHidden: () => filters.change({ hidden: true }),
    chooseAgents: () => filters.chooseAgents(),
    clearFilter: () => filters.change({ agents: undefined, hidden: false }),
    groupByProject: () => filters.change({ grouping: "project" }),
    groupByDate: () => filters.change({ grouping: "date" }),
    showMore: () => view.showMore(),
    installServer: () => server.install(),
    restartServer: () => server.restart(),
    showLog: () => log.show(),
  };

  return Disposable.from(
    ...Object.entries(table).map(([name, command]) =>
      commands.registerCommand(`titleLsp.${name}`, async (argument) => {
        try {
          await command(argument);
        } catch (error) {
          showFailure(error);
        }
      }),
    ),
  );
}
