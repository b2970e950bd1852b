"""The sessions that this process knows: its sources, the index and the ledger, kept consistent."""

import logging
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from title_lsp.agents.fed.source import FedSource
from title_lsp.agents.kept.copy import Copy
from title_lsp.agents.kept.source import KeptSource
from title_lsp.agents.source import Busy, Gone, Ref, Source
from title_lsp.agents.table import agent_names, open_sources
from title_lsp.errors import Failure, not_found
from title_lsp.indexing.ingest import SessionState, ingest
from title_lsp.session import SESSION_ID, Handle, Key, Title
from title_lsp.store.index.index import Index
from title_lsp.store.index.queries import Queries
from title_lsp.store.index.rows import Row
from title_lsp.store.index.selection import Selection
from title_lsp.store.ledger.ledger import Ledger, Record
from title_lsp.store.locks import Locks
from title_lsp.system.folders import Folders, is_read_only

logger = logging.getLogger(__name__)

Homes = Mapping[str, Sequence[str]]


@contextmanager
def reaching(session: Handle) -> Iterator[None]:
    """Turns what a source raises into failures that a user can act on."""
    try:
        yield
    except Gone:
        raise not_found(session.id) from None
    except Busy as busy:
        raise Failure("write_failed", f"{busy} Try again.", remedy="retry") from None


class Repository:
    def __init__(self, folders: Folders, agents: Collection[str] | None, homes: Homes) -> None:
        self.folders = folders
        self.index = Index(folders.cache)
        self.queries = Queries(self.index)
        self.ledger = Ledger(folders.ledger)
        self.locks = Locks(folders.locks)
        self.fed = FedSource(folders.projects)
        self.scanned = ""
        """The generation of the index whose first scan by an indexer process is over."""
        self._by_root: dict[str, Source] = {str(self.fed.root): self.fed}
        self.choose_sources(agents, homes)

    def choose_sources(self, agents: Collection[str] | None, homes: Homes) -> None:
        self.choice = agents, homes
        # An agent that was pointed at our own folder would list each fed session twice.
        found = [source for source in open_sources(agents, homes) if source.root != self.fed.root]
        self.kept = {
            name: KeptSource(self.folders.kept, [each for each in found if each.name == name])
            for name in dict.fromkeys(source.name for source in found)
        }
        self.sources: list[Source] = [self.fed, *found, *self.kept.values()]
        # The sources of earlier settings stay, since work on them may be under way.
        self._by_root |= {str(source.root): source for source in self.sources}

    @property
    def read_only(self) -> bool:
        """Our data folder cannot be written, so neither titles nor copies can be stored."""
        return self.ledger.in_memory

    def is_scanned(self) -> bool:
        return self.scanned == self.index.position().generation

    def allow_read_only(self) -> None:
        """Use memory in place of a folder that cannot be written, as in an agent's sandbox.

        This is for a process that scans for itself: an indexer process could not share it.
        """
        if self.index.in_memory or is_read_only(self.index.path):
            self.index.use_memory(cache=True)
        if self.ledger.in_memory or is_read_only(self.ledger.path):
            self.ledger.use_memory(cache=False)

    def purge_index(self) -> None:
        """Remove what is left in the index's files of text that was deleted or replaced."""
        index = self.index
        index.remove_older_versions()
        while not index.in_memory and index.has_residue() and not index.purge_step():
            pass
        index.shorten_log()

    def copy_of(self, key: Key) -> Copy | None:
        """None for a fed session, which is ours already, and for an agent that is not read."""
        source = self.kept.get(key.agent)
        return source.copy_of(key.id) if source else None

    def has_copy(self, key: Key) -> bool:
        copy = self.copy_of(key)
        return copy is not None and os.path.isdir(copy.folder)

    def list_copy_instead(self, lost: Row) -> Row | None:
        """List our copy before the agent's row goes, so that no list lacks the session."""
        copy = self.copy_of(lost.key) if lost.listed and not lost.kept else None
        if not (copy and os.path.isdir(copy.folder)):
            return None
        if any(row.listed and row.place != lost.place for row in self.copies(lost.key)):
            return None
        source, ref = self.kept[lost.agent], str(copy.folder)
        with suppress(Gone, Busy):
            if source.environment_of(ref) is not None:
                source.set_in_use(ref, True)
                return self.refresh(source, ref).update.row
        return None

    def can_restore(self, key: Key) -> bool:
        """Whether the agent can be given the session back from our copy, and then resume it."""
        with suppress(Busy):
            if (copy := self.copy_of(key)) and (manifest := copy.manifest()):
                session, source = manifest.latest.session, copy.source_of(manifest.latest)
                if source and manifest.latest.files:
                    return source.launch(session, session.cwd) is not None
        return False

    def can_resume_kept(self, key: Key) -> bool:
        """An agent that cannot be given our copy can still resume the part that it has."""
        row = self.original(key)
        return self.can_restore(key) or bool(
            row and self.source(row.root).launch(row.handle, row.cwd)
        )

    def original(self, key: Key) -> Row | None:
        """The session as the agent has it."""
        return next((row for row in self.copies(key) if row.listed and not row.kept), None)

    def source(self, root: str) -> Source:
        return self._by_root[root]

    def environment_of(self, session: Handle) -> Mapping[str, str] | None:
        """The variables that select the session's home. None if that home is unknown."""
        source = self.source(session.root)
        if isinstance(source, KeptSource):
            return source.environment_of(session.ref)
        return source.environment

    def unknown_agents(self, setting: str, names: Collection[str] | None) -> list[str]:
        known = [self.fed.name, *agent_names()]
        return [
            f"{setting} names {name!a}, which is not an agent. Known: {', '.join(known)}."
            for name in names or ()
            if name not in known
        ]

    def selection(self, agents: Collection[str] | None = None) -> Selection:
        chosen = [source for source in self.sources if agents is None or source.name in agents]
        return Selection(tuple(str(source.root) for source in chosen))

    def copies(self, key: Key) -> list[Row]:
        return self.queries.copies(self.selection().roots, key.id, key.agent)

    def find(self, session_id: str, agent: str | None = None) -> Handle | None:
        """Asks the sources too, for a session that no scan has reached or that has moved."""
        if not SESSION_ID.fullmatch(session_id):
            return None
        rows = self.queries.copies(self.selection().roots, session_id, agent)
        for row in rows:
            with suppress(Gone):
                with suppress(Busy):
                    self.source(row.root).stamp(row.ref)
                return row.handle
        for source in self.sources:
            for ref in source.candidates(session_id) if agent in (None, source.name) else ():
                with suppress(Gone, Busy):
                    row = self.refresh(source, ref).update.row
                    if row.session_id == session_id:
                        return row.handle
        return next((kept.handle for row in rows if (kept := self.list_copy_instead(row))), None)

    def look(self, session: Handle) -> SessionState:
        """The session as it is on disk now."""
        with reaching(session):
            return self.refresh(self.source(session.root), session.ref)

    def publish(self, session: Handle) -> SessionState | None:
        """Index a write that is already durable, and so must not be reported as failed."""
        try:
            state = self.look(session)
            for twin in self.copies(session.key):
                if twin.place != (session.root, session.ref):
                    with suppress(Gone, Busy):
                        self.refresh(self.source(twin.root), twin.ref)
        except Failure as failure:
            logger.warning("Session %s is stored but not indexed: %s", session.id, failure)
            return None
        return state

    def refresh(self, source: Source, ref: Ref) -> SessionState:
        while True:
            state = self.read(source, ref)
            saved = state.update.is_current() or not self.index.save([state.update]).conflicts
            if saved and state.caught_up:
                return state

    def read(self, source: Source, ref: Ref) -> SessionState:
        """Read one chunk, and again if the ledger changed meanwhile. The caller saves it."""
        basis = self.index.stored(str(source.root), ref)
        context = self._context(basis.row) if basis else (Record(), None)
        while True:
            state = ingest(source, ref, basis, *context)
            before, context = context, self._context(state.update.row)
            if context == before:
                if state.caught_up:
                    self._record_decision(source, context[0], state)
                return state

    def _context(self, row: Row) -> tuple[Record, Title | None]:
        """The other inputs to a row's title: the ledger, and the session's other files."""
        twins = [twin for twin in self.copies(row.key) if twin.place != row.place and not twin.kept]
        titles = [twin.shown_title for twin in twins if not twin.borrowed]
        title = min(filter(None, titles), key=lambda each: each.source == "auto", default=None)
        # With a damaged ledger, rows show their agents' titles. A scan reports the damage.
        with suppress(Failure):
            return self.ledger.record(row.key), title
        return Record(), title

    def _record_decision(self, source: Source, record: Record, state: SessionState) -> None:
        """Record a decision's new state, so that an overridden title never comes back."""
        decision, row = state.resolved.decision, state.update.row
        if decision is None or decision == record.decision or self._is_superseded(source, row):
            return
        # The row of a write that may be under way must stay last until that write ends.
        if record.writing is None or record.writing.id == decision.id:
            with suppress(Failure):
                self.ledger.add(row.key, decision, after=record.last_id)

    def _is_superseded(self, source: Source, row: Row) -> bool:
        """Whether the session continues in another file, whose title is the one that counts."""
        places = {twin.place for twin in self.copies(row.key)}
        places |= {(row.root, ref) for ref in source.candidates(row.key.id)}
        for root, ref in places - {row.place}:
            with suppress(Gone, Busy):
                other = ingest(self.source(root), ref, self.index.stored(root, ref), Record())
                twin = other.update.row
                same = twin.listed and twin.key == row.key
                if not other.caught_up or (same and twin.rank > row.rank):
                    return True
        return row.kept
