"""What every command starts from: the settings, an index that is up to date, and a session."""

import os
import sys
from argparse import Namespace

from title_lsp.app.library import Library
from title_lsp.app.sessions.filters import Filters, is_whole_path
from title_lsp.cli.prompts import Refusal, warn
from title_lsp.errors import not_found
from title_lsp.session import Handle
from title_lsp.settings import COMMAND_LINE
from title_lsp.text import safe_line

_CANDIDATES_SHOWN = 8


def make_library(options: Namespace) -> Library:
    try:
        return Library(options.flags, COMMAND_LINE, [os.getcwd()])
    except FileNotFoundError:
        raise Refusal("The current folder is gone. Change to one that exists.") from None


def checked_library(options: Namespace) -> Library:
    library = make_library(options)
    for warning in library.warnings:
        warn(warning)
    refuse_mistakes(library)
    return library


def refuse_mistakes(library: Library) -> None:
    if library.mistakes:
        raise Refusal(" ".join(library.mistakes))


def open_library(options: Namespace, *, deliver: bool = True) -> Library:
    library = checked_library(options)
    library.scan(warn)
    if deliver:
        library.deliver_titles()
    return library


def open_sessions(options: Namespace, *, deliver: bool = True) -> tuple[Library, list[Handle]]:
    """For a command that takes several ids, or `-` for ids on standard input."""
    # Read first: the command before this one in a pipe may still be scanning.
    names = [name for given in options.ids for name in (_read_ids() if given == "-" else [given])]
    library = open_library(options, deliver=deliver)
    return library, list(dict.fromkeys(find_session(library, name) for name in names))


def _read_ids() -> list[str]:
    """Ids between spaces or on lines of their own, or the rows that `list` prints in a pipe."""
    lines = sys.stdin.buffer.read().decode("utf-8-sig", errors="replace").splitlines()
    return [name for line in lines for name in line.strip().partition("\t")[0].split()]


def filters_in(options: Namespace) -> Filters:
    folder = options.folder
    if folder and (folder.startswith(".") or os.sep in folder) and os.path.isdir(folder):
        folder = os.path.abspath(folder)
    is_any_project = options.all or folder or options.commit or is_whole_path(options.file or "")
    return Filters(
        "all" if is_any_project else "workspace",
        [name for names in options.agent for name in names.split(",")] or None,
        folder,
        options.branch,
        options.since,
        options.until,
        hidden=options.hidden,
        file=options.file,
        commit=options.commit,
        kinds=[kind for kinds in options.kinds for kind in kinds.lower().split(",")] or None,
    )


def find_session(library: Library, name: str, *, or_title: bool = False) -> Handle:
    """By an id or a unique prefix of one, which `AGENT:` may precede, or `.`."""
    if name == ".":
        return library.current()
    agent, _, prefix = safe_line(name).rpartition(":")
    sessions = library.starting_with(prefix, agent or None) if prefix else []
    exact = [session for session in sessions if session.id == prefix]
    sessions = exact or (library.titled(name) if or_title else []) or sessions
    if not sessions:
        raise not_found(name)
    if len(sessions) > 1:
        lines = [
            f"  {session.agent}:{session.id}  {library.row(session)['label']}"
            for session in sessions[:_CANDIDATES_SHOWN]
        ]
        heading = f"{name} is ambiguous: {len(sessions)} sessions match it. Give more of one:"
        raise Refusal("\n".join([heading, *lines]))
    return sessions[0]
