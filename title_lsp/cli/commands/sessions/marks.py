"""`pin`, `unpin`, `hide`, `unhide` and `forget`."""

from argparse import Namespace

from title_lsp.app.library import Library
from title_lsp.cli.context import find_session, open_library, open_sessions
from title_lsp.cli.prompts import Refusal, confirm, count, inform
from title_lsp.errors import Failure
from title_lsp.protocol.results import Marks

_COMMANDS: dict[str, tuple[str, Marks]] = {
    "pin": ("Pinned", {"pinned": True}),
    "unpin": ("Unpinned", {"pinned": False}),
    "hide": ("Hid", {"hidden": True}),
    "unhide": ("Unhid", {"hidden": False}),
}


def verb_for(marks: Marks) -> str:
    verbs = [verb for verb, each in _COMMANDS.values() if each.items() <= marks.items()]
    return " and ".join(verbs).capitalize()


def run(options: Namespace) -> int:
    if options.command == "forget":
        _forget(open_library(options), options.id, options.yes)
        return 0
    library, sessions = open_sessions(options)
    verb, marks = _COMMANDS[options.command]
    result = library.mark_all(sessions, **marks)
    if len(sessions) == 1:
        print(f'{verb} "{library.row(sessions[0])["label"]}".')
    else:
        print(f"{verb} {count(len(sessions), 'session')}.")
    if options.command == "pin" and (copies := sum(map(library.has_copy, sessions))):
        kept = "A copy is" if copies == 1 else f"{copies} copies are"
        print(f"{kept} kept in {library.folders.kept}.")
    if "note" in result:
        inform(result["note"])
    if sessions and not result["marked"]:
        inform("That changed nothing, so there is nothing to undo.")
    elif sessions and options.command == "hide":
        inform("--hidden lists hidden sessions, and title-lsp undo takes this back.")
    elif options.command == "unpin" and "note" in result:
        inform("title-lsp forget ID deletes a kept copy.")
    return 0


def _forget(library: Library, name: str, is_confirmed: bool) -> None:
    try:
        session = find_session(library, name)
    except Failure as failure:
        if failure.reason != "not_found" or not (key := library.find_deleted(name)):
            raise
        what, warning, is_copied_again = f"the title of the deleted session {key.id}", "", False
    else:
        if not library.has_copy(session):
            raise Refusal("title-lsp keeps no copy of this session, and never deletes an agent's.")
        key, row = session.key, library.row(session)
        what = f'our copy of "{row["label"]}" and its past titles'
        warning = f" {library.agent_name(session)}'s stays."
        if row.get("kept"):
            warning = " It is the only one."
        is_copied_again = library.settings.keep == "all" and not row.get("kept")
    if not (is_confirmed or confirm(f"Delete {what}?{warning}")):
        raise Refusal("Nothing was deleted. To go ahead without being asked, add --yes.")
    library.forget(key)
    print(f"Deleted {what}.")
    if is_copied_again:
        inform('With keep = "all" it is copied again for as long as the agent has it.')
