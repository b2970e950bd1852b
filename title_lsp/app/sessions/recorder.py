"""Records the sessions that an editor feeds."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress

from title_lsp.errors import Failure
from title_lsp.indexing.repository import Repository
from title_lsp.session import FedMessage, Handle

logger = logging.getLogger(__name__)


class Recorder:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._fed = repository.fed
        self._open: dict[str, Handle] = {}

    def record(
        self, session_id: str, messages: Sequence[FedMessage], cwd: str, interactive: bool
    ) -> tuple[Handle, bool]:
        """Append durably. Also says whether a visible reply was among the new messages."""
        with self._repository.locks.session(session_id):
            session = self._open.get(session_id)
            if not (session and self._fed.has(session)):
                session = self._fed.open(session_id, cwd) or self._create(session_id, cwd)
            replied = self._fed.append(session, messages, interactive)
            self.touch(session)
            state = self._repository.publish(session)
            if state and state.reading.summary.title:
                _try_repeat_title(self._fed.keep_title_in_reach, session)
        return session, replied

    def touch(self, session: Handle) -> None:
        """Have `close_all` close this session."""
        if session.agent == self._fed.name:
            self._open[session.id] = session

    def close(self, session: Handle) -> None:
        if session.agent == self._fed.name:
            self._open.pop(session.id, None)
            with suppress(Failure), self._repository.locks.session(session.id):
                _try_repeat_title(self._fed.close, session)

    def close_all(self) -> None:
        for session in list(self._open.values()):
            self.close(session)

    def _create(self, session_id: str, cwd: str) -> Handle:
        found = None
        # Recording must go on even while the index cannot be used.
        with suppress(Failure):
            found = self._repository.find(session_id)
        if found:
            owner = self._repository.source(found.root).display_name
            raise Failure(
                "read_only",
                f"Session {session_id} belongs to {owner}. Use another sessionId for your turns.",
            )
        return self._fed.create(session_id, cwd)


def _try_repeat_title(repeat: Callable[[Handle], None], session: Handle) -> None:
    try:
        repeat(session)
    except OSError as error:
        # The title is still in the file, only further from its end.
        logger.warning("Cannot repeat the title of %s: %s", session.id, error)
