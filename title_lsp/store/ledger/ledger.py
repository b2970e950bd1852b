"""The durable record of the titles and marks that title-lsp gave.

Rows are only added, until `erasure` deletes those of a session.
"""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from typing import Any, Literal, NamedTuple
from uuid import uuid4

from title_lsp.errors import Failure
from title_lsp.session import Key, Title, TitleSource
from title_lsp.store.ledger.file import LedgerFile

State = Literal["writing", "held", "written", "dropped"]

FAILURE_NOTE = "last background failure"
OF_SESSION = "agent = ? AND session_id = ?"
DECISION_COLUMNS = """decision, state, title, source, stored_source, chosen, write_back,
    replaced_title, replaced_source, known, turns"""
_TYPED_NAMES = f"""SELECT DISTINCT title FROM titles WHERE {OF_SESSION}
    AND source = 'manual' AND state != 'writing' ORDER BY id DESC LIMIT 50"""


class Decision(NamedTuple):
    """A title or a clear that we gave, in one of the states that it goes through."""

    id: str
    state: State
    title: Title | None
    """None for a clear."""
    stored_source: TitleSource | None
    """The source that the agent's store gives this title, which may not be the true one."""
    chosen: bool
    write_back: bool
    replaced: Title | None
    """The agent's title at that time. The title that was shown may have been one of ours."""
    known: tuple[str, ...] | None = None
    """The titles in the agent's store at that time, if it keeps its earlier ones."""
    turns: int | None = None
    """How many messages the user had sent when the title was made."""


class UndoInfo(NamedTuple):
    """What undo and redo need to know about a title or a mark."""

    change: str | None = None
    """Shared by all that one request did, and by its undo and redo. None in the background."""
    run: str | None = None
    """The same as `change`, if that is a title-all run."""
    undoes: str | None = None
    """The decision that this undo or redo reverses."""
    undo: str | None = None
    """Shared by all that one undo did."""
    root: str | None = None
    """The source that had the session."""
    previous: Title | None = None


class Marks(NamedTuple):
    pinned: bool = False
    hidden: bool = False


class MarkWrite(NamedTuple):
    key: Key
    marks: Mapping[str, bool]
    """The fields of `Marks` to set."""
    info: UndoInfo


class Record(NamedTuple):
    """A session's current state in the ledger."""

    last_id: int = 0
    decision: Decision | None = None
    writing: Decision | None = None
    """A later write that is under way, failed or was cut off. It counts only if it succeeded."""
    marks: Marks = Marks()
    last_mark: int = 0
    typed_names: tuple[str, ...] = ()

    @property
    def revision(self) -> int:
        return self.last_id + self.last_mark


class Head(NamedTuple):
    """The id of the last row of each table."""

    titles: int = 0
    marks: int = 0


class Ledger(LedgerFile):
    def select(self, query: str, values: Sequence[object] | Mapping[str, object] = ()) -> list[Any]:
        with self.transaction() as connection:
            return connection.execute(query, values).fetchall()

    def head(self) -> Head:
        [ids] = self.select("SELECT (SELECT max(id) FROM titles), (SELECT max(id) FROM marks)")
        return Head(*(last or 0 for last in ids))

    def revisions(self, after: Head = Head()) -> dict[Key, int]:  # noqa: B008
        """The sessions with a row after `after`. By default all, each with its `revision`."""
        revisions: dict[Key, int] = {}
        with self.transaction() as connection:
            for table, seen in after._asdict().items():
                query = f"SELECT agent, session_id, id FROM {table} WHERE id > ? ORDER BY id"
                rows = connection.execute(query, (seen,))
                last = {Key(agent, session_id): row_id for agent, session_id, row_id in rows}
                revisions |= {key: revisions.get(key, 0) + row for key, row in last.items()}
        return revisions

    def titled_sessions(self) -> dict[Key, str | None]:
        """The sessions that have a title here, each with its last source's root, if recorded."""
        query = """SELECT agent, session_id, root FROM titles LEFT JOIN decisions USING (decision)
            WHERE erased IS NULL ORDER BY id"""
        return {Key(agent, name): root for agent, name, root in self.select(query)}

    def record(self, key: Key) -> Record:
        with self.transaction() as connection:
            return read_record(connection, key)

    def add(
        self,
        key: Key,
        decision: Decision,
        info: UndoInfo | None = None,
        *,
        after: int | None = None,
    ) -> bool:
        """Add a row; with `after`, only if that is still the session's last."""
        last = f"SELECT max(id) FROM titles WHERE {OF_SESSION}"
        with self.writing() as connection:
            if after is not None and connection.execute(last, key).fetchone()[0] != after:
                return False
            insert_decision(connection, key, decision, info)
        return True

    def mark(self, writes: Iterable[MarkWrite]) -> list[Key]:
        """Set marks in one transaction, and return the sessions whose marks changed."""
        changed = []
        # This orders the marks among the titles, without relying on a clock.
        last_title = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'titles'"
        with self.writing() as connection:
            position = connection.execute(last_title).fetchone()[0]
            for key, marks, info in writes:
                _, old = _read_marks(connection, key)
                if (new := old._replace(**marks)) != old:
                    name = new_id()
                    row = {**new._asdict(), "decision": name, "last_title": position}
                    _insert(connection, "marks", agent=key.agent, session_id=key.id, **row)
                    insert_undo_info(connection, name, info)
                    changed.append(key)
        return changed

    def note(self, name: str) -> Any:
        """A value that processes share, such as when to try a write again."""
        rows = self.select("SELECT value FROM notes WHERE name = ?", (name,))
        return json.loads(rows[0][0]) if rows else None

    def set_note(self, name: str, value: object) -> None:
        if value is not None:
            with self.writing() as connection:
                query = "REPLACE INTO notes (name, value) VALUES (?, ?)"
                connection.execute(query, (name, json.dumps(value)))
        elif self.note(name) is not None:
            with self.writing() as connection:
                connection.execute("DELETE FROM notes WHERE name = ?", (name,))

    def try_note(self, name: str) -> Any:
        """As `note`, but None if the ledger cannot be read."""
        with suppress(Failure):
            return self.note(name)
        return None

    def try_set_note(self, name: str, value: object) -> None:
        """As `set_note`, for a value that is safe to lose."""
        with suppress(Failure):
            self.set_note(name, value)


def new_id() -> str:
    return uuid4().hex


def refusal_note(key: Key) -> str:
    return f"refused {key.agent} {key.id}"


def read_record(connection: sqlite3.Connection, key: Key) -> Record:
    query = f"""SELECT id, {DECISION_COLUMNS} FROM titles LEFT JOIN decisions USING (decision)
        WHERE {OF_SESSION} ORDER BY id DESC"""
    last_mark, marks = _read_marks(connection, key)
    names = tuple(name for (name,) in connection.execute(_TYPED_NAMES, key))
    record = Record(marks=marks, last_mark=last_mark, typed_names=names)
    with closing(connection.execute(query, key)) as rows:
        for row_id, *row in rows:
            record = record._replace(last_id=record.last_id or row_id)
            if (decision := decode(row)).state != "writing":
                return record._replace(decision=decision)
            record = record._replace(writing=record.writing or decision)
    return record


def insert_decision(
    connection: sqlite3.Connection, key: Key, decision: Decision, info: UndoInfo | None, **more: int
) -> None:
    _insert(connection, "titles", agent=key.agent, session_id=key.id, **encode(decision))
    if info:
        known = json.dumps(decision.known)
        insert_undo_info(connection, decision.id, info, known=known, turns=decision.turns, **more)


def insert_undo_info(
    connection: sqlite3.Connection, decision: str, info: UndoInfo, **more: object
) -> None:
    """Only the first call for a decision counts."""
    row = info._asdict()
    row["previous_title"], row["previous_source"] = row.pop("previous") or (None, None)
    _insert(connection, "decisions", "OR IGNORE", decision=decision, **row, **more)


def encode(decision: Decision) -> dict[str, object]:
    """A row of `titles`.

    The stored format has no state for a clear. It is a `dropped` row with an empty title, and is
    held for as long as it has a `replaced_title`. Only this function and `decode` know that.
    """
    state, replaced = decision.state, decision.replaced
    if decision.title is None and state != "writing":
        state, replaced = "dropped", replaced if decision.state == "held" else None
    text, source = decision.title or ("", None)
    replaced_text, replaced_source = replaced or (None, None)
    return {
        "decision": decision.id,
        "state": state,
        "title": text,
        "source": source,
        "stored_source": decision.stored_source,
        "chosen": decision.chosen,
        "write_back": decision.write_back,
        "replaced_title": replaced_text,
        "replaced_source": replaced_source,
    }


def decode(row: Iterable[Any]) -> Decision:
    """The decision in a row of `DECISION_COLUMNS`."""
    name, state, text, source, stored_source, chosen, write_back, *rest, known, turns = row
    replaced, texts = title_in(*rest), json.loads(known or "null")
    if not text and state != "writing":
        state = "held" if replaced else "written"
    return Decision(
        id=name,
        state=state,
        title=title_in(text, source),
        stored_source=stored_source,
        chosen=bool(chosen),
        write_back=bool(write_back),
        replaced=replaced,
        known=None if texts is None else tuple(texts),
        turns=turns,
    )


def title_in(text: str | None, source: TitleSource | None) -> Title | None:
    return Title(text, source) if text else None


def _insert(connection: sqlite3.Connection, table: str, mode: str = "", /, **row: object) -> None:
    columns, places = ", ".join(row), ", ".join(f":{name}" for name in row)
    connection.execute(f"INSERT {mode} INTO {table} ({columns}) VALUES ({places})", row)


def _read_marks(connection: sqlite3.Connection, key: Key) -> tuple[int, Marks]:
    query = f"SELECT id, pinned, hidden FROM marks WHERE {OF_SESSION} ORDER BY id DESC LIMIT 1"
    row_id, pinned, hidden = connection.execute(query, key).fetchone() or (0, 0, 0)
    return row_id, Marks(bool(pinned), bool(hidden))
