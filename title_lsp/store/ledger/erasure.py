"""Deletes what the ledger and the debug log hold about sessions that are gone."""

import json
import sqlite3
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from title_lsp.session import Key, Title
from title_lsp.store.ledger.ledger import (
    FAILURE_NOTE,
    OF_SESSION,
    Decision,
    Ledger,
    UndoInfo,
    insert_decision,
    new_id,
    read_record,
    refusal_note,
)

_DIGEST_PREFIX = "\x7fsha256:"
_COMPACT_NOTE = "needs compacting"


def erase(ledger: Ledger, debug_folder: Path, keys: Collection[Key], *, keep_typed: bool) -> None:
    """Delete the sessions' titles and undo history for good. Pins and hiding stay.

    `keep_typed` keeps the current typed name or clear, for a session that may come back.
    """
    had_failure = _delete_logs(debug_folder, keys)
    if not ledger.identity():
        return
    with ledger.transaction() as connection:
        titled = [key for key in keys if _has_text(connection, key, keep_typed)]
    if titled or had_failure:
        with ledger.writing() as connection:
            for key in titled:
                _erase_titles(connection, key, keep_typed)
            notes = [*map(refusal_note, keys), *([FAILURE_NOTE] if had_failure else [])]
            connection.executemany("DELETE FROM notes WHERE name = ?", [(each,) for each in notes])
            # If compacting fails or is killed, the next call tries again.
            connection.execute("REPLACE INTO notes VALUES (?, 'true')", (_COMPACT_NOTE,))
    if ledger.note(_COMPACT_NOTE):
        ledger.compact()
        ledger.set_note(_COMPACT_NOTE, None)


def recorded_titles(ledger: Ledger, key: Key) -> list[str]:
    """Every title of the session that the ledger has, the agent's included."""
    query = f"""SELECT known, title, replaced_title, previous_title
        FROM titles LEFT JOIN decisions USING (decision) WHERE {OF_SESSION}"""
    rows = (
        (*(json.loads(known or "null") or ()), *rest) for known, *rest in ledger.select(query, key)
    )
    return [text for row in rows for text in row if text]


def is_same_text(recorded: str, text: str) -> bool:
    """Compare with a text from the ledger, of which only a digest may be left."""
    return recorded == (_digest(text) if recorded.startswith(_DIGEST_PREFIX) else text)


def _has_text(connection: sqlite3.Connection, key: Key, keep_typed: bool) -> bool:
    query = f"SELECT erased FROM titles LEFT JOIN decisions USING (decision) WHERE {OF_SESSION}"
    rows = connection.execute(query, key).fetchall()
    return bool(rows) and not (keep_typed and rows == [(1,)])


def _erase_titles(connection: sqlite3.Connection, key: Key, keep_typed: bool) -> None:
    decision = read_record(connection, key).decision
    # A change that a user asked for keeps its position in the undo order, but not its text.
    query = f"""SELECT max(chosen), min(id), decision FROM titles WHERE {OF_SESSION}
        GROUP BY decision"""
    connection.executemany(
        """UPDATE decisions SET previous_title = NULL, known = NULL,
            position = CASE WHEN ? OR coalesce(change, run) IS NOT NULL THEN ? END
        WHERE decision = ?""",
        connection.execute(query, key).fetchall(),
    )
    connection.execute(f"DELETE FROM titles WHERE {OF_SESSION}", key)
    if keep_typed and decision and _is_typed_or_clear(decision):
        kept = _with_digests(decision)._replace(id=new_id())
        insert_decision(connection, key, kept, UndoInfo(), erased=1)


def _is_typed_or_clear(decision: Decision) -> bool:
    is_auto = decision.title is not None and decision.title.source == "auto"
    return decision.chosen and decision.state != "dropped" and not is_auto


def _with_digests(decision: Decision) -> Decision:
    """The rules of precedence must still recognise the agent's older titles if they come back."""
    replaced, known = decision.replaced, decision.known
    return decision._replace(
        replaced=Title(_digest(replaced.text), replaced.source) if replaced else None,
        known=None if known is None else tuple(map(_digest, known)),
    )


def _digest(text: str) -> str:
    from hashlib import sha256  # Slow to import, and few commands need it.

    if text.startswith(_DIGEST_PREFIX):
        return text
    return _DIGEST_PREFIX + sha256(text.encode(errors="replace")).hexdigest()


def _delete_logs(folder: Path, keys: Collection[Key]) -> bool:
    """Returns whether there were any."""
    # On Windows, an id that names a device has an underscore before it.
    names = {f"{prefix}{key.id}.txt" for key in keys for prefix in ("", "_")}
    logs = [path for path in folder.glob("*.txt") if path.name in names]
    with suppress(OSError):
        for log in logs:
            log.unlink()
        if logs and not (latest := folder / "latest.txt").exists():
            latest.unlink()
    return bool(logs)
