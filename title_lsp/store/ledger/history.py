"""Reads the ledger as a list of acts of titling, for history and undo."""

from typing import NamedTuple
from uuid import uuid4

from title_lsp.session import Key, Title
from title_lsp.store.ledger.ledger import Ledger, Occasion, add_occasion, title_in

# A clear is stored as a row with no title, whose state says nothing.
_TOOK_EFFECT = "(state IN ('held', 'written') OR state = 'dropped' AND title = '')"
_UNDONE = "EXISTS (SELECT 1 FROM decisions AS later WHERE later.undoes = titles.decision)"


class Act(NamedTuple):
    decision: str
    at: str
    title: Title | None
    previous: Title | None
    replaced: Title | None
    """What the agent's store had, which differs from `previous` if that was held or local."""
    chosen: bool
    write_back: bool
    undoable: bool
    """It is no undo itself, and has not been undone."""


def acts_of(ledger: Ledger, key: Key) -> list[Act]:
    """The decisions that took effect, oldest first."""
    query = f"""SELECT decision, recorded_at, title, source, replaced_title, replaced_source,
            previous_title, previous_source, decisions.decision IS NOT NULL, chosen, write_back,
            undoes IS NULL AND NOT {_UNDONE}, {_TOOK_EFFECT}, state
        FROM titles LEFT JOIN decisions USING (decision)
        WHERE agent = ? AND session_id = ? ORDER BY id"""
    with ledger.transaction() as connection:
        rows = connection.execute(query, key).fetchall()
    begun: dict[str, Act] = {}
    acts: dict[str, Act] = {}
    ours = None
    for name, at, *texts, has_occasion, chosen, write_back, undoable, took_effect, state in rows:
        title, replaced, previous = (title_in(*texts[n : n + 2]) for n in (0, 2, 4))
        if not has_occasion:  # Version 0.1 does not record the title that showed before.
            previous = ours or replaced
        flags = bool(chosen), bool(write_back), bool(undoable)
        act = begun.setdefault(name, Act(name, at, title, previous, replaced, *flags))
        if took_effect:
            acts.setdefault(name, act)
        if state != "writing":
            ours = title if took_effect else None
    return list(acts.values())


def last_undoable(ledger: Ledger, *, run_only: bool) -> list[tuple[Key, str]]:
    """The sessions and decisions of the last rename, clear or title-all that is not undone."""
    acts = f"""SELECT agent, session_id, decision, run FROM titles
        LEFT JOIN decisions USING (decision) WHERE {_TOOK_EFFECT} AND undoes IS NULL
        AND NOT {_UNDONE}"""
    # A held title's later rows are no new act, so each decision counts by its first.
    last = f"""{acts} AND (run IS NOT NULL OR chosen AND NOT ?)
        GROUP BY decision ORDER BY min(id) DESC LIMIT 1"""
    with ledger.transaction() as connection:
        rows = connection.execute(last, (run_only,)).fetchall()
        if rows and (run := rows[0][3]):
            rows = connection.execute(f"{acts} AND run = ? GROUP BY decision", (run,)).fetchall()
    return [(Key(agent, session_id), decision) for agent, session_id, decision, _ in rows]


def pass_over(ledger: Ledger, decision: str) -> None:
    """Count a decision as undone though no title changes, so that the next undo goes past it."""
    with ledger.writing() as connection:
        add_occasion(connection, uuid4().hex, Occasion(undoes=decision))
