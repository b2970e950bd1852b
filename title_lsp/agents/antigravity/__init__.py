"""Antigravity CLI. A session is a database, beside a log that leaves out some of its steps."""

import codecs
import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from title_lsp.agents.antigravity.database import read_database
from title_lsp.agents.antigravity.log import log_entries
from title_lsp.agents.base.document import DocumentSource
from title_lsp.agents.base.foreign_database import database_stamp, read_only
from title_lsp.agents.base.snapshot import Whole, dated, no_session
from title_lsp.agents.host.folders import walk
from title_lsp.agents.host.small_files import cached_until_changed, read_text
from title_lsp.agents.parsing.entries import read_title
from title_lsp.agents.source import COPY, Launch, Source, Watch
from title_lsp.json_values import as_object, text_in
from title_lsp.session import Handle, Summary
from title_lsp.system.files import file_stamp

_LOGS = (".system_generated", "logs")
_LOG_NAMES = ("transcript.jsonl", "transcript_full.jsonl")
_TITLE = re.compile(r'(?:^|\s)title\s*:\s*"((?:\\.|[^"\\])*)"')


def sources(home: Path | None) -> list[Source]:
    return [Antigravity(home or Path.home() / ".gemini" / "antigravity-cli")]


class Antigravity(DocumentSource):
    """A ref is the first of a session's `_places` that exists."""

    name = "antigravity"
    layout = ("brain", "*", *_LOGS, "transcript*.jsonl")

    def __init__(self, root: Path) -> None:
        self.root = root

    def _places(self, session_id: str) -> list[Path]:
        logs = self.root.joinpath("brain", session_id, *_LOGS)
        return [*(logs / name for name in _LOG_NAMES), self._database(session_id)]

    def _database(self, session_id: str) -> Path:
        return self.root / "conversations" / f"{session_id}.db"

    def _annotation(self, session_id: str) -> Path:
        return self.root / "annotations" / f"{session_id}.pbtxt"

    def watches(self) -> Sequence[Watch]:
        return [self.root / name for name in ("brain", "conversations", "annotations")]

    def transcripts(self) -> Iterator[Path]:
        found = (*walk(self.root, self.layout), *walk(self.root, ("conversations", "*.db")))
        return (path for each in set(map(_id_of, found)) for path in self.paths_for(each))

    def is_transcript(self, path: Path) -> bool:
        return path in self._places(_id_of(path))

    def paths_for(self, session_id: str) -> Iterable[Path]:
        return [*filter(os.path.lexists, self._places(session_id))][:1]

    def affected(self, changed: Path) -> Iterable[Path]:
        return self._places(_id_of(changed))

    def sidecar(self, path: Path) -> object:
        *logs, database = self._places(session_id := _id_of(path))
        folder = None if database.exists() else self._folder_in_history(session_id)
        stamps = map(file_stamp, (*logs, self._annotation(session_id)))
        return database_stamp(database), *stamps, folder

    def load(self, path: Path, sidecar: object) -> Whole:
        session_id = _id_of(path)
        is_replaced = self.is_transcript(path) and path not in self.paths_for(session_id)
        # Sync tools add to the name of a copy.
        if is_replaced or "." in session_id:
            return no_session(path, COPY)
        summary, database = Summary(session_id, str(path)), self._database(session_id)
        entries = read_database(database, summary) if database.exists() else []
        if not summary.session_id:
            return summary, []
        if not entries and path != database:
            # Early versions encrypted a session, and left only its log readable.
            entries = log_entries(filter(Path.exists, map(path.with_name, _LOG_NAMES)))
        summary.cwd = summary.cwd or self._folder_in_history(session_id)
        # This does not tell a typed name from its own title, so only a known title is auto.
        named = read_title(_title_in(self._annotation(session_id)), None)
        if named and not (summary.title and summary.title.text == named.text):
            summary.title = named
        return dated(summary, entries)

    def _folder_in_history(self, session_id: str) -> str | None:
        return _folders_in(self.root / "history.jsonl").get(session_id)

    def launch(self, session: Handle, folder: str, fork: bool = False) -> Launch | None:
        return self.launch_with(session.id, fork)

    def files(self, session: Handle) -> list[Path]:
        """A database is only ever a side file, since those never replace one that exists."""
        *logs, database = self._places(session.id)
        files = [*logs, database, database.with_suffix(".pb"), self._annotation(session.id)]
        files += walk(self.root, ("brain", session.id, "*.md"))
        return [] if session.ref == str(database) else [*filter(os.path.isfile, files)]

    def open_file(self, name: str) -> IO[bytes]:
        """The latest steps are in the write-ahead log, so a database is kept with them in it."""
        if not (name.endswith(".db") and os.path.exists(name)):
            return super().open_file(name)
        with read_only(Path(name)) as connection:
            return io.BytesIO(connection.serialize())


def _id_of(path: Path) -> str:
    return path.parents[2].name if path.parent.name == _LOGS[-1] else path.stem


def _title_in(annotation: Path) -> str:
    """The text format of protocol buffers escapes a string as a Python literal does."""
    with suppress(ValueError):
        if field := _TITLE.search(read_text(annotation)):
            return codecs.escape_decode(field[1].encode())[0].decode(errors="replace")
    return ""


@cached_until_changed
def _folders_in(history: Path) -> dict[str | None, str | None]:
    prompts = map(as_object, reversed(read_text(history).split("\n")))
    return {text_in(each, "conversationId"): text_in(each, "workspace") for each in prompts}
