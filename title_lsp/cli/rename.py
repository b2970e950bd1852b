"""`rename`."""

import asyncio
from argparse import Namespace

from title_lsp.app.cancellation import Token
from title_lsp.app.titles.naming import Namer
from title_lsp.app.titles.rename_args import parse_args
from title_lsp.cli.library import Library
from title_lsp.indexing.catalog import session_of
from title_lsp.session import Session
from title_lsp.text import safe_line


def run(options: Namespace) -> int:
    wish = parse_args(" ".join(options.args))
    library = Library.open(options)
    session = session_of(library.find(options.id))

    async def find() -> Session:
        return session

    namer = Namer(library.catalog, library.keeper, library.settings)
    result = asyncio.run(namer.rename(session.id, find, wish, Token()))
    print(result["title"])
    if result["held"]:
        print(f"Held: {safe_line(library.keeper.why_held(session))}.")
    return 0
