import { type ExtensionContext, workspace } from "vscode";
import { type Api, createApi } from "./api";
import { registerCommands } from "./commands/register";
import { log } from "./log";
import { Readers } from "./reader/readers";
import { Terminals } from "./resume/terminals";
import { BundledServer } from "./server/bundled";
import { Server } from "./server/server";
import { SECTION } from "./settings";
import { FirstRun } from "./titles/first-run";
import { Filters } from "./view/filters";
import { SessionsView } from "./view/view";

let activeServer: Server | undefined;

export function activate(context: ExtensionContext): Api {
  const { secrets } = context;
  const server = new Server(new BundledServer(context), context);
  const filters = new Filters(context.workspaceState);
  const firstRun = new FirstRun(server, filters, context.globalState);
  const view = new SessionsView(server, filters, firstRun);
  const readers = new Readers(server, context.extensionUri);
  const terminals = new Terminals(context.workspaceState);
  context.subscriptions.push(
    firstRun,
    view,
    readers,
    terminals,
    readers.onDidFocus(({ session, isFromRow }) => {
      terminals.active = undefined;
      if (!isFromRow) {
        view.select(session);
      }
    }),
    registerCommands({ server, view, filters, readers, terminals, firstRun }, context),
    secrets.onDidChange(() => server.sendSettings()),
    workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration(`${SECTION}.serverPath`)) {
        void server.restart();
      } else if (change.affectsConfiguration(SECTION)) {
        server.sendSettings();
      }
    }),
  );
  activeServer = server;
  void server.restart();
  return createApi(server);
}

export async function deactivate(): Promise<void> {
  await activeServer?.stop();
  log.dispose();
}
