import { type QuickPickItem, QuickPickItemKind, ThemeIcon, window, workspace } from "vscode";
import type { Services } from "../commands/target";
import { answered, notify } from "../failures";
import type { Session } from "../sessions";
import { describeFilter, type Filter, selectionOf } from "../view/filters";
import { plainText } from "../wording";
import { sessionChoice } from "./picker";
import { byProject, dayName, periodsOf, recapMarkdown, workOf } from "./recap-text";

/** Lists what was done in a period, by day and project. */
export async function showRecap(services: Services): Promise<void> {
  const { server, filters, readers } = services;
  const filter: Filter = { scope: filters.current.scope, headless: filters.current.headless };
  const place = describeFilter(filter);
  const { label, since, until } = answered(
    await window.showQuickPick(periodsOf(new Date()), { title: `Recap of ${place}` }),
  );
  const { days } = await server.request("session/recap", { ...selectionOf(filter), since, until });
  if (days.length === 0) {
    return notify("information", `${label}: no session in ${place} has a message.`);
  }
  const items: (QuickPickItem & { session?: Session })[] = [
    { label: "Open as Markdown", iconPath: new ThemeIcon("markdown") },
    ...days.flatMap(({ date, sessions }) => [
      { label: dayName(date), kind: QuickPickItemKind.Separator },
      ...byProject(sessions).flatMap(([project, members]) =>
        members.map((session) => ({
          ...sessionChoice(session, project),
          detail: plainText(workOf(session)) || undefined,
          session,
        })),
      ),
    ]),
  ];
  const options = { title: `${label} in ${place}`, matchOnDescription: true, matchOnDetail: true };
  const { session } = answered(await window.showQuickPick(items, options));
  if (session) {
    readers.open(session);
  } else {
    const content = recapMarkdown(days);
    await window.showTextDocument(
      await workspace.openTextDocument({ language: "markdown", content }),
    );
  }
}
