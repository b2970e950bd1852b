"""`list`, `search`, and `find` where there is no picker."""

import json
import sys
from argparse import Namespace

from title_lsp.app.library import Library
from title_lsp.app.sessions.filters import Filters
from title_lsp.cli.context import filters_in, open_library
from title_lsp.cli.prompts import count
from title_lsp.errors import Failure
from title_lsp.protocol.results import MAX_QUERY, ListResult
from title_lsp.text import safe_line, safe_text

_SCREENFUL = 30


def run(options: Namespace) -> int:
    query = safe_line(" ".join(options.query))
    if len(query) > MAX_QUERY:
        raise Failure("invalid_params", f"The query is over {MAX_QUERY} characters.")
    library, filters = open_library(options), filters_in(options)
    as_table = sys.stdout.isatty() and not options.json

    def page(filters: Filters, limit: int) -> ListResult:
        if options.command == "find":
            return library.search(filters, query, limit, filter_words=True)
        return library.list_sessions(filters, query, limit)

    result = page(filters, options.limit or (_SCREENFUL if as_table else sys.maxsize - 1))
    rows = result["sessions"]
    if options.json:
        print(json.dumps(result))
    elif not rows:
        elsewhere = page(filters._replace(scope="all"), 1)["total"]
        print(safe_text(_where_we_looked(library, filters, query, elsewhere)))
    elif as_table:
        from title_lsp.cli.table import print_table

        with_folders = filters.scope == "all"
        print_table(rows, library.session_ids(), result["total"], with_folders=with_folders)
    else:
        for row in rows:
            kind = row.get("titleSource", "named") if "title" in row else "untitled"
            fields = [row["sessionId"], row["agent"], row["updatedAt"], kind, row["label"]]
            print(*fields, *([row["snippet"]] if "snippet" in row else []), sep="\t")
    return 0


def _where_we_looked(library: Library, filters: Filters, query: str, elsewhere: int) -> str:
    here = f"{library.workspace.folders[0]} or its worktrees"
    match = " match" if query or filters[1:] != Filters()[1:] else ""
    lines = [
        f"No sessions{match} in {'any project' if filters.scope == 'all' else here}. Looked in:"
    ]
    lines += [f"  {root}{'' if is_there else ' (not there)'}" for root, is_there in library.roots()]
    if elsewhere:
        lines.append(f"Add --all for {count(elsewhere, 'session')} in other folders.")
    return "\n".join(lines)
