"""The durable record of the titles and marks that title-lsp gave. Those rows are only added."""

import json
import sqlite3
from contextlib import closing
from typing import Any, Literal, NamedTuple

from title_lsp.session import Key, Title, TitleSource
from title_lsp.store.ledger.file import LedgerFile

State = Literal["writing", "held", "written", "dropped"]

_COLUMNS = """decision, state, title, source, stored_source, chosen, write_back,
    replaced_title, replaced_source"""
_OF_SESSION = "agent = ? AND session_id = ?"
_TYPED_NAMES = f"""SELECT DISTINCT title FROM titles WHERE {_OF_SESSION}
    AND source = 'manual' AND state != 'writing' ORDER BY id DESC LIMIT 50"""


class Decision(NamedTuple):
    """One act of titling, in one of the states that it goes through."""

    id: str
    state: State
    title: Title | None
    """None for a clear."""
    stored_source: TitleSource | None
    """The source that the agent's store gives this title, which may not be the true one."""
    chosen: bool
    write_back: bool
    replaced: Title | None
    """The agent's title, which may not be the one that showed."""
    known: tuple[str, ...] | None = None
    """The titles that the agent's store had shown by then, if it keeps them."""


class Occasion(NamedTuple):
    """What undo needs to know of a decision."""

    previous: Title | None = None
    run: str | None = None
    """The same for all titles of one title-all."""
    undoes: str | None = None


class Marks(NamedTuple):
    pinned: bool = False
    hidden: bool = False


class Record(NamedTuple):
    """The end of a session's rows."""

    last_id: int = 0
    decision: Decision | None = None
    writing: Decision | None = None
    """A later write that is under way, failed or was cut off. It counts only if it landed."""
    marks: Marks = Marks()
    last_mark: int = 0
    typed_names: tuple[str, ...] = ()

    @property
    def revision(self) -> int:
        return self.last_id + self.last_mark


class Head(NamedTuple):
    """The last row of each table."""

    titles: int = 0
    marks: int = 0


class Ledger(LedgerFile):
    def head(self) -> Head:
        query = "SELECT (SELECT max(id) FROM titles), (SELECT max(id) FROM marks)"
        with self.transaction() as connection:
            return Head(*(last or 0 for last in connection.execute(query).fetchone()))

    def revisions(self, after: Head = Head()) -> dict[Key, int]:  # noqa: B008
        """The sessions with a row after `after`. From the start, each with its `revision`."""
        revisions: dict[Key, int] = {}
        with self.transaction() as connection:
            for table, seen in after._asdict().items():
                query = f"SELECT agent, session_id, id FROM {table} WHERE id > ? ORDER BY id"
                last = {Key(*row[:2]): row[2] for row in connection.execute(query, (seen,))}
                revisions |= {key: revisions.get(key, 0) + row for key, row in last.items()}
        return revisions

    def record(self, key: Key) -> Record:
        query = f"""SELECT id, {_COLUMNS}, known FROM titles LEFT JOIN decisions USING (decision)
            WHERE {_OF_SESSION} ORDER BY id DESC"""
        with self.transaction() as connection:
            last_mark, marks = _marks(connection, key)
            names = tuple(name for (name,) in connection.execute(_TYPED_NAMES, key))
            record = Record(marks=marks, last_mark=last_mark, typed_names=names)
            with closing(connection.execute(query, key)) as rows:
                for row_id, *row in rows:
                    record = record._replace(last_id=record.last_id or row_id)
                    if (decision := _decision(row)).state != "writing":
                        return record._replace(decision=decision)
                    record = record._replace(writing=record.writing or decision)
        return record

    def add(
        self,
        key: Key,
        decision: Decision,
        occasion: Occasion | None = None,
        *,
        after: int | None = None,
    ) -> bool:
        """Add a row; with `after`, only if that is still the session's last."""
        state, replaced = decision.state, decision.replaced
        if decision.title is None and state != "writing":
            # Version 0.1 would show any other state as a title with no text.
            state, replaced = "dropped", replaced if decision.state == "held" else None
        values = (
            *key,
            decision.id,
            state,
            *(decision.title or ("", None)),
            decision.stored_source,
            decision.chosen,
            decision.write_back,
            *(replaced or (None, None)),
        )
        last = f"SELECT max(id) FROM titles WHERE {_OF_SESSION}"
        with self.writing() as connection:
            if after is not None and connection.execute(last, key).fetchone()[0] != after:
                return False
            connection.execute(
                f"INSERT INTO titles (agent, session_id, {_COLUMNS}) VALUES (?{', ?' * 10})", values
            )
            if occasion:
                add_occasion(connection, decision.id, occasion, decision.known)
        return True

    def mark(self, key: Key, pinned: bool | None, hidden: bool | None) -> None:
        """None leaves that mark as it is."""
        with self.writing() as connection:
            old = _marks(connection, key)[1]
            new = Marks(
                *(
                    was if now is None else now
                    for was, now in zip(old, (pinned, hidden), strict=True)
                )
            )
            if new != old:
                connection.execute(
                    "INSERT INTO marks (agent, session_id, pinned, hidden) VALUES (?, ?, ?, ?)",
                    (*key, *new),
                )

    def note(self, name: str) -> Any:
        """What a process left for the others, such as when to try a write again."""
        with self.transaction() as connection:
            found = connection.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
        return json.loads(found[0]) if found else None

    def set_note(self, name: str, value: object) -> None:
        if value is not None:
            with self.writing() as connection:
                query = "REPLACE INTO notes (name, value) VALUES (?, ?)"
                connection.execute(query, (name, json.dumps(value)))
        elif self.note(name) is not None:
            with self.writing() as connection:
                connection.execute("DELETE FROM notes WHERE name = ?", (name,))


def add_occasion(
    connection: sqlite3.Connection,
    decision: str,
    occasion: Occasion,
    known: tuple[str, ...] | None = None,
) -> None:
    connection.execute(
        """INSERT OR IGNORE INTO decisions (decision, previous_title, previous_source, run, undoes,
            known) VALUES (?, ?, ?, ?, ?, ?)""",
        (decision, *(occasion.previous or (None, None)), *occasion[1:], json.dumps(known)),
    )


def title_in(text: str | None, source: TitleSource | None) -> Title | None:
    return Title(text, source) if text else None


def _marks(connection: sqlite3.Connection, key: Key) -> tuple[int, Marks]:
    query = f"SELECT id, pinned, hidden FROM marks WHERE {_OF_SESSION} ORDER BY id DESC LIMIT 1"
    row_id, pinned, hidden = connection.execute(query, key).fetchone() or (0, 0, 0)
    return row_id, Marks(bool(pinned), bool(hidden))


def _decision(row: list[Any]) -> Decision:
    name, state, text, source, stored_source, chosen, write_back, *replaced, known = row
    if not text and state != "writing":
        state = "held" if replaced[0] else "written"
    texts = json.loads(known or "null")
    return Decision(
        name,
        state,
        title_in(text, source),
        stored_source,
        bool(chosen),
        bool(write_back),
        title_in(*replaced),
        None if texts is None else tuple(texts),
    )
