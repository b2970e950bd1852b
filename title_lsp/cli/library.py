"""What every command starts from: the settings, and an index that is up to date."""

import os
import sys
from argparse import Namespace

from title_lsp.app.titles.storing import Keeper
from title_lsp.errors import Failure
from title_lsp.folders import own_folders
from title_lsp.indexing.catalog import Catalog, not_found, unknown_agents
from title_lsp.indexing.scanner import Scanner
from title_lsp.settings import COMMAND_LINE, load_settings
from title_lsp.store.index import Row
from title_lsp.store.queries import Selection
from title_lsp.text import safe_line, shorten
from title_lsp.workspace import Workspace

_CANDIDATES_SHOWN = 8


class Refusal(Failure):
    """A failure that only the command line has, and that is no fault of usage."""

    def __init__(self, message: str) -> None:
        super().__init__("aborted", message)


def warn(message: str) -> None:
    print(f"title-lsp: warning: {safe_line(message)}", file=sys.stderr)


def confirm(question: str) -> bool:
    try:
        return input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        print()
        return False


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


class Library:
    def __init__(self, options: Namespace) -> None:
        self.folders = own_folders()
        self.loaded = load_settings(self.folders.config_file, options.flags, COMMAND_LINE)
        self.settings = self.loaded.settings
        self.warnings = [*self.loaded.warnings, *unknown_agents(self.settings.agents)]
        try:
            self.workspace = Workspace([os.getcwd()])
        except FileNotFoundError:
            raise Refusal("The current folder is gone. Change to one that exists.") from None
        self.catalog = Catalog(self.folders, self.settings.agents)
        self.keeper = Keeper(self.catalog)

    @classmethod
    def open(cls, options: Namespace, *, deliver: bool = True) -> "Library":
        library = cls(options)
        for warning in library.warnings:
            warn(warning)
        if library.loaded.mistakes:
            raise Refusal(" ".join(library.loaded.mistakes))
        Scanner(library.catalog, library.workspace, warn).scan()
        if deliver and library.settings.write_back:
            for session in library.keeper.deliverable():
                library.keeper.deliver(session)
        return library

    def select(self, everywhere: bool) -> Selection:
        return self.catalog.selection(folders=() if everywhere else self.workspace.prefixes())

    def find(self, prefix: str) -> Row:
        rows = self.catalog.queries.starting_with(self.select(True), safe_line(prefix) or "\x7f")
        rows = [row for row in rows if row.session_id == prefix] or rows
        if not rows:
            raise not_found(prefix)
        if len(rows) > 1:
            lines = [
                f"  {row.session_id}  {row.title or shorten(row.first_prompt or '', 60)}"
                for row in rows[:_CANDIDATES_SHOWN]
            ]
            heading = f"{prefix} is ambiguous: {len(rows)} ids start with it. Give more of one:"
            raise Refusal("\n".join([heading, *lines]))
        return rows[0]
