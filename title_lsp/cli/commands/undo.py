"""`undo` and `history`."""

import json
from argparse import Namespace

from title_lsp.cli.context import find_session, open_library
from title_lsp.cli.prompts import count
from title_lsp.text import safe_line

_SESSIONS_SHOWN = 10


def run(options: Namespace) -> int:
    library = open_library(options)
    session = None if options.id is None else find_session(library, options.id)
    if session and options.command == "history":
        history = library.history(session)
        if options.json:
            print(json.dumps(history))
            return 0
        for past in history["titles"]:
            kind = past.get("titleSource", "named") if "title" in past else "cleared"
            print(past.get("at", "-"), kind, past.get("title", ""), sep="\t")
        if not history["titles"]:
            print("The session has never had a title.")
        return 0

    result = library.undo(session)
    print(f"Restored {count(result['restored'], 'title')}.")
    for name in result["sessions"][:_SESSIONS_SHOWN]:
        if restored := library.find(name["sessionId"], name["agent"]):
            print(f"  {restored.id}  {library.row(restored).get('title', '(no title)')}")
    if "note" in result:
        print(safe_line(result["note"]))
    return 0
