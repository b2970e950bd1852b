import { type Disposable, type QuickPickItem, ThemeIcon, window } from "vscode";
import { coalesced } from "../coalesced";
import { inert } from "../inert";
import { LONGEST_QUERY, type Scope, type Session } from "../protocol";
import type { Server } from "../server/server";
import { describeFilter, type Filter } from "../view/filters";
import { listSessions } from "../view/listing";
import { lookOf, summaryOf } from "../view/looks";

const MOST_RESULTS = 50;
const WIDEN = { iconPath: new ThemeIcon("globe"), tooltip: "Search all projects" };

interface Item extends QuickPickItem {
  session?: Session;
}

/** Asks for a session, searching titles and dialog on the server as the user types. */
export async function pickSession(
  server: Server,
  startingFilter: Filter,
  title: string,
): Promise<Session | undefined> {
  await server.runningClient();
  const picker = window.createQuickPick<Item>();
  picker.placeholder = "Words from a title or a conversation";
  // Not in the stable typings. Without it the server's ranking is sorted again, by label.
  Object.assign(picker, { sortByLabel: false });
  let filter = startingFilter;
  let shown: { typed: string; indexing: boolean } | undefined;

  const showResults = coalesced(async () => {
    const typed = picker.value;
    picker.title = `${title}: ${describeFilter(filter)}`;
    picker.buttons = filter.scope === "all" ? [] : [WIDEN];
    picker.busy = true;
    const query = typed.slice(0, LONGEST_QUERY);
    const { sessions, indexing } = await listSessions(server, { ...filter, query }, MOST_RESULTS);
    picker.items = sessions.length
      ? sessions.map((session) => itemOf(session, filter.scope))
      : [{ label: indexing ? "Still indexing…" : "No matching sessions", alwaysShow: true }];
    picker.busy = indexing;
    shown = { typed, indexing };
  });

  const accepted = async () => {
    if (shown?.typed === picker.value) {
      return picker.selectedItems[0]?.session;
    }
    // Enter came before the results, while the rows of an earlier query were still showing.
    await showResults();
    return picker.items[0]?.session;
  };

  let indexingListener: Disposable | undefined;
  try {
    return await new Promise((resolve, reject) => {
      const search = () => showResults().catch(reject);
      indexingListener = server.onDidChangeList(() => shown?.indexing !== false && search());
      picker.onDidChangeValue(search);
      picker.onDidTriggerButton(() => {
        filter = { ...filter, scope: "all" };
        void search();
      });
      picker.onDidAccept(() => accepted().then((session) => session && resolve(session), reject));
      picker.onDidHide(() => resolve(undefined));
      picker.show();
      void search();
    });
  } finally {
    indexingListener?.dispose();
    picker.dispose();
  }
}

function itemOf(session: Session, scope: Scope): Item {
  const detail = session.snippet ?? session.firstPrompt;
  return {
    session,
    label: inert(session.label),
    iconPath: new ThemeIcon(lookOf(session).icon),
    description: inert(summaryOf(session, scope, new Date())),
    detail: detail && inert(detail),
    // A match in the dialog is no match for the picker's own filter.
    alwaysShow: true,
  };
}
