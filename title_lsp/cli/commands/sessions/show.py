"""`show` prints a session's dialog, through a pager if it is long."""

import json
import os
import shlex
import signal
import subprocess
import sys
from argparse import Namespace

from rich.console import Console
from rich.text import Text

from title_lsp.cli.context import find_session, open_library
from title_lsp.protocol.results import DialogMessage
from title_lsp.system.programs import find_program

_COLOURS = {
    "user": "cyan",
    "assistant": "green",
    "command": "yellow",
    "file": "yellow",
    "error": "red",
    "commit": "yellow",
}


def run(options: Namespace) -> int:
    library = open_library(options)
    session = find_session(library, options.id)
    row, entries = library.row(session), library.read_whole(session, steps=options.steps)
    entries = [each for each in entries if each["entry"] >= (options.start or 0)]
    if options.last is not None:
        entries = _last(entries, options.last)
    if options.json:
        print(json.dumps({**row, "messages": entries}))
        return 0
    console = Console(highlight=False, soft_wrap=True)
    marks = [row.get("titleSource") == "auto" and "auto", row["held"] and "held"]
    note = ", ".join(mark for mark in marks if mark)
    heading = Text(row.get("title", "No title yet"), style="bold")
    agent = library.agent_name(session)
    facts = [session.id, agent, row["cwd"], row.get("gitBranch"), row["updatedAt"]]
    with console.capture() as top:
        console.print(Text.assemble(heading, (f" ({note})" if note else "", "dim")))
        console.print(Text(" · ".join(filter(None, facts)), style="dim"))
    speakers = {}
    for role, colour in _COLOURS.items():
        with console.capture() as speaker:
            console.print(Text(f"\n{role.capitalize()}:", style=f"bold {colour}"))
        speakers[role] = speaker.get()
    text = top.get() + "".join(f"{speakers[each['role']]}{each['text']}\n" for each in entries)
    rows = text.count("\n") + len(text) // console.width
    if not (sys.stdout.isatty() and rows >= console.height and _page(text)):
        sys.stdout.write(text)
    return 0


def _last(entries: list[DialogMessage], count: int) -> list[DialogMessage]:
    """The last `count` messages, with the steps between and after them."""
    starts = [at for at, each in enumerate(entries) if each["role"] in ("user", "assistant")]
    if count >= len(starts):
        return entries
    return entries[starts[-count] :] if count else []


def _page(text: str) -> bool:
    """Returns False if there is no pager."""
    name, *arguments = shlex.split(os.environ.get("PAGER", "less"), posix=os.name != "nt") or [""]
    if not (program := name if os.path.isabs(name) else find_program(name)):
        return False
    # The pager has the terminal, and handles Ctrl-C itself.
    signal.signal(signal.SIGINT, lambda *_: None)
    environment = {"LESS": "FRX", **os.environ}
    subprocess.run([program, *arguments], input=text.encode(), env=environment, check=False)
    return True
