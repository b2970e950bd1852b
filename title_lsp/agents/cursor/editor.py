"""The chats of Cursor's editor, in a database that can take gigabytes and changes constantly."""

import math
import os
import sqlite3
import time
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from title_lsp.agents.base.database import DatabaseSource, Version
from title_lsp.agents.base.foreign_database import read_only, table_names
from title_lsp.agents.base.snapshot import Whole, dated, no_session
from title_lsp.agents.cursor.bubbles import bubble_entries, query_of
from title_lsp.agents.cursor.dialog import is_delegated, with_opening
from title_lsp.agents.cursor.headers import Headers
from title_lsp.agents.host.editor_storage import uri_path, workspace_folder
from title_lsp.agents.parsing.entries import title_unless_prompt
from title_lsp.agents.source import NO_PROMPT, SUBAGENT, Busy, Gone, Ref, Stale, Survey, Watch
from title_lsp.json_values import (
    Record,
    as_list,
    as_object,
    object_in,
    objects,
    parse_json,
    text_in,
)
from title_lsp.session import Entry, Summary
from title_lsp.times import read_milliseconds

_CHAT = "composerData:"
# These use key ranges, which the index answers. LIKE would scan the whole table.
_CHATS = "SELECT key, rowid FROM cursorDiskKV WHERE key >= ? AND key <= ?"
_ROWS = "SELECT count(*), max(rowid) FROM cursorDiskKV WHERE key > ? AND key < ?"
_VALUE = "SELECT value FROM cursorDiskKV WHERE key = ?"
_VALUES = "SELECT value FROM cursorDiskKV WHERE key > ? AND key < ? ORDER BY key"
_KIND = "SELECT typeof(value) FROM cursorDiskKV WHERE rowid = ?"
_SUBAGENT_MARKS = ("isSubagent", "subagentInfo", "isBestOfNSubcomposer")

_DIGESTED_BYTES = 1024 * 1024
CHECKED_NEWEST = 8
CHECKED_IN_TURN = 24
_SURVEY_SHARE = 0.0003
_BURST_SECONDS = 0.1
_MAX_WAIT = 30


class _Chat(NamedTuple):
    modified: float
    row: int
    id: str
    mark: str
    """The first half of its stamp."""


class EditorChats(DatabaseSource):
    """A stamp has two halves. The first needs only the index, and every survey compares it.

    The second is a checksum, which detects a row that was updated in place. It costs a read, so
    a survey compares it for the newest chats and for a few of the others in turn.
    """

    name = "cursor"
    tables = ("cursorDiskKV", "composerHeaders", "ItemTable")

    def __init__(self, user: Path) -> None:
        self.root = user / "globalStorage" / "state.vscdb"
        self.workspaces = user / "workspaceStorage"
        self._headers = Headers(self.workspaces)
        self._turn = 0
        self._polled: Sequence[Watch] = []
        self._next_poll = -math.inf

    def watches(self) -> Sequence[Watch]:
        if not self._polled or time.monotonic() >= self._next_poll:
            self._polled = super().watches()
        return self._polled

    def survey(self, known: Mapping[Ref, str], changed: Collection[Path] | None) -> Survey:
        started = time.thread_time()
        try:
            with read_only(self.root, self.tables) as connection:
                return self._compare(connection, dict(known.items()))
        except Gone:
            return Survey(gone=list(known))
        except Busy as problem:
            return Survey(problems=[str(problem)])
        finally:
            self._throttle(time.thread_time() - started)

    def _throttle(self, spent: float) -> None:
        """A token bucket: it allows a burst of surveys, and then a fixed share of a core."""
        now = time.monotonic()
        paid_until = max(self._next_poll, now - _BURST_SECONDS / _SURVEY_SHARE)
        self._next_poll = min(paid_until + spent / _SURVEY_SHARE, now + _MAX_WAIT)

    def _compare(self, connection: sqlite3.Connection, known: dict[Ref, str]) -> Survey:
        stale: list[_Chat] = []
        same: list[_Chat] = []
        for chat in self._chats(connection, None):
            (same if known.get(chat.id, "").startswith(chat.mark) else stale).append(chat)
        same.sort(reverse=True)
        newest, older = same[:CHECKED_NEWEST], same[CHECKED_NEWEST:]
        start = self._turn if self._turn < len(older) else 0
        self._turn = start + CHECKED_IN_TURN
        checked = newest + older[start : self._turn]
        stale += [chat for chat in checked if _stamp(connection, chat) != known[chat.id]]
        gone = known.keys() - {chat.id for chat in stale + same}
        return Survey([Stale(chat.id, chat.modified) for chat in stale], list(gone))

    def versions(self, connection: sqlite3.Connection, only: str | None) -> Mapping[str, Version]:
        chats = self._chats(connection, only)
        return {chat.id: Version(_stamp(connection, chat), chat.modified) for chat in chats}

    def _chats(self, connection: sqlite3.Connection, only: str | None) -> Iterator[_Chat]:
        if "cursorDiskKV" not in table_names(connection):
            return
        headers = self._headers.shared(connection, only)
        bounds = [_CHAT + only] * 2 if only else [_CHAT, _CHAT + "\U0010ffff"]
        for key, row in connection.execute(_CHATS, bounds).fetchall():
            header = headers.get(chat := key.removeprefix(_CHAT), {})
            updated = header.get("lastUpdatedAt")
            modified = updated / 1000 if isinstance(updated, int) and 0 < updated < 1e14 else 0
            yield _Chat(modified, row, chat, f"{row} {zlib.crc32(ascii(header).encode())} ")

    def load(self, connection: sqlite3.Connection, session_id: str) -> Whole:
        chat = _value(connection, _CHAT + session_id)
        entries: list[Entry] = []
        queries: list[str] = []
        workspaces: list[object] = []
        for bubble in _bubbles(connection, session_id, chat):
            entries += bubble_entries(bubble)
            queries.append(query_of(bubble))
            workspaces = workspaces or as_list(bubble.get("workspaceUris"))
        if not (entries := with_opening(entries, queries)):
            return no_session(self.root, NO_PROMPT)
        header = self._headers.shared(connection, session_id)[session_id]
        header = header or self._headers.in_workspace(session_id)
        columns = {name: value for name, value in header.items() if value is not None}
        facts = chat | as_object(header.get("value")) | columns
        is_marked = session_id.startswith("task-") or any(map(facts.get, _SUBAGENT_MARKS))
        if is_marked or is_delegated(entries):
            return no_session(self.root, SUBAGENT)
        summary = Summary(
            session_id,
            str(self.root),
            self._folder(facts) or uri_path(next(iter(workspaces), None)),
            text_in(facts, "createdOnBranch"),
            read_milliseconds(facts.get("createdAt")),
            interactive=True,
            title=title_unless_prompt(facts.get("name") or chat.get("name"), entries),
            archived=bool(facts.get("isArchived")),
        )
        summary, entries = dated(summary, entries)
        updated_at = summary.updated_at or read_milliseconds(facts.get("lastUpdatedAt"))
        return replace(summary, updated_at=updated_at), entries

    def _folder(self, facts: Record) -> str | None:
        workspace = object_in(facts, "workspaceIdentifier")
        storage = text_in(facts, "workspaceId") or text_in(workspace, "id")
        named = uri_path(workspace.get("uri")) or text_in(object_in(workspace, "uri"), "fsPath")
        current = storage and workspace_folder(self.workspaces / storage)
        # After a project is renamed, the chat still names the old folder.
        was_moved = named and current and os.path.isdir(current) and not os.path.isdir(named)
        return current if was_moved else named or current

    def has_chat(self, chat: str) -> bool:
        """Whether the chat's messages are here. Raises Busy if the file changed during the read."""
        try:
            with read_only(self.root, self.tables) as connection:
                bubbles = _bubbles(connection, chat, _value(connection, _CHAT + chat))
                return any(entry for bubble in bubbles for entry in bubble_entries(bubble))
        except (Gone, Busy) as problem:
            if isinstance(problem, Busy) and not problem.__cause__:
                raise
            return False


def _bubbles(connection: sqlite3.Connection, chat_id: str, chat: Record) -> Iterator[Record]:
    # Turns that were edited or undone keep their rows, but leave this list.
    order = objects(chat.get("fullConversationHeadersOnly"))
    if not order and isinstance(count := object_in(chat, "headerLog").get("count"), int):
        # From 3.27 the list is in pages. Pages past `count` are left over from an undo.
        pages = connection.execute(_VALUES, _key_range("composerConvHeaders", chat_id)).fetchall()
        order = [listed for (page,) in pages for listed in objects(parse_json(page))][:count]
    for listed in order:
        bubble = text_in(listed, "bubbleId") or ""
        stored = _value(connection, f"bubbleId:{chat_id}:{bubble}")
        yield listed | (stored or object_in(object_in(chat, "conversationMap"), bubble))
    if not order:
        yield from objects(chat.get("conversation"))


def _key_range(kind: str, chat_id: str) -> list[str]:
    return [f"{kind}:{chat_id}:", f"{kind}:{chat_id};"]


def _value(connection: sqlite3.Connection, key: str) -> Record:
    row = connection.execute(_VALUE, [key]).fetchone()
    return as_object(row and row[0])


def _stamp(connection: sqlite3.Connection, chat: _Chat) -> str:
    ranges = (_key_range(kind, chat.id) for kind in ("bubbleId", "composerConvHeaders"))
    stamp = f"{chat.mark}{[connection.execute(_ROWS, bounds).fetchone() for bounds in ranges]}"
    if connection.execute(_KIND, [chat.row]).fetchone()[0] not in ("text", "blob"):
        return stamp
    with connection.blobopen("cursorDiskKV", "value", chat.row, readonly=True) as value:
        return f"{stamp} {len(value)} {zlib.crc32(value.read(_DIGESTED_BYTES))}"
