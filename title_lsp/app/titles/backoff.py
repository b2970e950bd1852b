"""Why a title is not in the agent's store, and when to retry. The ledger stores both."""

import time
from typing import NamedTuple

from title_lsp.agents.source import TitleStore
from title_lsp.indexing.repository import Repository
from title_lsp.session import Handle
from title_lsp.store.index.rows import Row
from title_lsp.store.ledger.ledger import refusal_note

_FIRST_WAIT = 60
_MAX_WAIT = 6 * 3600


class Refusal(NamedTuple):
    reason: str = ""
    tries: int = 0
    until: float = 0

    @property
    def is_active(self) -> bool:
        # A clock that was set back must not make the wait endless.
        return time.time() < self.until < time.time() + 2 * _MAX_WAIT


class Backoff:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._ledger = repository.ledger

    def reason(self, row: Row) -> str:
        """Why the title of a row is held or local."""
        source = self._repository.source(row.root)
        if not source.titles:
            return f"{source.display_name} takes no title from outside, so it shows here only"
        if not row.title and not source.titles.can_clear:
            return f"{source.display_name} cannot clear a title, and goes on showing the old one"
        if row.local:
            made = "it was made with writeBack off"
            return f"it is a guess of the built-in titler, or {made}" if row.guessed else made
        return (
            source.titles.write_blocker(row.handle)
            or self.refusal(row.handle).reason
            or self._read(_source_note(row.handle)).reason
            or f"{source.display_name} has not taken it yet"
        )

    def is_deferred(self, session: Handle) -> bool:
        return self.refusal(session).is_active or self._read(_source_note(session)).is_active

    def refusal(self, session: Handle) -> Refusal:
        return self._read(refusal_note(session.key))

    def defer(self, session: Handle, store: TitleStore | None, reason: str) -> None:
        """Where a write starts a program, one refusal defers all of that agent's titles."""
        for name in _note_names(session, store):
            tries = self._read(name).tries
            wait = min(_FIRST_WAIT * 2 ** min(tries, 20), _MAX_WAIT)
            self._ledger.try_set_note(name, Refusal(reason, tries + 1, time.time() + wait))

    def reset(self, session: Handle, store: TitleStore) -> None:
        for name in _note_names(session, store):
            self._ledger.try_set_note(name, None)

    def _read(self, name: str) -> Refusal:
        return Refusal(*self._ledger.try_note(name) or ())


def _note_names(session: Handle, store: TitleStore | None) -> list[str]:
    own = refusal_note(session.key)
    return [own, _source_note(session)] if store and store.is_slow else [own]


def _source_note(session: Handle) -> str:
    return f"refused {session.root}"
