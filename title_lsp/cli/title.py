"""`title`."""

import asyncio
from argparse import Namespace

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from title_lsp.app.cancellation import Token
from title_lsp.app.titles.backlog import Backlog, untitled_sessions
from title_lsp.app.titles.naming import Namer
from title_lsp.cli.library import Library, Refusal, confirm, count
from title_lsp.providers.endpoint import resolve_endpoint
from title_lsp.session import Session


def run(options: Namespace) -> int:
    library = Library.open(options, deliver=not options.dry_run)
    selection = library.select(options.all)
    sessions = untitled_sessions(library.catalog, selection, redo=options.redo, limit=options.limit)
    if options.dry_run or not sessions:
        where = "" if options.all else " in this folder; --all takes every project"
        print(f"{count(len(sessions), 'session')} to title{where}.")
        return 0
    print(_plan(library, sessions))
    if not (options.yes or confirm("Go ahead?")):
        raise Refusal("Nothing was titled. To go ahead without being asked, add --yes.")

    console = Console()
    columns = ("Titling", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    with Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=len(sessions))
        backlog = Backlog(
            library.catalog,
            Namer(library.catalog, library.keeper, library.settings),
            sessions,
            redo=options.redo,
            progress=lambda done: bar.update(task, completed=done),
        )
        result = asyncio.run(backlog.run(Token()))
    print(f"Titled {result['titled']} of {count(result['untitled'], 'session')}.")
    if result["failed"]:
        print(f"{result['failed']} failed. The causes are in {library.folders.debug}.")
    return 1 if result["failed"] else 0


def _plan(library: Library, sessions: list[Session]) -> str:
    endpoint = resolve_endpoint(library.settings)
    how_many = count(len(sessions), "session")
    if endpoint:
        lines = [
            f"This titles {how_many} with {library.settings.fast_model}.",
            f"An excerpt of each, up to 1000 characters, is sent to {endpoint.host}.",
        ]
    else:
        lines = [f"This titles {how_many} with the builtin titler. Nothing leaves this machine."]
    found = {session.agent for session in sessions} - {library.catalog.editor.name}
    if found and endpoint and library.settings.write_back:
        names = sorted(f"{library.catalog.agent(name).display_name} ({name})" for name in found)
        lines.append(f"The titles are added to the files of: {', '.join(names)}.")
    else:
        lines.append("No agent's files will change.")
    return "\n".join(lines)
