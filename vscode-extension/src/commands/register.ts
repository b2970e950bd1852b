import { commands, Disposable, type SecretStorage } from "vscode";
import { showFailure } from "../failures";
import { log } from "../log";
import type { Session } from "../protocol";
import type { Server } from "../server/server";
import type { Filters } from "../view/filters";
import { isSession, type SessionsView } from "../view/view";
import { chooseFastModel } from "./choose-model";
import { pickSession } from "./pick";
import type { Previews } from "./preview";
import { rename, renameAuto } from "./rename";
import { resume } from "./resume";
import { titleAll } from "./title-all";

interface Parts {
  server: Server;
  view: SessionsView;
  filters: Filters;
  previews: Previews;
  secrets: SecretStorage;
}

type Command = (argument?: unknown) => unknown;

export function registerCommands({ server, view, filters, previews, secrets }: Parts): Disposable {
  /** The session is the row that was clicked, else the selected row, else the user is asked. */
  const onSession =
    (title: string, act: (session: Session, isFromRow: boolean) => Promise<void>): Command =>
    async (row) => {
      const session = isSession(row)
        ? row
        : (view.selected ?? (await pickSession(server, filters.current, title)));
      return session && act(session, session === row);
    };

  // The client registers the server's commands, `title-lsp.*`, and fails if an id is taken.
  const table: Record<string, Command> = {
    renameAuto: onSession("Rename session (auto)", (session) => renameAuto(server, session)),
    rename: onSession("Rename session", (session) => rename(server, session)),
    renameFocused: async () => {
      const session = await view.selectFocused();
      return session && rename(server, session);
    },
    preview: onSession("Preview session", (session, isFromRow) =>
      previews.open(session, isFromRow),
    ),
    resume: onSession("Resume session", resume),
    search: async () => {
      const session = await pickSession(server, filters.current, "Search sessions");
      return session && previews.open(session, false);
    },
    titleAll: () => titleAll(server, filters.current),
    chooseFastModel: () => chooseFastModel(secrets),
    showAllProjects: () => filters.change({ scope: "all" }),
    showWorkspace: () => filters.change({ scope: "workspace" }),
    showHeadless: () => filters.change({ headless: true }),
    hideHeadless: () => filters.change({ headless: false }),
    chooseAgents: () => filters.chooseAgents(),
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
