"""A chat's name and workspace. Cursor's editor has stored them in three different places."""

import sqlite3
from contextlib import suppress
from pathlib import Path

from title_lsp.agents.base.foreign_database import database_stamp, read_only, table_names
from title_lsp.agents.host.folders import walk
from title_lsp.agents.source import Busy, Gone
from title_lsp.json_values import Record, as_object, objects

_ITEM = "SELECT value FROM ItemTable WHERE key = ?"


class Headers:
    def __init__(self, workspaces: Path) -> None:
        self._workspaces = workspaces
        self._list: tuple[object, dict[str, Record]] = (None, {})
        self._by_workspace: dict[Path, tuple[object, dict[str, Record]]] = {}

    def shared(self, connection: sqlite3.Connection, only: str | None) -> dict[str, Record]:
        """Version 3.0 has one list for all chats. The table of newer versions overrides it."""
        tables, stored = table_names(connection), None
        if "ItemTable" in tables:
            stored = connection.execute(_ITEM, ["composer.composerHeaders"]).fetchone()
        if stored != self._list[0]:
            self._list = stored, _listed(stored)
        listed = self._list[1]
        headers = {only: listed.get(only, {})} if only else dict(listed)
        if "composerHeaders" in tables:
            where, values = (" WHERE composerId = ?", [only]) if only else ("", [])
            rows = connection.execute("SELECT * FROM composerHeaders" + where, values)
            columns = [column[0] for column in rows.description]
            for row in rows:
                header = dict(zip(columns, row, strict=True))
                headers[header.get("composerId", "")] = header
        return headers

    def in_workspace(self, chat: str) -> Record:
        """Up to 2.6, each workspace listed its chats in a database of its own."""
        if header := self._find(chat):
            return header
        for path in walk(self._workspaces, ("*", "state.vscdb")):
            stamp = database_stamp(path)
            if stamp != self._by_workspace.get(path, (None,))[0]:
                with suppress(Busy, Gone), read_only(path, ["ItemTable"]) as connection:
                    stored = connection.execute(_ITEM, ["composer.composerData"]).fetchone()
                    self._by_workspace[path] = stamp, _listed(stored)
        return self._find(chat)

    def _find(self, chat: str) -> Record:
        for path, (_, headers) in list(self._by_workspace.items()):
            if chat in headers:
                return headers[chat] | {"workspaceId": path.parent.name}
        return {}


def _listed(row: tuple[object] | None) -> dict[str, Record]:
    headers = objects(as_object(row and row[0]).get("allComposers"))
    return {str(header.get("composerId")): header for header in headers}
