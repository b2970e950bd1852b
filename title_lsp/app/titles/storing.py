"""Stores a title: in the ledger first, then with the agent, now or once that is safe."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple
from uuid import uuid4

from title_lsp.agents.source import Changed, TitleStore, Unsafe
from title_lsp.app.titles.backoff import Backoff
from title_lsp.errors import Failure
from title_lsp.indexing.ingest import SessionState
from title_lsp.indexing.repository import Repository, reaching
from title_lsp.protocol.results import PastTitle, RenameResult
from title_lsp.session import Handle, Summary, Title
from title_lsp.store.ledger.ledger import Decision, Occasion, Record
from title_lsp.store.ledger.precedence import ResolvedTitle, resolve, texts_of

logger = logging.getLogger(__name__)

_TRIES = 5
# After this long, half a record is taken for that of a writer that died. A rename waits less.
_TORN_SECONDS, _WRITER_SECONDS = 30, 2
_WAIT_STEP = 0.02


class TitleWrite(NamedTuple):
    """A title to store."""

    title: Title | None
    """None clears."""
    chosen: bool
    write_back: bool
    run: str | None = None
    undoes: str | None = None


class _State(NamedTuple):
    """A session at the moment of writing."""

    look: SessionState
    stored: Summary
    record: Record
    standing: ResolvedTitle


class TitleWriter:
    def __init__(self, repository: Repository, backoff: Backoff) -> None:
        self._repository = repository
        self._backoff = backoff

    def store(
        self, session: Handle, order: TitleWrite, check: Callable[[ResolvedTitle], object]
    ) -> RenameResult:
        """Store durably. `check` sees the title that is on disk then, and raises to refuse."""
        store, title, name = self._store_of(session), order.title, uuid4().hex
        is_possible = store is not None and (title is not None or store.can_clear)
        write_back = is_possible and (
            order.write_back or session.agent == self._repository.fed.name
        )
        previous = None

        def decide(state: _State) -> tuple[Decision, Occasion]:
            nonlocal previous
            check(state.standing)
            previous, known = state.standing.title, texts_of(state.stored)
            decision = Decision(name, "held", title, None, order.chosen, write_back, None, known)
            return decision, Occasion(previous, order.run, order.undoes)

        held, look = self._commit(session, decide, insist=order.chosen)
        result: RenameResult = {"sessionId": session.id, "held": held}
        if title:
            result["title"] = title.text
        if title and title.source:
            result["titleSource"] = title.source
        if held and look:
            result["heldReason"] = self._backoff.reason(look.update.row)
        if previous:
            result["previous"] = past_title(previous)
        return result

    def deliverable(self) -> list[Handle]:
        """The sessions whose held title could go to their agent now, the least refused first."""
        sessions = [
            row.handle
            for row in self._repository.queries.pending(self._repository.selection())
            if (store := self._store_of(row.handle))
            and not self._backoff.is_put_off(row.handle)
            and not store.write_blocker(row.handle)
        ]
        return sorted(sessions, key=lambda session: self._backoff.refusal(session).tries)

    def is_slow(self, session: Handle) -> bool:
        store = self._store_of(session)
        return store is not None and store.is_slow

    def deliver(self, session: Handle) -> None:
        def decide(state: _State) -> tuple[Decision, None] | None:
            ours, is_in_flux = state.standing.ours, _is_in_flux(state.look, _TORN_SECONDS)
            return (ours, None) if ours and state.standing.pending and not is_in_flux else None

        try:
            is_in_flux = _is_in_flux(self._repository.look(session), _TORN_SECONDS)
            if not (is_in_flux or self._backoff.is_put_off(session)):
                self._commit(session, decide, insist=False)
        except Failure as failure:
            if failure.reason != "not_found":
                self._put_off(session, str(failure))

    def _store_of(self, session: Handle) -> TitleStore | None:
        return self._repository.source(session.root).titles

    def _commit(
        self,
        session: Handle,
        decide: Callable[[_State], tuple[Decision, Occasion | None] | None],
        *,
        insist: bool,
    ) -> tuple[bool, SessionState | None]:
        """Says whether the title is held. `insist` tries an agent that has just refused."""
        store, held = self._store_of(session), False
        with self._repository.locks.session(session.id), reaching(session):
            for tries_left in reversed(range(_TRIES)):
                state = self._state(session, store)
                if not (decided := decide(state)):
                    break
                decision, occasion = _against(decided[0], store, state.stored.title), decided[1]
                may_write = tries_left and (insist or not self._backoff.is_put_off(session))
                try:
                    held = not self._write(
                        session, store if may_write else None, decision, occasion, state
                    )
                except Changed:
                    continue
                if held and decision != state.record.decision:
                    self._repository.ledger.add(session.key, decision, occasion)
                break
            return held, self._repository.publish(session)

    def _state(self, session: Handle, store: TitleStore | None) -> _State:
        # Fails early if the index cannot follow, and nobody would hear of the title.
        look = self._repository.look(session)
        deadline = time.monotonic() + _WRITER_SECONDS
        while _is_in_flux(look, _WRITER_SECONDS) and time.monotonic() < deadline:
            time.sleep(_WAIT_STEP)
            look = self._repository.look(session)
        stored = look.reading.summary
        # Past a store's limit on reading backwards, the index knows: it has read everything.
        if store and (scan := store.read(session)).complete and scan.title != stored.title:
            # It changed meanwhile, so the earlier titles that go with this one may differ too.
            look = self._repository.look(session)
            stored = look.reading.summary
            if stored.titles is None:
                stored = replace(stored, title=scan.title)
        record = self._repository.ledger.record(session.key)
        return _State(look, stored, record, resolve(record, stored, look.twin))

    def _write(
        self,
        session: Handle,
        store: TitleStore | None,
        decision: Decision,
        occasion: Occasion | None,
        state: _State,
    ) -> bool:
        ledger, key, theirs = self._repository.ledger, session.key, state.stored.title
        title = Title(decision.title.text, decision.stored_source) if decision.title else None
        earlier = state.standing.ours
        if title and earlier and earlier.state == "written" and earlier.chosen and decision.chosen:
            # The agent may yet put back the auto title that the earlier choice replaced.
            decision = decision._replace(replaced=earlier.replaced)
        if title == theirs:
            return ledger.add(key, decision._replace(state="written"), occasion)
        if not (store and decision.write_back) or store.write_blocker(session):
            return False
        if (writing := decision._replace(state="writing")) != state.record.writing:
            ledger.add(key, writing, occasion)
        try:
            store.write(session, title, theirs)
        except Unsafe as reason:
            self._put_off(session, str(reason))
            return False
        # If this fails, the row before it and the agent's store say the same between them.
        with suppress(Failure):
            ledger.add(key, decision._replace(state="written"))
        self._backoff.forgive(session, store)
        return True

    def _put_off(self, session: Handle, reason: str) -> None:
        logger.warning("The title of %s is held: %s", session.id, reason)
        self._backoff.put_off(session, self._store_of(session), reason)


def _is_in_flux(look: SessionState, seconds: float) -> bool:
    """Whether our record might land in the middle of one that is being written or synced."""
    return look.reading.torn and abs(time.time() - look.reading.modified) < seconds


def _against(decision: Decision, store: TitleStore | None, theirs: Title | None) -> Decision:
    """The decision as it stands to the title that the agent has now."""
    title = decision.title
    stored = store.stored_form(title, theirs) if store and title else title
    return decision._replace(stored_source=stored.source if stored else None, replaced=theirs)


def past_title(title: Title | None) -> PastTitle:
    past: PastTitle = {"title": title.text} if title else {}
    if title and title.source:
        past["titleSource"] = title.source
    return past
