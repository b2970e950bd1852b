"""Stores a title: in the ledger first, then with the agent, now or once that is safe."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple
from uuid import uuid4

from title_lsp.agents.agent import Unsafe
from title_lsp.agents.transcript import Changed, Transcript
from title_lsp.errors import Failure
from title_lsp.indexing.catalog import Catalog, not_found, session_of
from title_lsp.session import Session, Title
from title_lsp.store.ledger import Entry
from title_lsp.store.locks import Locks
from title_lsp.titling.precedence import Standing, resolve

logger = logging.getLogger(__name__)

_TRIES = 5
_RETRY_SECONDS = 60


class _Refusal(NamedTuple):
    until: float = 0
    reason: str = ""


class Keeper:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self.locks = Locks(catalog.folders.locks)
        self._refusals: dict[Session, _Refusal] = {}

    def store(
        self,
        session: Session,
        title: Title,
        *,
        chosen: bool,
        write_back: bool,
        check: Callable[[Standing], None],
    ) -> bool:
        """Store durably, and say whether the title is held.

        `check` sees the title that is on disk at the moment of writing, and raises to refuse.
        """
        agent = self._catalog.agent(session.agent)
        write_back = write_back or agent is self._catalog.editor
        decision = uuid4().hex

        def decide(standing: Standing, theirs: Title | None) -> Entry:
            check(standing)
            stored = agent.stored_form(title, theirs)
            return Entry(decision, "held", title, stored.source, chosen, write_back, theirs)

        return self._commit(session, decide)

    def deliverable(self) -> list[Session]:
        """The sessions whose held title could go to their agent now."""
        sessions = map(session_of, self._catalog.queries.pending(self._catalog.selection()))
        return [
            session
            for session in sessions
            if self._refusals.get(session, _Refusal()).until <= time.monotonic()
            and not self._catalog.agent(session.agent).obstacle(session)
        ]

    def deliver(self, session: Session) -> None:
        agent = self._catalog.agent(session.agent)

        def decide(standing: Standing, theirs: Title | None) -> Entry | None:
            if not (standing.entry and standing.pending):
                return None
            stored = agent.stored_form(standing.entry.title, theirs)
            return standing.entry._replace(stored_source=stored.source, replaced=theirs)

        try:
            self._commit(session, decide)
        except Failure as failure:
            self._put_off(session, str(failure))

    def why_held(self, session: Session) -> str:
        agent = self._catalog.agent(session.agent)
        entry = self._catalog.ledger.history((session.agent, session.id)).entry
        if entry and not entry.write_back:
            made = "it was made with writeBack off"
            return made if entry.chosen else f"it is a guess of the built-in titler, or {made}"
        return (
            agent.obstacle(session)
            or self._refusals.get(session, _Refusal()).reason
            or f"{agent.display_name} could not take it then; it is tried again at the next start"
        )

    def _commit(
        self, session: Session, decide: Callable[[Standing, Title | None], Entry | None]
    ) -> bool:
        ledger, key = self._catalog.ledger, (session.agent, session.id)
        held = False
        with self.locks.session(session.id):
            for tries_left in reversed(range(_TRIES)):
                with self._open(session) as transcript:
                    theirs = self._their_title(transcript, session)
                    history = ledger.history(key)
                    standing = resolve(history, theirs)
                    if not (entry := decide(standing, theirs)):
                        break
                    try:
                        held = not (
                            tries_left and self._write(transcript, session, entry, standing)
                        )
                    except Changed:
                        continue
                if held and entry != history.entry:
                    ledger.add(key, entry)
                break
            self._catalog.publish(session)
        return held

    def _open(self, session: Session) -> Transcript:
        try:
            # Fails early if the index cannot follow, and nobody would hear of the title.
            self._catalog.look(session)
            return Transcript(session.path)
        except FileNotFoundError:
            raise not_found(session.id) from None

    def _their_title(self, transcript: Transcript, session: Session) -> Title | None:
        scan = self._catalog.agent(session.agent).read_title(transcript, session)
        # Past the backward limit, the index knows: it has read the whole file.
        return scan.title if scan.complete else self._catalog.look(session).facts.title

    def _write(
        self, transcript: Transcript, session: Session, entry: Entry, before: Standing
    ) -> bool:
        agent, ledger = self._catalog.agent(session.agent), self._catalog.ledger
        key, theirs = (session.agent, session.id), entry.replaced
        stored = Title(entry.title.text, entry.stored_source)
        earlier = before.entry
        if earlier and earlier.state == "written" and earlier.chosen and entry.chosen:
            # The agent may yet put back the auto title that the earlier choice replaced.
            entry = entry._replace(replaced=earlier.replaced)
        if stored == theirs:
            return ledger.add(key, entry._replace(state="written"))
        if not entry.write_back or agent.obstacle(session):
            return False
        ledger.add(key, entry._replace(state="writing"))
        try:
            agent.write_title(transcript, session, stored, theirs)
        except Unsafe as reason:
            self._put_off(session, str(reason))
            return False
        # If this fails, the row before it and the agent's store say the same between them.
        with suppress(Failure):
            ledger.add(key, entry._replace(state="written"))
        return True

    def _put_off(self, session: Session, reason: str) -> None:
        logger.warning("The title of %s is held: %s", session.id, reason)
        self._refusals[session] = _Refusal(time.monotonic() + _RETRY_SECONDS, reason)
