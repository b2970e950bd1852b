"""`recap`: what was done, by day and project, as Markdown."""

import json
import re
import sys
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator
from datetime import date

from title_lsp.cli.commands.sessions.listing import explain_empty
from title_lsp.cli.context import filters_in, open_library
from title_lsp.cli.prompts import count
from title_lsp.protocol.results import RecapDay, RecapResult, RecapSession

_MAX_FILES = 10
_MARKUP = re.compile(r"[\\`*\[\]<]|(?<!\w)_|_(?!\w)|^[#>+-]")


def run(options: Namespace) -> int:
    library, filters = open_library(options), filters_in(options)
    result = library.recap(filters, options.limit)
    if options.json:
        print(json.dumps(result))
    elif result["days"]:
        print(as_markdown(result))
    else:
        period = "that time" if filters.since or filters.until else "the last 7 days"
        filters = filters if filters.since or filters.until else filters._replace(since="6d")
        lines = explain_empty(library.list_sessions, filters, f"No sessions in {period}")
        print(*lines, sep="\n", file=sys.stderr)
    return 0


def as_markdown(recap: RecapResult) -> str:
    return "\n\n".join(block for day in recap["days"] for block in _day(day))


def _day(day: RecapDay) -> Iterator[str]:
    yield f"## {date.fromisoformat(day['date']):%A} {day['date']}"
    projects: dict[str, list[RecapSession]] = defaultdict(list)
    for session in day["sessions"]:
        projects[session["project"]].append(session)
    for project, sessions in projects.items():
        yield f"### {_escaped(project or 'No folder')}"
        yield "\n".join(line for session in sessions for line in _session(session))


def _session(session: RecapSession) -> Iterator[str]:
    facts = f"{session['agent']}, {count(session['turns'], 'turn')}, {_code(session['sessionId'])}"
    yield f"- {_escaped(session['label'])} ({facts})"
    if files := session["files"]:
        more = f" and {len(files) - _MAX_FILES} more" if len(files) > _MAX_FILES else ""
        yield f"  - Changed {', '.join(map(_code, files[:_MAX_FILES]))}{more}"
    for commit in session["commits"]:
        yield f"  - Commit {_code(commit['hash'][:7])} {_escaped(commit['subject'])}".rstrip()


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _code(text: str) -> str:
    return _escaped(text) if "`" in text else f"`{text}`"
