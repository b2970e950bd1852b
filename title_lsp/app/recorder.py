"""Records the sessions that an editor feeds."""

import logging
from collections.abc import Sequence
from contextlib import suppress

from title_lsp.agents.agent import Unsafe
from title_lsp.agents.editor import FedMessage
from title_lsp.agents.transcript import Changed
from title_lsp.errors import Failure
from title_lsp.indexing.catalog import Catalog
from title_lsp.session import Session
from title_lsp.store.locks import Locks

logger = logging.getLogger(__name__)


class Recorder:
    def __init__(self, catalog: Catalog, locks: Locks) -> None:
        self._catalog = catalog
        self._editor = catalog.editor
        self._locks = locks
        self._open: dict[str, Session] = {}

    def record(
        self, session_id: str, messages: Sequence[FedMessage], cwd: str, interactive: bool
    ) -> tuple[Session, bool]:
        """Append durably. Also says whether a visible reply was among the new messages."""
        with self._locks.session(session_id):
            session = self._open.get(session_id)
            if not (session and session.path.is_file()):
                session = self._editor.open(session_id, cwd) or self._create(session_id, cwd)
            try:
                replied = self._editor.append(session, messages, interactive)
            except (Unsafe, Changed) as error:
                cause = str(error) or "another program is writing to it"
                raise Failure("write_failed", f"Cannot add to {session.path}: {cause}.") from None
            self.touch(session)
            reading = self._catalog.publish(session)
            if reading and self._editor.title_is_buried(reading.facts):
                self._repeat_title(session)
        return session, replied

    def touch(self, session: Session) -> None:
        """Have `close_all` close this session."""
        if session.agent == self._editor.name:
            self._open[session.id] = session

    def close(self, session: Session) -> None:
        if session.agent == self._editor.name:
            self._open.pop(session.id, None)
            self._editor.release(session)
            with suppress(Failure), self._locks.session(session.id):
                self._repeat_title(session)

    def close_all(self) -> None:
        for session in list(self._open.values()):
            self.close(session)

    def _create(self, session_id: str, cwd: str) -> Session:
        found = None
        # Recording must go on even while the index cannot be used.
        with suppress(Failure):
            found = self._catalog.find(session_id)
        if found:
            owner = self._catalog.agent(found.agent).display_name
            raise Failure(
                "read_only",
                f"Session {session_id} belongs to {owner}. Use another sessionId for your turns.",
            )
        return self._editor.create(session_id, cwd)

    def _repeat_title(self, session: Session) -> None:
        try:
            self._editor.repeat_title(session)
        except OSError as error:
            # The title is still in the file, only further from its end.
            logger.warning("Cannot repeat the title of %s: %s", session.id, error)
