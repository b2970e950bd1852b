"""The SQLite file of opencode 1 and 2, in which each has its own tables. Kilo uses those of 1."""

import os
import sqlite3
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from title_lsp.agents.base.database import DatabaseSource, Version
from title_lsp.agents.base.foreign_database import read_only
from title_lsp.agents.base.snapshot import Whole, forked, no_session
from title_lsp.agents.opencode import dialog, rows
from title_lsp.agents.opencode.titles import OpencodeTitles, title_of
from title_lsp.agents.source import NO_PROMPT, SUBAGENT, Busy, Gone, Launch
from title_lsp.json_values import as_object
from title_lsp.session import Handle, Summary
from title_lsp.system.programs import find_program
from title_lsp.times import read_milliseconds


class Database(DatabaseSource):
    tables = rows.TABLES

    def __init__(self, name: str, database: Path, environment: Mapping[str, str]) -> None:
        self.name, self.root, self.environment = name, database, environment
        self.titles = OpencodeTitles(self.display_name, database)
        program = "opencode 1" if name == "opencode" else self.display_name
        self.caveat_elsewhere = f"{program} shows the session, but needs its folder to continue it."

    def versions(self, connection: sqlite3.Connection, only: str | None) -> Mapping[str, Version]:
        return {row.id: row.version for row in rows.sessions(connection, only).values()}

    def load(self, connection: sqlite3.Connection, session_id: str) -> Whole:
        row = rows.sessions(connection, session_id)[session_id]
        if row.parent_id:
            return no_session(self.root, SUBAGENT)
        messages = rows.messages(connection, row)
        entries, last_time = dialog.read(messages, as_object(row.revert), row.headless)
        summary = Summary(
            session_id,
            str(self.root),
            # On Windows it is stored with forward slashes.
            os.path.normpath(row.directory) if row.directory else None,
            created_at=read_milliseconds(row.created),
            updated_at=last_time,
            interactive=not row.headless,
            title=title_of(row.title),
            archived=bool(row.archived),
            skipped=None if any(entry.role == "user" for entry in entries) else NO_PROMPT,
        )
        return forked(summary, entries, rows.forked_from(connection, row), summary.created_at)

    def launch(self, session: Handle, folder: str, fork: bool = False) -> Launch | None:
        launch = self.launch_with(session.id, fork)
        # Where both are installed, `opencode` may be either, and only 2.x has this other name.
        has_both = find_program("opencode2")
        if launch and self.name == "opencode" and (has_both or fork):
            with suppress(Gone, Busy), read_only(self.root, self.tables) as connection:
                row = rows.sessions(connection, session.id).get(session.id)
                if row and row.table == rows.SECOND:
                    launch.argv[0] = "opencode2" if has_both else "opencode"
                    if fork:  # In 2.x, only the minimal interface takes --fork.
                        launch.argv.insert(1, "mini")
        return launch
