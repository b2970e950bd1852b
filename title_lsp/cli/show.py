"""`show`."""

import json
from argparse import Namespace

from rich.console import Console
from rich.text import Text

from title_lsp.cli.opening import find_session, open_library

_COLOURS = {"user": "cyan", "assistant": "green", "error": "red"}


def run(options: Namespace) -> int:
    library = open_library(options)
    session = find_session(library, options.id)
    row, entries = library.row(session), library.read_whole(session, steps=options.steps)
    if options.json:
        print(json.dumps({**row, "messages": entries}))
        return 0
    console = Console(highlight=False, soft_wrap=True)
    marks = [row.get("titleSource") == "auto" and "auto", row["held"] and "held"]
    note = ", ".join(mark for mark in marks if mark)
    heading = Text(row.get("title", "No title yet"), style="bold")
    console.print(Text.assemble(heading, (f" ({note})" if note else "", "dim")))
    agent = library.agent_name(session)
    facts = [session.id, agent, row["cwd"], row.get("gitBranch"), row["updatedAt"]]
    console.print(Text(" · ".join(filter(None, facts)), style="dim"))
    for entry in entries:
        colour = _COLOURS.get(entry["role"], "yellow")
        console.print(Text(f"\n{entry['role'].capitalize()}:", style=f"bold {colour}"))
        print(entry["text"])
    return 0
