"""opencode 1 and 2. They share one SQLite file, in which each has tables of its own."""

import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from title_lsp.agents.base.database import DatabaseSource, Version
from title_lsp.agents.base.foreign_database import read_only
from title_lsp.agents.base.snapshot import Whole
from title_lsp.agents.host.folders import agent_home, walk
from title_lsp.agents.opencode import dialog, rows
from title_lsp.agents.opencode.titles import OpencodeTitles, title_of
from title_lsp.agents.source import NO_PROMPT, SUBAGENT, Busy, Gone, Launch
from title_lsp.session import Handle, Summary
from title_lsp.system.programs import find_program
from title_lsp.times import read_milliseconds


class Opencode(DatabaseSource):
    name = "opencode"
    tables = rows.TABLES
    caveat_elsewhere = "opencode 1 shows the session, but goes on only if its own folder exists."

    def __init__(self, database: Path, environment: Mapping[str, str]) -> None:
        self.root = database
        self.titles = OpencodeTitles(database)
        self.environment = environment

    def versions(self, connection: sqlite3.Connection, only: str | None) -> Mapping[str, Version]:
        return {row.id: row.version for row in rows.sessions(connection, only).values()}

    def load(self, connection: sqlite3.Connection, session_id: str) -> Whole:
        row = rows.sessions(connection, session_id)[session_id]
        if row.parent_id:
            return Summary(None, str(self.root), skipped=SUBAGENT), []
        entries, last_time = dialog.read(rows.messages(connection, row), row)
        summary = Summary(
            session_id,
            str(self.root),
            # On Windows it is stored with forward slashes.
            os.path.normpath(row.directory) if row.directory else None,
            created_at=read_milliseconds(row.created),
            updated_at=last_time,
            interactive=not row.headless,
            title=title_of(row),
            archived=bool(row.archived),
            skipped=None if any(entry.role == "user" for entry in entries) else NO_PROMPT,
        )
        return summary, entries

    def launch(self, session: Handle, folder: str, fork: bool = False) -> Launch | None:
        launch = self.launch_with(session.id, fork)
        # Where both are installed, `opencode` may be either, and only 2.x has this other name.
        has_both = find_program("opencode2")
        if launch and (has_both or fork):
            with suppress(Gone, Busy), read_only(self.root, self.tables) as connection:
                row = rows.sessions(connection, session.id).get(session.id)
                if row and row.table == rows.SECOND:
                    launch.argv[0] = "opencode2" if has_both else "opencode"
                    if fork:  # In 2.x, only the minimal interface takes --fork.
                        launch.argv.insert(1, "mini")
        return launch


def sources(home: Path | None) -> Iterator[Opencode]:
    """`home` is a folder that holds the databases, or one database."""
    if home is None:
        # The same on macOS and Windows: opencode follows XDG everywhere.
        folder = agent_home("XDG_DATA_HOME", ".local/share") / "opencode"
        chosen = os.environ.get("OPENCODE_DB")
        usual = folder / (chosen if chosen and chosen != ":memory:" else "opencode.db")
        yield Opencode(usual, {})
    else:
        home = home.absolute()
        folder, usual = (
            (home.parent, home) if home.suffix == ".db" else (home, home / "opencode.db")
        )
        yield _pointed_at(usual)
    if usual != home:
        # Builds of other release channels have a file each.
        yield from map(_pointed_at, sorted(walk(folder, ("opencode-*.db",))))


def _pointed_at(database: Path) -> Opencode:
    environment = {"OPENCODE_DB": str(database)}
    if database.parent.name == "opencode":
        # The account's sign-in and snapshots lie beside the database.
        environment["XDG_DATA_HOME"] = str(database.parent.parent)
    return Opencode(database, environment)
