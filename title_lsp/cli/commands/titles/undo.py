"""`undo`, `redo` and `history`."""

import json
from argparse import Namespace

from title_lsp.app.library import Library
from title_lsp.cli.commands.sessions.marks import verb_for
from title_lsp.cli.context import find_session, open_library
from title_lsp.cli.prompts import count, inform
from title_lsp.protocol.results import HistoryResult, UndoResult

_SESSIONS_SHOWN = 10


def run(options: Namespace) -> int:
    library = open_library(options)
    if options.command == "history":
        _print_history(library.history(find_session(library, options.id)), options.json)
    elif options.command == "redo":
        _print_result(library, library.redo())
    else:
        session = None if options.id is None else find_session(library, options.id)
        _print_result(library, library.undo(session))
    return 0


def _print_history(history: HistoryResult, as_json: bool) -> None:
    if as_json:
        print(json.dumps(history))
        return
    for past in history["titles"]:
        kind = past.get("titleSource", "named") if "title" in past else "cleared"
        print(past.get("at", "-"), kind, past.get("title", ""), sep="\t")
    if not history["titles"]:
        inform("The session has never had a title.")


def describe_undo(result: UndoResult) -> str:
    if marks := result.get("marks"):
        return f"{verb_for(marks)} {count(result['restored'], 'session')}."
    return f"Restored {count(result['restored'], 'title')}."


def _print_result(library: Library, result: UndoResult) -> None:
    print(describe_undo(result))
    marks = result.get("marks")
    for name in result["sessions"][:_SESSIONS_SHOWN]:
        if session := library.find(name["sessionId"], name["agent"]):
            row = library.row(session)
            print(f"  {session.id}  {row['label'] if marks else row.get('title', '(no title)')}")
    if (more := result["restored"] - _SESSIONS_SHOWN) > 0:
        print(f"  and {more} more")
    if "note" in result:
        inform(result["note"])
