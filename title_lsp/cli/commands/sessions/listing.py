"""`list`, `search`, and `find` where there is no picker."""

import json
import sys
from argparse import Namespace
from collections.abc import Callable
from functools import partial

from title_lsp.app.library import Library
from title_lsp.app.sessions.filters import Filters, take_filter_words
from title_lsp.app.sessions.finding import Reworded
from title_lsp.cli.context import filters_in, open_library
from title_lsp.cli.prompts import count, inform
from title_lsp.errors import Failure
from title_lsp.protocol.results import MAX_QUERY, ListResult
from title_lsp.text import safe_line

_SCREENFUL = 30


def run(options: Namespace) -> int:
    query = safe_line(" ".join(options.query))
    if len(query) > MAX_QUERY:
        raise Failure("invalid_params", f"The query is over {MAX_QUERY} characters.")
    library, filters = open_library(options), filters_in(options)
    as_table = sys.stdout.isatty() and not options.json
    page: Callable[..., ListResult] = partial(library.list_sessions, query=query)
    if options.command == "find":
        reworded = _reword(library, query) if options.reword else None
        page = partial(library.search, query=query, filter_words=True, reworded=reworded)

    result = page(filters, limit=options.limit or (_SCREENFUL if as_table else sys.maxsize - 1))
    rows, messages = result["sessions"], [result.get("hint")]
    if options.json:
        print(json.dumps(result))
    elif not rows:
        is_filtered = query or filters._replace(scope="workspace") != Filters()
        none = "No sessions match" if is_filtered else "No sessions"
        messages = [*explain_empty(page, filters, none)]
        if options.command == "search" and take_filter_words(query, filters)[1] != filters:
            messages.insert(0, "Filter words are plain text here. Use `title-lsp find`, or flags.")
    elif as_table:
        from title_lsp.cli.table import print_table

        print_table(
            rows, library.session_ids(), result["total"], with_projects=filters.scope == "all"
        )
    else:
        for row in rows:
            kind = row.get("titleSource", "named") if "title" in row else "untitled"
            fields = [row["sessionId"], row["agent"], row["updatedAt"], kind, row["label"]]
            print(*fields, *([row["snippet"]] if "snippet" in row else []), sep="\t")
    if "queries" in result:
        wordings = "; ".join(result["queries"])
        messages.append(f"Also searched, from {result['rewordedBy']}: {wordings}")
    elif result.get("suggestReword") and as_table:
        messages.append("Add --reword to also search in the fast model's words.")
    for message in filter(None, [*messages, result.get("note")]):
        inform(message)
    return 0


def _reword(library: Library, query: str) -> Reworded | None:
    import asyncio  # Slow to import, and only needed here.

    return asyncio.run(library.closing(library.reword(query, filter_words=True)))


def explain_empty(page: Callable[..., ListResult], filters: Filters, none: str) -> list[str]:
    """What to say when nothing was found, with the most useful hint first. `none` starts it."""
    here, everywhere = page(filters, limit=1), page(filters._replace(scope="all"), limit=1)
    lines = [here["hint"]] if "hint" in here else []
    if everywhere["total"] > here["total"]:
        others = count(everywhere["total"], "session")
        lines.append(f"{none} in this project. Add --all for {others} in other folders.")
    elif hidden := here.get("hidden") or everywhere.get("hidden"):
        flags = "--hidden" if "hidden" in here else "--all --hidden"
        lines.append(f"{none}, except {count(hidden, 'hidden session')}. Add {flags}.")
    elif none == "No sessions":
        lines.append("No sessions in any project. `title-lsp doctor` shows where it looked.")
    elif not lines:
        lines.append(f"{none} in any project.")
    return lines
