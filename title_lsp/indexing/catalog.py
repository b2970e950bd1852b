"""The sessions that this process knows: its agents, the index and the ledger, kept in step."""

import logging
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from title_lsp.agents.agent import Agent, Facts
from title_lsp.agents.editor import Editor
from title_lsp.agents.table import FOUND_AGENTS
from title_lsp.agents.transcript import Transcript
from title_lsp.errors import Failure
from title_lsp.folders import Folders
from title_lsp.indexing.ingest import Reading, read_step
from title_lsp.session import SESSION_ID, Message, Session
from title_lsp.store.index import Damaged, Index, Row
from title_lsp.store.ledger import History, Key, Ledger
from title_lsp.store.queries import Queries, Selection

logger = logging.getLogger(__name__)


def session_of(row: Row) -> Session:
    return Session(row.agent, row.session_id or "", Path(row.path), row.cwd)


def not_found(session_id: str) -> Failure:
    shown = ascii(session_id[:128])
    return Failure("not_found", f"There is no session {shown}. List the sessions to get its id.")


def unknown_agents(names: Collection[str] | None) -> list[str]:
    known = [Editor.name, *FOUND_AGENTS]
    return [
        f"agents names {name!a}, which is not an agent. Known: {', '.join(known)}."
        for name in names or ()
        if name not in known
    ]


class Catalog:
    def __init__(self, folders: Folders, agent_names: Collection[str] | None) -> None:
        self.folders = folders
        self.index = Index(folders.cache)
        self.queries = Queries(self.index)
        self.ledger = Ledger(folders.ledger)
        self.editor = Editor(folders.projects)
        self._all = {name: make() for name, make in FOUND_AGENTS.items()}
        self.choose_agents(agent_names)

    def choose_agents(self, names: Collection[str] | None) -> None:
        # An agent that was pointed at our own folder would list each fed session twice.
        self.agents: list[Agent] = [self.editor] + [
            agent
            for name, agent in self._all.items()
            if (names is None or name in names) and agent.root != self.editor.root
        ]

    def agent(self, name: str) -> Agent:
        return self._all.get(name, self.editor)

    def selection(
        self, agents: Collection[str] | None = None, folders: tuple[str, ...] = ()
    ) -> Selection:
        chosen = [agent for agent in self.agents if agents is None or agent.name in agents]
        return Selection(tuple(str(agent.root) for agent in chosen), folders)

    def find(self, session_id: str) -> Session | None:
        """Looks on disk too, for a session that no scan has reached or whose file has moved."""
        if not SESSION_ID.fullmatch(session_id):
            return None
        with suppress(Damaged):
            for row in self.queries.copies(self.selection().roots, session_id):
                if Path(row.path).is_file():
                    return session_of(row)
        for agent in self.agents:
            for path in filter(agent.is_transcript, agent.candidates(session_id)):
                with suppress(OSError):
                    row = self.refresh(agent, path).update.row
                    if row.session_id == session_id:
                        return session_of(row)
        return None

    def messages(self, session: Session) -> Iterator[Message]:
        try:
            with Transcript(session.path) as transcript:
                yield from self.agent(session.agent).messages(transcript, Facts(), transcript.size)
        except OSError as error:
            raise Failure("not_found", f"Cannot read session {session.id}: {error}") from error

    def look(self, session: Session) -> Reading:
        """The session as it is on disk now."""
        return self.refresh(self.agent(session.agent), session.path)

    def publish(self, session: Session) -> Reading | None:
        """Index a write that is already durable, and so must not be reported as failed."""
        try:
            return self.look(session)
        except (Failure, OSError) as error:
            logger.warning("Session %s is stored but not indexed: %s", session.id, error)
            return None

    def refresh(self, agent: Agent, path: Path) -> Reading:
        rebuilt = False
        while True:
            try:
                reading = self.read(agent, path)
                update = reading.update
                if (update.is_current() or not self.index.save([update])) and reading.caught_up:
                    return reading
            except Damaged:
                if rebuilt:
                    raise
                rebuilt = True

    def read(self, agent: Agent, path: Path) -> Reading:
        """One step, for which the ledger stood still. The caller saves it."""
        basis = self.index.stored(str(path))
        key = (agent.name, basis.row.session_id or "") if basis else (agent.name, path.stem)
        history = self._history(key)
        while True:
            reading = read_step(agent, path, basis, history)
            key = (agent.name, reading.update.row.session_id or "")
            before, history = history, self._history(key)
            if history == before:
                if reading.caught_up:
                    self._settle(agent, key, history, reading)
                return reading

    def _settle(self, agent: Agent, key: Key, history: History, reading: Reading) -> None:
        """Record a new state, so that a title that yielded never comes back."""
        entry = reading.standing.entry
        if entry is None or entry == history.entry or self._is_stale(agent, reading.update.row):
            return
        # A write that may be under way keeps its row last, until it lands.
        if history.writing is None or history.writing.decision == entry.decision:
            with suppress(Failure):
                self.ledger.add(key, entry, after=history.last_id)

    def _is_stale(self, agent: Agent, row: Row) -> bool:
        """Whether the session goes on in another file, which alone speaks for the agent."""
        for path in filter(agent.is_transcript, agent.candidates(row.session_id or "")):
            if str(path) != row.path:
                with suppress(OSError):
                    other = read_step(agent, path, self.index.stored(str(path)), History())
                    twin = other.update.row
                    newer = (twin.updated_at, twin.path) > (row.updated_at, row.path)
                    same = twin.listed and twin.session_id == row.session_id
                    if not other.caught_up or (same and newer):
                        return True
        return False

    def _history(self, key: Key) -> History:
        # Sessions stay listed, with their agents' titles. A scan reports the ledger's trouble.
        with suppress(Failure):
            return self.ledger.history(key)
        return History()
