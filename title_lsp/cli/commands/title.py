"""`title`."""

import asyncio
from argparse import Namespace
from math import ceil

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from title_lsp.app.cancellation import Token
from title_lsp.app.library import Library
from title_lsp.app.titles.backlog import RunProgress
from title_lsp.cli.context import filters_in, open_library
from title_lsp.cli.prompts import Refusal, confirm, count
from title_lsp.errors import Failure
from title_lsp.session import Handle
from title_lsp.text import safe_line


def run(options: Namespace) -> int:
    library, filters = open_library(options, deliver=not options.dry_run), filters_in(options)
    sessions = library.untitled(filters, redo=options.redo, limit=options.limit)
    if options.dry_run or not sessions:
        where = "" if filters.scope == "all" else " in this folder; --all takes every project"
        print(f"{count(len(sessions), 'session')} to title{where}.")
        if library.settings.fast_model == "builtin":
            asyncio.run(_preview(library, sessions))
        return 0
    print(_plan(library, sessions))
    if not (options.yes or confirm("Go ahead?")):
        raise Refusal("Nothing was titled. To go ahead without being asked, add --yes.")

    def show(headway: RunProgress) -> None:
        doing = f"Waiting {ceil(headway.waiting)} s for the model" if headway.waiting else "Titling"
        bar.update(task, completed=headway.done, description=doing)

    console, desk = Console(), library.titles
    columns = (
        TextColumn("{task.description}"),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
    )
    with Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task("Titling", total=len(sessions))
        work = desk.title_all(sessions, redo=options.redo, token=Token(), progress=show)
        result = asyncio.run(desk.closing(work))
    print(f"Titled {result['titled']} of {count(result['untitled'], 'session')}.")
    if result["failed"]:
        print(f"{result['failed']} failed. The causes are in {library.folders.debug}.")
    for failed in result.get("failures", []):
        print(f"  {failed['sessionId']}  {failed['label']}: {safe_line(failed['message'])}")
    if result["titled"] and console.is_terminal:
        print("title-lsp undo takes the run back.")
    return 1 if result["failed"] else 0


async def _preview(library: Library, sessions: list[Handle]) -> None:
    for session in sessions:
        try:
            title = await library.titles.preview(session)
        except Failure as failure:
            title = f"(no title: {safe_line(str(failure))})"
        print(session.id, session.agent, title, sep="\t")


def _plan(library: Library, sessions: list[Handle]) -> str:
    is_offline, described = "host" not in library.model(), library.describe()
    model = "the builtin titler" if is_offline else library.settings.fast_model
    lines = [f"This titles {count(len(sessions), 'session')} with {model}.", described["sends"]]
    found = {session.agent for session in sessions} - {"editor"}
    names = sorted(
        f"{agent['displayName']} ({agent['name']})"
        for agent in described["agents"]
        if agent["name"] in found and agent["titles"] == "agent"
    )
    if names and not is_offline and library.settings.write_back:
        lines.append(f"The titles are added to the files of: {', '.join(names)}.")
    else:
        lines.append("No agent's files will change.")
    return "\n".join(lines)
