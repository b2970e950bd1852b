"""The source of the sessions that an editor feeds, which is also the way to add to them."""

import os
from collections.abc import Sequence
from pathlib import Path

from title_lsp.agents.base.appended import AppendedSource, session_of
from title_lsp.agents.fed.sessions import Editor
from title_lsp.agents.source import Changed, Unsafe
from title_lsp.errors import Failure
from title_lsp.session import FedMessage, Handle, Session


class FedSource(AppendedSource):
    def __init__(self, root: Path) -> None:
        self._editor = Editor(root)
        super().__init__(self._editor)

    def has(self, session: Handle) -> bool:
        return os.path.isfile(session.ref)

    def open(self, session_id: str, default_cwd: str) -> Handle | None:
        session = self._editor.open(session_id, default_cwd)
        return self._handle(session) if session else None

    def create(self, session_id: str, cwd: str) -> Handle:
        return self._handle(self._editor.create(session_id, cwd))

    def append(self, session: Handle, messages: Sequence[FedMessage], interactive: bool) -> bool:
        """Store the messages that are new, all or none. True if one is a visible reply."""
        try:
            return self._editor.append(session_of(session), messages, interactive)
        except (Unsafe, Changed) as error:
            cause = str(error) or "another program is writing to it"
            raise Failure("write_failed", f"Cannot add to {session.ref}: {cause}.") from None

    def keep_title_in_reach(self, session: Handle) -> None:
        if self._editor.title_is_buried(session_of(session)):
            self._editor.repeat_title(session_of(session))

    def close(self, session: Handle) -> None:
        self._editor.release(session_of(session))
        self._editor.repeat_title(session_of(session))

    def _handle(self, session: Session) -> Handle:
        return Handle(self.name, session.id, str(self.root), str(session.path), session.cwd)
