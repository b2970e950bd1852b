"""Reads the ledger as a list of events, for history, undo and redo.

An event is one session's title or mark. A change is the events of one request. An undo adds an
event that reverses another, and a redo adds one that reverses the undo's.
"""

from typing import NamedTuple

from title_lsp.session import Key, Title
from title_lsp.store.ledger.ledger import (
    DECISION_COLUMNS,
    OF_SESSION,
    Decision,
    Ledger,
    Marks,
    UndoInfo,
    decode,
    insert_undo_info,
    new_id,
    title_in,
)

# The undos of earlier releases have `undoes` alone, and cannot be redone.
_IS_UNDO = "(undo IS NOT NULL OR undoes IS NOT NULL AND change IS NULL)"
_IN_EFFECT = """erased IS NULL AND NOT EXISTS
    (SELECT 1 FROM decisions AS later WHERE later.undoes = events.decision)"""
_UNDOABLE = f"NOT {_IS_UNDO} AND {_IN_EFFECT}"
_CHANGE = "coalesce(change, run, decision)"
# A title counts if it got past `writing`, and is placed by its first row. An erased
# title has no session: it only stops an undo from silently taking the change before it.
_EVENTS = """(
    SELECT decision, agent, session_id, chosen, min(id) AS position, 0 AS mark
    FROM titles WHERE state != 'writing' GROUP BY decision
    UNION ALL
    SELECT decision, agent, session_id, 0, last_title, id FROM marks WHERE decision IS NOT NULL
    UNION ALL
    SELECT decision, NULL, NULL, 1, position, 0 FROM decisions WHERE position IS NOT NULL
) AS events LEFT JOIN decisions USING (decision)"""


class Event(NamedTuple):
    key: Key | None
    """None if the session's titles were erased."""
    id: str
    change: str
    run: str | None
    root: str | None
    is_mark: bool


class TitleEvent(NamedTuple):
    decision: Decision
    at: str
    info: UndoInfo
    undoable: bool

    @property
    def is_background(self) -> bool:
        return not (self.decision.chosen or self.info.run or self.info.change)


class MarkEvent(NamedTuple):
    id: str | None
    marks: dict[str, bool]
    """The marks that it changed, with their new values."""
    undoable: bool
    is_reversal: bool
    """It is an undo or a redo."""


def title_events(ledger: Ledger, key: Key) -> list[TitleEvent]:
    """The session's titles and clears that took effect, oldest first."""
    query = f"""SELECT recorded_at, {_UNDOABLE}, change, run, undoes, undo, root,
            decisions.decision IS NOT NULL, previous_title, previous_source, {DECISION_COLUMNS}
        FROM titles AS events LEFT JOIN decisions USING (decision) WHERE {OF_SESSION} ORDER BY id"""
    rows = ledger.select(query, key)
    begun: dict[str, TitleEvent] = {}
    events: dict[str, TitleEvent] = {}
    ours: Title | None = None
    for at, undoable, change, run, undoes, undo, root, has_info, text, source, *row in rows:
        decision = decode(row)
        # Version 0.1 did not record the title that was shown before.
        previous = title_in(text, source) if has_info else ours or decision.replaced
        info = UndoInfo(change, run, undoes, undo, root, previous)
        event = begun.setdefault(decision.id, TitleEvent(decision, at, info, bool(undoable)))
        if decision.state in ("held", "written"):
            events.setdefault(decision.id, event)
            ours = decision.title
        elif decision.state == "dropped":
            ours = None
    return list(events.values())


def mark_events(ledger: Ledger, key: Key) -> list[MarkEvent]:
    """The session's pins and hides, oldest first."""
    query = f"""SELECT decision, change IS NOT NULL AND {_UNDOABLE}, undoes, pinned, hidden
        FROM marks AS events LEFT JOIN decisions USING (decision) WHERE {OF_SESSION} ORDER BY id"""
    events, before = [], Marks()._asdict()
    for name, undoable, undoes, pinned, hidden in ledger.select(query, key):
        after = Marks(bool(pinned), bool(hidden))._asdict()
        changed = dict(after.items() - before.items())
        events.append(MarkEvent(name, changed, bool(undoable), bool(undoes)))
        before = after
    return events


def events_to_undo(ledger: Ledger, change: str | None, *, run_only: bool) -> list[Event]:
    """What is still in effect of `change`, or else of the last change that a user asked for."""
    asked = "run IS NOT NULL" if run_only else "chosen OR coalesce(change, run) IS NOT NULL"
    return _events(ledger, _UNDOABLE, change, last=asked, grouped_by=_CHANGE)


def events_to_redo(ledger: Ledger, change: str | None) -> list[Event]:
    """What is still in effect of the undo of `change`, or else of the last undo."""
    return _events(
        ledger, f"undo IS NOT NULL AND {_IN_EFFECT}", change, last="1", grouped_by="undo"
    )


def is_used(ledger: Ledger, change: str) -> bool:
    query = "SELECT 1 FROM decisions WHERE ? IN (change, run, decision) LIMIT 1"
    return bool(ledger.select(query, (change,)))


def skip(ledger: Ledger, events: list[Event]) -> None:
    """Mark events as reversed without changing anything, so that the next undo skips them."""
    with ledger.writing() as connection:
        for event in events:
            insert_undo_info(connection, new_id(), UndoInfo(undoes=event.id))


def _events(
    ledger: Ledger, condition: str, change: str | None, *, last: str, grouped_by: str
) -> list[Event]:
    last_group = f"""SELECT {grouped_by} FROM {_EVENTS} WHERE {condition} AND ({last})
        ORDER BY events.position DESC, mark DESC LIMIT 1"""
    wanted = f"{grouped_by} = ({last_group})" if change is None else f"{_CHANGE} = :change"
    query = f"""SELECT agent, session_id, decision, {_CHANGE}, run, root, mark FROM {_EVENTS}
        WHERE {condition} AND {wanted} ORDER BY events.position, mark"""
    rows = ledger.select(query, {"change": change})
    return [
        Event(Key(agent, session_id) if agent else None, name, of_change, run, root, bool(mark))
        for agent, session_id, name, of_change, run, root, mark in rows
    ]
