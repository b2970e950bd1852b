"""`rename` and `clear`."""

import asyncio
import sys
from argparse import Namespace

from title_lsp.app.titles.rename_args import RenameRequest, parse_args
from title_lsp.cli.context import find_session, open_library
from title_lsp.cli.prompts import Refusal, confirm
from title_lsp.protocol.results import has_typed_title
from title_lsp.text import safe_line

# A shorter prefix may be the first word of a title, typed without an id before it.
_MIN_SAFE_PREFIX = 8


def run(options: Namespace) -> int:
    is_clear = options.command == "clear"
    request: RenameRequest = "clear" if is_clear else parse_args(" ".join(options.args))
    library = open_library(options)
    session = find_session(library, options.id)
    row = library.row(session)
    is_prefix = options.id != session.id and session.id.startswith(options.id)
    if is_prefix and len(options.id) < _MIN_SAFE_PREFIX and sys.stdin.isatty():
        is_elsewhere = not library.is_in_workspace(session)
        may_be_mistake = has_typed_title(row) or options.id.isalpha() or is_elsewhere
        named = f'session {session.id}, "{row["label"]}", in {row["cwd"]}'
        if may_be_mistake and not confirm(f"{options.id} is {named}. Change its title?"):
            raise Refusal("Nothing was renamed.")

    result = asyncio.run(library.closing(library.rename(session, request)))
    print(result.get("title", "The title is cleared."), flush=True)
    if "heldReason" in result:
        print(f"Not in the agent's own list: {safe_line(result['heldReason'])}.", flush=True)
    was = f'was "{result["previous"]["title"]}"' if "previous" in result else "had no title"
    print(
        f"Session {session.id} ({library.agent_name(session)}, {row['cwd']}) {was}. "
        "title-lsp undo takes this back.",
        file=sys.stderr,
    )
    return 0
