"""Stores a title: in the ledger first, then with the agent, now or once that is safe."""

import logging
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from subprocess import DEVNULL, Popen
from typing import NamedTuple

from title_lsp.agents.source import Changed, TitleStore, Unsafe
from title_lsp.app.titles.backoff import Backoff
from title_lsp.errors import Failure
from title_lsp.indexing.ingest import SessionState
from title_lsp.indexing.repository import Repository, reaching
from title_lsp.protocol.results import PastTitle, RenameResult
from title_lsp.session import Handle, Summary, Title
from title_lsp.store.ledger.ledger import Decision, Record, UndoInfo, new_id
from title_lsp.store.ledger.precedence import ResolvedTitle, resolve, texts_of

logger = logging.getLogger(__name__)

_TRIES = 5
# How long to wait for a partial record to be finished, before assuming that its writer died.
_DELIVERY_WAIT_SECONDS, _RENAME_WAIT_SECONDS = 30, 2
_POLL_SECONDS = 0.02


class TitleWrite(NamedTuple):
    title: Title | None
    """None clears."""
    chosen: bool
    write_back: bool
    info: UndoInfo = UndoInfo()
    turns: int | None = None


class _State(NamedTuple):
    """A session at the moment of writing."""

    indexed: SessionState
    stored: Summary
    record: Record
    resolved: ResolvedTitle


class TitleWriter:
    def __init__(self, repository: Repository, backoff: Backoff) -> None:
        self._repository = repository
        self._backoff = backoff

    def store(
        self, session: Handle, write: TitleWrite, check: Callable[[ResolvedTitle], object]
    ) -> RenameResult:
        """Store durably. `check` is given the title on disk, under the lock, and may raise."""
        store, title, name = self._store_of(session), write.title, new_id()
        is_possible = store is not None and (title is not None or store.can_clear)
        is_wanted = write.write_back or session.agent == self._repository.fed.name
        decision = Decision(
            id=name,
            state="held",
            title=title,
            stored_source=None,
            chosen=write.chosen,
            write_back=is_possible and is_wanted,
            replaced=None,
            turns=write.turns,
        )
        previous = None

        def decide(state: _State) -> tuple[Decision, UndoInfo]:
            nonlocal previous
            check(state.resolved)
            previous = state.resolved.title
            info = write.info._replace(root=session.root, previous=previous)
            return decision._replace(known=texts_of(state.stored)), info

        force = write.chosen or write.info.undoes is not None
        held, published = self._commit(session, decide, force=force)
        result: RenameResult = {"sessionId": session.id, "held": held}
        if title:
            result["title"] = title.text
        if title and title.source:
            result["titleSource"] = title.source
        if held and published:
            result["heldReason"] = self._backoff.reason(published.update.row)
        if previous:
            result["previous"] = past_title(previous)
        if write.info.change:
            result["change"] = write.info.change
        return result

    def deliverable(self) -> list[Handle]:
        """The sessions whose held title can be written now, those with fewest tries first."""
        sessions = [
            row.handle
            for row in self._repository.queries.held(self._repository.selection())
            if (store := self._store_of(row.handle))
            and not self._backoff.is_deferred(row.handle)
            and not store.write_blocker(row.handle)
        ]
        return sorted(sessions, key=lambda session: self._backoff.refusal(session).tries)

    def deliver_all(self, sessions: list[Handle], *, wait: bool) -> None:
        """Unless told to `wait`, this leaves agents that are slow to a background process."""
        slow = []
        for session in sessions:
            if (store := self._store_of(session)) and store.is_slow:
                slow.append(session)
            else:
                self.deliver(session)
        if slow and wait:
            with self._repository.locks.delivery() as is_free:
                if is_free:
                    for session in slow:
                        self.deliver(session)
        elif slow:
            _start_delivery_process()

    def deliver(self, session: Handle) -> None:
        """Write a held title to the agent's store, if that is safe now."""

        def decide(state: _State) -> tuple[Decision, None] | None:
            ours = state.resolved.ours
            is_busy = _is_being_written(state.indexed, _DELIVERY_WAIT_SECONDS)
            return (ours, None) if ours and state.resolved.pending and not is_busy else None

        try:
            is_busy = _is_being_written(self._repository.look(session), _DELIVERY_WAIT_SECONDS)
            if not (is_busy or self._backoff.is_deferred(session)):
                self._commit(session, decide, force=False)
        except Failure as failure:
            if failure.reason != "not_found":
                self._defer(session, str(failure))

    def _store_of(self, session: Handle) -> TitleStore | None:
        return self._repository.source(session.root).titles

    def _commit(
        self,
        session: Handle,
        decide: Callable[[_State], tuple[Decision, UndoInfo | None] | None],
        *,
        force: bool,
    ) -> tuple[bool, SessionState | None]:
        """Returns whether the title is held, and the session. `force` ignores the backoff."""
        store, held = self._store_of(session), False
        with self._repository.locks.session(session.id), reaching(session):
            for tries_left in reversed(range(_TRIES)):
                state = self._state(session, store)
                if not (decided := decide(state)):
                    break
                decision, info = decided
                decision = _replacing(state.stored.title, decision, store)
                may_write = tries_left and (force or not self._backoff.is_deferred(session))
                try:
                    held = not self._write(
                        session, store if may_write else None, decision, info, state
                    )
                except Changed:
                    continue
                if held and decision != state.record.decision:
                    self._repository.ledger.add(session.key, decision, info)
                break
            return held, self._repository.publish(session)

    def _state(self, session: Handle, store: TitleStore | None) -> _State:
        # This fails early if the index cannot be written, as no client would be notified.
        indexed = self._repository.look(session)
        deadline = time.monotonic() + _RENAME_WAIT_SECONDS
        while _is_being_written(indexed, _RENAME_WAIT_SECONDS) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            indexed = self._repository.look(session)
        stored = indexed.reading.summary
        # If the store's backward scan hit its limit, use the title from the full read.
        if store and (scan := store.read(session)).complete and scan.title != stored.title:
            # The title changed meanwhile, so read the list of earlier titles again too.
            indexed = self._repository.look(session)
            stored = indexed.reading.summary
            if stored.titles is None:
                stored = replace(stored, title=scan.title)
        record = self._repository.ledger.record(session.key)
        return _State(indexed, stored, record, resolve(record, stored, indexed.twin))

    def _write(
        self,
        session: Handle,
        store: TitleStore | None,
        decision: Decision,
        info: UndoInfo | None,
        state: _State,
    ) -> bool:
        """Returns whether the agent's store has the title now."""
        ledger, key, theirs = self._repository.ledger, session.key, state.stored.title
        title = Title(decision.title.text, decision.stored_source) if decision.title else None
        earlier = state.resolved.ours
        if title and earlier and earlier.state == "written" and earlier.chosen and decision.chosen:
            # The agent may yet put back the auto title that the earlier choice replaced.
            decision = decision._replace(replaced=earlier.replaced)
        if title == theirs:
            ledger.add(key, decision._replace(state="written"), info)
            return True
        if not (store and decision.write_back) or store.write_blocker(session):
            return False
        if (writing := decision._replace(state="writing")) != state.record.writing:
            ledger.add(key, writing, info)
        try:
            store.write(session, title, theirs)
        except Unsafe as reason:
            self._defer(session, str(reason))
            return False
        # This row is safe to lose: the `writing` row and the stored title imply `written`.
        with suppress(Failure):
            ledger.add(key, decision._replace(state="written"))
        self._backoff.reset(session, store)
        return True

    def _defer(self, session: Handle, reason: str) -> None:
        logger.warning("The title of %s is held: %s", session.id, reason)
        self._backoff.defer(session, self._store_of(session), reason)


def _start_delivery_process() -> None:
    command = [sys.executable, "-P", "-m", "title_lsp.app.titles.deliver"]
    with suppress(OSError):
        Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True)


def _is_being_written(state: SessionState, seconds: float) -> bool:
    """Whether our record might land in the middle of one that is being written or synced."""
    return state.reading.torn and abs(time.time() - state.reading.modified) < seconds


def _replacing(theirs: Title | None, decision: Decision, store: TitleStore | None) -> Decision:
    """Record which agent title the decision replaces, and the source that the store gives ours."""
    title = decision.title
    stored = store.stored_form(title, theirs) if store and title else title
    return decision._replace(stored_source=stored.source if stored else None, replaced=theirs)


def past_title(title: Title | None) -> PastTitle:
    past: PastTitle = {"title": title.text} if title else {}
    if title and title.source:
        past["titleSource"] = title.source
    return past
