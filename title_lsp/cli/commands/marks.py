"""`pin`, `unpin`, `hide`, `unhide` and `forget`."""

from argparse import Namespace

from title_lsp.app.library import Library
from title_lsp.cli.context import find_session, open_library
from title_lsp.cli.prompts import Refusal, confirm
from title_lsp.session import Handle

_MARKS = {
    "pin": ("Pinned", {"pinned": True}),
    "unpin": ("Unpinned", {"pinned": False}),
    "hide": ("Hid", {"hidden": True}),
    "unhide": ("Unhid", {"hidden": False}),
}


def run(options: Namespace) -> int:
    library = open_library(options)
    session = find_session(library, options.id)
    if options.command == "forget":
        return _forget(library, session, options.yes)
    done, marks = _MARKS[options.command]
    row = library.mark(session, **marks)
    print(f'{done} "{row["label"]}".')
    if options.command == "hide":
        print("--hidden lists it.")
    elif options.command == "pin" and library.has_copy(session):
        print(f"A copy is kept in {library.folders.kept}.")
    elif options.command == "unpin" and row.get("kept"):
        print(f"Our copy is the only one, and stays. title-lsp forget {session.id} deletes it.")
    return 0


def _forget(library: Library, session: Handle, sure: bool) -> int:
    row = library.row(session)
    if not library.has_copy(session):
        raise Refusal("title-lsp keeps no copy of this session, and never deletes an agent's.")
    left = "It is the only one." if row.get("kept") else f"{library.agent_name(session)}'s stays."
    if not (sure or confirm(f'Delete our copy of "{row["label"]}"? {left}')):
        raise Refusal("Nothing was deleted. To go ahead without being asked, add --yes.")
    library.forget(session)
    print(f'Deleted our copy of "{row["label"]}".')
    if library.settings.keep == "all" and not row.get("kept"):
        print('With keep = "all" it is copied again for as long as the agent has it.')
    return 0
