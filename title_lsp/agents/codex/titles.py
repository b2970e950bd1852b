"""Codex's names are read from its database, and written through its app-server."""

import os
from pathlib import Path

from title_lsp.agents.base.file_source import reading_file
from title_lsp.agents.codex.app_server import MISSING, app_server
from title_lsp.agents.codex.names import Names
from title_lsp.agents.codex.rollout_files import ARCHIVE, is_first_format
from title_lsp.agents.parsing.entries import read_title
from title_lsp.agents.source import Changed, TitleScan, TitleStore, Unsafe
from title_lsp.session import Handle, Title
from title_lsp.system.programs import find_program


class CodexTitles(TitleStore):
    is_slow = True

    def __init__(self, home: Path, names: Names) -> None:
        self._home, self._names = home, names

    def read(self, session: Handle) -> TitleScan:
        with reading_file(session.ref):
            os.lstat(session.ref)
        return TitleScan(read_title(self._names.current(reread=True).names.get(session.id), None))

    def stored_form(self, title: Title, replacing: Title | None) -> Title:
        return Title(title.text, None)

    def write_blocker(self, session: Handle) -> str | None:
        if Path(session.ref).parent.name == ARCHIVE:
            return "Codex does not name an archived thread"
        if is_first_format(Path(session.ref)):
            return "the session is in a format that Codex no longer reads"
        return None if find_program("codex") else MISSING

    def write(self, session: Handle, title: Title | None, replacing: Title | None) -> None:
        with app_server(self._home) as call:
            # Starting took a while, and the user may have named the thread meanwhile.
            if self.read(session).title != replacing:
                raise Changed
            call("thread/name/set", {"threadId": session.id, "name": title.text if title else ""})
        if self.read(session).title == replacing:
            raise Unsafe("Codex accepted the name, but did not store it where title-lsp looks")
