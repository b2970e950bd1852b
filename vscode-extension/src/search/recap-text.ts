import type { RecapDay, RecapSession } from "../protocol.generated";
import { learnProjects, projectName } from "../view/projects";
import { counted, joined } from "../wording";

const MAX_FILES = 12;

export interface Period {
  label: string;
  since: string;
  until?: string;
}

/** By the local calendar. A week starts on Monday. */
export function periodsOf(now: Date): Period[] {
  const midnight = (daysAgo: number) =>
    new Date(now.getFullYear(), now.getMonth(), now.getDate() - daysAgo).toISOString();
  const sinceMonday = (now.getDay() + 6) % 7;
  return [
    { label: "The last 7 days", since: midnight(6) },
    { label: "Today", since: midnight(0) },
    { label: "Yesterday", since: midnight(1), until: midnight(0) },
    { label: "Last week", since: midnight(sinceMonday + 7), until: midnight(sinceMonday) },
    { label: "The last 30 days", since: midnight(29) },
  ];
}

export function dayName(date: string): string {
  const options = { weekday: "long", month: "long", day: "numeric" } as const;
  return new Date(`${date}T12:00`).toLocaleDateString("en", options);
}

export function byProject(sessions: RecapSession[]): [string, RecapSession[]][] {
  learnProjects(sessions);
  return [...new Set(sessions.map(projectName))].map((project) => [
    project,
    sessions.filter((session) => projectName(session) === project),
  ]);
}

/** One line, which leads with the commits since they say most. */
export function workOf({ commits, files }: RecapSession): string {
  const names = files.map((file) => file.split(/[/\\]/).at(-1)).join(", ");
  return joined(" · ", [
    ...commits.map(({ subject }) => subject),
    names && `${counted(files.length, "file")}: ${names}`,
  ]);
}

export function recapMarkdown(days: RecapDay[]): string {
  const lines = days.flatMap(({ date, sessions }) => [
    `## ${dayName(date)}\n`,
    ...byProject(sessions).flatMap(([project, members]) => [
      `### ${escaped(project)}\n`,
      `${members.flatMap(sessionLines).join("\n")}\n`,
    ]),
  ]);
  return lines.join("\n");
}

function sessionLines({ label, commits, files }: RecapSession): string[] {
  const more = files.length > MAX_FILES && `${files.length - MAX_FILES} more`;
  const changed = joined(", ", [...files.slice(0, MAX_FILES).map(escaped), more]);
  return [
    `- ${escaped(label)}`,
    ...commits.map(({ hash, subject }) => `  - Commit ${escaped(`${hash} ${subject}`)}`),
    ...(changed ? [`  - Changed ${changed}`] : []),
  ];
}

/** A session's text must not become a link, an image or HTML in the Markdown preview. */
function escaped(text: string): string {
  return text.replace(/\s+/g, " ").replace(/[\\`*_[\]<>&#~$]/g, "\\$&");
}
