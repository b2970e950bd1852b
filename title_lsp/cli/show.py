"""`show`."""

from argparse import Namespace

from rich.console import Console
from rich.text import Text

from title_lsp.cli.library import Library
from title_lsp.indexing.catalog import session_of
from title_lsp.text import safe_line, safe_text


def run(options: Namespace) -> int:
    library = Library.open(options)
    row = library.find(options.id)
    console = Console(highlight=False, soft_wrap=True)
    marks = [row.source == "auto" and "auto", row.held and "held"]
    note = ", ".join(mark for mark in marks if mark)
    heading = Text(row.title or "No title yet", style="bold")
    console.print(Text.assemble(heading, (f" ({note})" if note else "", "dim")))
    agent = library.catalog.agent(row.agent).display_name
    facts = [row.session_id, agent, safe_line(row.cwd), row.git_branch, row.updated_at]
    console.print(Text(" · ".join(filter(None, facts)), style="dim"))
    for role, text in library.catalog.messages(session_of(row)):
        colour = "cyan" if role == "user" else "green"
        console.print(Text(f"\n{role.capitalize()}:", style=f"bold {colour}"))
        print(safe_text(text))
    return 0
