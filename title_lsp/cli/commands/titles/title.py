"""`title` titles many sessions in one run."""

import asyncio
import logging
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import ceil

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from title_lsp.app.cancellation import Token
from title_lsp.app.library import Library
from title_lsp.app.titles.backlog import Backlog, RunProgress
from title_lsp.app.titles.selecting import BacklogRequest
from title_lsp.cli.context import filters_in, open_sessions
from title_lsp.cli.prompts import Refusal, confirm, count, inform
from title_lsp.errors import Failure
from title_lsp.protocol.results import TitleAllResult
from title_lsp.text import safe_line


def run(options: Namespace) -> int:
    library, sessions = open_sessions(options, deliver=not options.dry_run)
    names = [(session.id, session.agent) for session in sessions] if options.ids else None
    filters = filters_in(options)
    if hint := library.list_sessions(filters, limit=1).get("hint"):
        inform(hint)
    request = BacklogRequest(filters, names, options.limit, options.redo, options.stale)
    backlog = asyncio.run(library.plan_titles(request))
    if options.dry_run or not backlog.sessions:
        is_anywhere = options.ids or filters.scope == "all"
        where = "" if is_anywhere else " in this folder; --all takes every project"
        print(f"{count(len(backlog.sessions), 'session')} to title{where}.", flush=True)
        if sessions and not backlog.sessions:
            inform("title-lsp rename ID --auto replaces a session's title.")
        if library.settings.fast_model == "builtin":
            asyncio.run(_preview(backlog))
        for line in describe_cost(backlog.estimate()):
            inform(line)
        return 0
    print(*_describe_run(library, backlog), sep="\n", flush=True)
    if not (options.yes or confirm("Go ahead?")):
        raise Refusal("Nothing was titled. To go ahead without being asked, add --yes.")

    with _progress_bar(len(backlog.sessions)) as show:
        result = asyncio.run(library.closing(backlog.run(Token(), show)))
    print(f"Titled {result['titled']} of {count(result['untitled'], 'session')}.", flush=True)
    if result["failed"]:
        inform(f"{result['failed']} failed. The causes are in {library.folders.debug}.")
    for failed in result.get("failures", []):
        cause = safe_line(failed["message"])
        print(f"  {failed['sessionId']}  {failed['label']}: {cause}", file=sys.stderr)
    if result["titled"] and sys.stderr.isatty():
        inform("title-lsp undo takes the run back.")
    return 1 if result["failed"] else 0


@contextmanager
def _progress_bar(total: int) -> Iterator[Callable[[RunProgress], None]]:
    def show(progress: RunProgress) -> None:
        waiting = ceil(progress.waiting)
        doing = f"Waiting {waiting} s for the model" if waiting else "Titling"
        bar.update(task, completed=progress.done, description=doing)

    console = Console(stderr=True)
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn()
    bar = Progress(
        *columns, TimeRemainingColumn(), console=console, disable=not console.is_terminal
    )
    task = bar.add_task("Titling", total=total)
    try:
        with bar:
            # Rich has replaced sys.stderr with a stream that prints above the bar.
            _log_to_stderr()
            yield show
    finally:
        _log_to_stderr()


def _log_to_stderr() -> None:
    for handler in logging.getLogger().handlers:
        if isinstance(handler, logging.StreamHandler):
            handler.setStream(sys.stderr)


async def _preview(backlog: Backlog) -> None:
    for session in backlog.sessions:
        title = await backlog.preview(session)
        if isinstance(title, Failure):
            title = f"(no title: {safe_line(str(title))})"
        print(session.id, session.agent, title, sep="\t")


def describe_cost(estimate: TitleAllResult) -> Iterator[str]:
    if calls := estimate.get("calls"):
        tokens = estimate["inputTokens"]
        yield f"That takes about {count(calls, 'call')} and {tokens:,} input tokens."
    if "note" in estimate:
        yield estimate["note"]


def _describe_run(library: Library, backlog: Backlog) -> Iterator[str]:
    is_offline, described = "host" not in library.model(), library.describe()
    model = "the builtin titler" if is_offline else library.settings.fast_model
    yield f"This titles {count(len(backlog.sessions), 'session')} with {model}."
    yield from describe_cost(backlog.estimate())
    yield described["sends"]
    found = {session.agent for session in backlog.sessions} - {"editor"}
    names = sorted(
        f"{agent['displayName']} ({agent['name']})"
        for agent in described["agents"]
        if agent["name"] in found and agent["titles"] == "agent"
    )
    if names and not is_offline and library.settings.write_back:
        yield f"The titles are added to the files of: {', '.join(names)}."
    else:
        yield "No agent's files will change."
