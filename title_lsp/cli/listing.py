"""`list` and `search`."""

import json
import sys
from argparse import Namespace

from title_lsp.app.listing import LONGEST_QUERY, Listing, Request
from title_lsp.cli.library import Library, count
from title_lsp.errors import Failure
from title_lsp.text import safe_line, safe_text

_SCREENFUL = 30


def run(options: Namespace) -> int:
    query = safe_line(" ".join(options.query))
    if len(query) > LONGEST_QUERY:
        raise Failure("invalid_params", f"The query is over {LONGEST_QUERY} characters.")
    library = Library.open(options)
    as_table = sys.stdout.isatty() and not options.json
    limit = options.limit or (_SCREENFUL if as_table else sys.maxsize - 1)
    result = Listing(library.catalog).page(Request(library.select(options.all), limit, query))
    rows = result["sessions"]
    if options.json:
        print(json.dumps(result))
    elif not rows:
        print(safe_text(_where_we_looked(library, options.all, query)))
    elif as_table:
        from title_lsp.cli.table import print_table

        every_id = library.catalog.queries.session_ids(library.select(True))
        print_table(rows, every_id, result["total"], with_folders=options.all)
    else:
        for row in rows:
            kind = row.get("titleSource", "named") if "title" in row else "untitled"
            fields = [row["sessionId"], row["agent"], row["updatedAt"], kind, row["label"]]
            print(*fields, *([row["snippet"]] if "snippet" in row else []), sep="\t")
    return 0


def _where_we_looked(library: Library, everywhere: bool, query: str) -> str:
    where = "any project" if everywhere else f"{library.workspace.folders[0]} or its worktrees"
    lines = [f"No sessions{' match' if query else ''} in {where}. Looked in:"]
    for agent in library.catalog.agents:
        lines.append(f"  {agent.root}{'' if agent.root.is_dir() else ' (not there)'}")
    anywhere = library.catalog.queries.page(library.select(True), query, None, 0).total
    if anywhere:
        lines.append(f"Add --all for {count(anywhere, 'session')} in other folders.")
    return "\n".join(lines)
