"""The JSON files that opencode used before 1.2. An upgrade does not always move them all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from title_lsp.agents.base.document import DocumentSource, read_document
from title_lsp.agents.base.foreign_database import read_only
from title_lsp.agents.base.snapshot import Whole, no_session
from title_lsp.agents.host.folders import walk
from title_lsp.agents.host.small_files import read_text
from title_lsp.agents.opencode import dialog, rows
from title_lsp.agents.opencode.titles import title_of
from title_lsp.agents.source import COPY, SUBAGENT, Busy, Gone, Launch
from title_lsp.json_values import Record, as_object, object_in, text_in
from title_lsp.session import Handle, Summary
from title_lsp.system.files import file_stamp
from title_lsp.times import read_milliseconds


class Storage(DocumentSource):
    layout = ("*", "*.json")

    def __init__(self, name: str, databases: list[Path], environment: dict[str, str]) -> None:
        self.name, self._databases, self.environment = name, databases, environment
        self._storage = databases[0].parent / "storage"
        self.root = self._storage / "session"

    def paths_for(self, session_id: str) -> Iterable[Path]:
        return walk(self.root, ("*", f"{session_id}.json"))

    def outside_stamp(self) -> bool:
        """Whether opencode has been upgraded, after which it no longer reads these files."""
        return any(map(os.path.exists, self._databases))

    def sidecar(self, path: Path) -> object:
        return self.outside_stamp(), file_stamp(self._storage / "message" / path.stem)

    def load(self, path: Path, sidecar: object) -> Whole:
        for database in self._databases:
            with suppress(Gone, Busy), read_only(database, rows.TABLES) as connection:
                if any(row.last_created for row in rows.sessions(connection, path.stem).values()):
                    return no_session(path, COPY)
        session = as_object(read_document(path))
        if session.get("parentID"):
            return no_session(path, SUBAGENT)
        revert, times = object_in(session, "revert"), object_in(session, "time")
        # These files do not mark `opencode run`, so a prompt in quotes is taken to come from it.
        entries, last_time = dialog.read(self._messages(path.stem), revert, headless=True)
        summary = Summary(
            path.stem,
            str(path),
            text_in(session, "directory"),
            created_at=read_milliseconds(times.get("created")),
            updated_at=last_time,
            title=title_of(session.get("title")),
            archived=bool(times.get("archived")),
        )
        return summary, entries

    def _messages(self, session_id: str) -> Iterator[rows.MessageRow]:
        for message_id, data in self._records("message", session_id):
            parts = [part for _, part in self._records("part", message_id)]
            created = object_in(data, "time").get("created")
            yield rows.MessageRow(message_id, text_in(data, "role"), created, data, parts)

    def _records(self, kind: str, owner: str) -> Iterator[tuple[str, Record]]:
        """In the order in which they were made, which is that of their ids."""
        for path in sorted(walk(self._storage / kind / owner, ("*.json",))):
            yield path.stem, as_object(read_text(path))

    def launch(self, session: Handle, folder: str, fork: bool = False) -> Launch | None:
        return None if self.outside_stamp() else self.launch_with(session.id, fork)
