"""The base of an agent whose sessions are rows of one SQLite file."""

import sqlite3
from abc import abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from title_lsp.agents.base.foreign_database import database_stamp, read_only
from title_lsp.agents.base.snapshot import Whole, reading_of
from title_lsp.agents.source import Busy, Gone, Polled, Reading, Ref, Source, Stale, Survey, Watch


class Version(NamedTuple):
    stamp: str
    """Differs whenever the session's entries or summary do."""
    modified: float


class DatabaseSource(Source):
    """`root` is the file, and a ref is a session's id."""

    tables: Collection[str] | None = None
    """The only tables that can be read, for a file whose others hold secrets."""

    @abstractmethod
    def versions(self, connection: sqlite3.Connection, only: str | None) -> Mapping[str, Version]:
        """The version of every session, or of `only` that one, by id. Must not read messages."""

    @abstractmethod
    def load(self, connection: sqlite3.Connection, session_id: str) -> Whole: ...

    def watches(self) -> Sequence[Watch]:
        return [Polled(database_stamp(self.root))]

    def candidates(self, session_id: str) -> Iterable[Ref]:
        return [session_id]

    def survey(self, known: Mapping[Ref, str], changed: Collection[Path] | None) -> Survey:
        known = dict(known.items())
        try:
            with read_only(self.root, self.tables) as connection:
                versions = self.versions(connection, None)
        except Gone:
            versions = {}
        except Busy as problem:
            return Survey(problems=[str(problem)])
        stale = [
            Stale(ref, now.modified) for ref, now in versions.items() if now.stamp != known.get(ref)
        ]
        return Survey(stale, list(known.keys() - versions.keys()))

    def stamp(self, ref: Ref) -> str | None:
        with read_only(self.root, self.tables) as connection:
            version = self.versions(connection, ref).get(ref)
        return version.stamp if version else None

    def read(self, ref: Ref, cursor: str | None) -> Reading:
        with read_only(self.root, self.tables) as connection:
            if not (version := self.versions(connection, ref).get(ref)):
                raise Gone
            whole = self.load(connection, ref)
        return reading_of(whole, cursor, *version)
