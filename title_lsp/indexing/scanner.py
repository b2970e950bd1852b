"""Finds the sessions that the index is behind on, and reads them in batches."""

import logging
import os
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from title_lsp.agents.source import Busy, Gone, Source
from title_lsp.errors import Failure
from title_lsp.indexing.erasing import erase_redacted_titles
from title_lsp.indexing.ingest import SessionState, ingest
from title_lsp.indexing.jobs import Job, Jobs
from title_lsp.indexing.repository import Repository
from title_lsp.session import Key
from title_lsp.store.index.index import Saved
from title_lsp.store.index.rows import Place
from title_lsp.store.index.saver import Saver
from title_lsp.store.ledger.erasure import erase
from title_lsp.store.ledger.ledger import Record
from title_lsp.workspace import Workspace, slug

logger = logging.getLogger(__name__)

# A batch is one transaction, which other processes may be waiting on.
_BATCH_SESSIONS = 64
_BATCH_SECONDS = 0.15
_ROWS_OF_SESSION = "SELECT 1 FROM sessions WHERE session_id = ? AND agent = ?"


class Scanner:
    def __init__(
        self, repository: Repository, workspace: Workspace, report: Callable[[str], object]
    ):
        self.unread: dict[Place, str] = {}
        """What could not be read, and why. Its rows stay as they are."""
        self.skipped: dict[str, Counter[str]] = {}
        """For each root, how many files its last survey skipped, by reason."""
        self.problems: dict[str, list[str]] = {}
        """For each root, what its last survey could not look at."""
        self._repository = repository
        self._slugs = tuple(map(slug, workspace.prefixes()))
        self._report = report
        self._jobs = Jobs()
        self._to_survey_again: set[Source] = set()
        self._in_ledger: dict[Key, int] = {}
        self._saver = Saver(repository.index)
        self._saving: tuple[list[SessionState], Future[Saved]] | None = None
        self._removed: dict[Key, str] = {}
        """The sessions whose rows were removed since the last purge, each with its root."""

    @property
    def behind(self) -> bool:
        return bool(self._jobs or self._saving)

    def scan(self) -> None:
        """Bring the whole index up to date."""
        self.survey(self._repository.sources)
        self.follow_ledger()
        self.finish()

    def finish(self) -> None:
        while self.behind:
            self.work()

    def purge(self) -> None:
        """Remove the text and titles of deleted sessions, and redacted text, from our files."""
        repository, removed, self._removed = self._repository, self._removed, {}
        if not repository.read_only:
            try:
                if deleted := [key for key, root in removed.items() if self._is_deleted(key, root)]:
                    erase(repository.ledger, repository.folders.debug, deleted, keep_typed=True)
                erase_redacted_titles(repository)
            except Failure as failure:
                self._report(str(failure))
        repository.purge_index()

    def survey(self, sources: Iterable[Source]) -> None:
        """Queue what changed, the workspace's newest first."""
        stale: list[tuple[bool, float, Place, bool]] = []
        gone: list[Place] = []
        for source in sources:
            self._finish_saving()  # Otherwise the batch that is being saved would look new.
            # Only this root is pruned: another process may be reading other folders.
            root = str(source.root)
            known = dict(self._repository.index.stamps(root).items())
            survey = source.survey(known, None)
            for problem in survey.problems:
                self._report(problem)
            self.skipped[root], self.problems[root] = survey.skipped, survey.problems
            for ref, modified in survey.stale:
                if self._jobs.is_shared((root, ref)):
                    # Taking it back would leave the helper idle, but it may have changed since.
                    self._to_survey_again.add(source)
                    continue
                here = bool(self._slugs) and slug(source.folder_hint(ref)).startswith(self._slugs)
                stale.append((not here, -modified, (root, ref), ref in known))
            gone += [(root, ref) for ref in survey.gone]
        # Removals come last, so that a session whose file moved is listed throughout.
        for *_, place, indexed in sorted(stale):
            self._jobs.add(place, indexed=indexed)
        for place in gone:
            self._jobs.add(place, indexed=True)
        if not all(indexed for *_, indexed in stale):
            # A new row, too, must show a title that the ledger has gained since it was read.
            self._read_ledger()
            if not gone:  # Shared jobs would come after the removals.
                self._jobs.share(self._repository.choice)

    def survey_changed(self, source: Source, changed: Collection[Path]) -> None:
        """Queue what a watch saw change, ahead of all else."""
        root = str(source.root)
        survey = source.survey(self._repository.index.stamps(root), changed)
        for problem in survey.problems:
            self._report(problem)
        # The last one noticed is read first. A moved file's new name must come before its old one.
        for ref in [*survey.gone, *(ref for ref, _ in sorted(survey.stale, key=lambda s: s[1]))]:
            self.notice((root, ref))

    def follow_ledger(self) -> None:
        """Queue the sessions whose rows do not show all that the ledger says."""
        self._read_ledger()
        roots, rows = self._repository.selection().roots, self._repository.index.ledger_revisions()
        for place, key, revision in rows:
            if revision != self._in_ledger.get(key, 0) and place[0] in roots:
                self._jobs.add(place, indexed=True)
        # A session may have been deleted while there was no index to notice.
        if missing := self._in_ledger.keys() - {key for _, key, _ in rows}:
            with suppress(Failure):
                titled = self._repository.ledger.titled_sessions().items()
                self._removed |= {k: r for k, r in titled if k in missing and r and r in roots}

    def notice_in_ledger(self, gained: dict[Key, int]) -> None:
        """Read next the sessions for which the ledger has new rows."""
        self._in_ledger |= gained
        for key in gained:
            for row in self._repository.copies(key):
                self.notice(row.place)

    def notice(self, place: Place) -> None:
        """Read this session next."""
        if place[0] in self._repository.selection().roots:
            self._jobs.add_first(place)

    def work(self) -> None:
        """Read one batch while the one before it is saved."""
        batch, gone = self._read_batch()
        self._finish_saving()
        for update in (state.update for state in batch):
            if update.basis and not update.row.listed:
                self._repository.list_copy_instead(update.basis.row)
        self._saving = batch, self._saver.start([state.update for state in batch])
        if gone or not self._jobs:
            self._finish_saving()
        if gone:
            index = self._repository.index
            self._read_ledger()
            rows = [stored.row for place in gone if (stored := index.stored(*place))]
            for row in rows:
                self._repository.list_copy_instead(row)
            self._removed |= {row.key: row.root for row in rows if row.key in self._in_ledger}
            for twin in index.remove(gone):
                self.notice(twin)
        if self._to_survey_again and not self._jobs:
            sources, self._to_survey_again = self._to_survey_again, set()
            self.survey(sources)

    def _is_deleted(self, key: Key, root: str) -> bool:
        """A whole home that is missing may only be unmounted, or not yet restored."""
        repository = self._repository
        if not os.path.exists(root) or self.problems.get(root) or repository.has_copy(key):
            return False
        is_indexed = repository.index.select(_ROWS_OF_SESSION, key.id, key.agent)
        return not (is_indexed or repository.find(key.id, key.agent))

    def _read_ledger(self) -> None:
        try:
            self._in_ledger = self._repository.ledger.revisions()
        except Failure as failure:
            self._report(str(failure))

    def _read_batch(self) -> tuple[list[SessionState], list[Place]]:
        batch: list[SessionState] = []
        gone: list[Place] = []
        size, deadline = 0, time.monotonic() + _BATCH_SECONDS
        while len(batch) + len(gone) < _BATCH_SESSIONS and (job := self._jobs.take()):
            try:
                state = self._read(job)
            except Gone:
                gone.append(job.place)
                continue
            if state and not state.update.is_current():
                batch.append(state)
                size += state.update.size
                if size > self._saver.batch_bytes or time.monotonic() > deadline:
                    break
        return batch, gone

    def _finish_saving(self) -> None:
        if not self._saving:
            return
        (batch, saving), self._saving = self._saving, None
        conflicts, twins, _ = saving.result()
        for state in batch:
            if not state.caught_up or state.update in conflicts:
                self._jobs.add(state.update.row.place, indexed=True)
        for twin in twins:
            self.notice(twin)

    def _read(self, job: Job) -> SessionState | None:
        place, indexed, state = job
        source, ref = self._repository.source(place[0]), place[1]
        earlier_error = self.unread.pop(place, None)
        try:
            if not indexed:
                # Most sessions of a first scan are in neither database, so skip both lookups.
                state = state or ingest(source, ref, None, Record())
                if state.update.row.key not in self._in_ledger:
                    return state
            return self._repository.read(source, ref)
        except (Failure, Gone):
            raise
        except Busy as busy:
            self.unread[place] = str(busy)
        except Exception as error:
            # One session in an unexpected format must not hide the others.
            self.unread[place] = f"Cannot read {ref}: it raised {type(error).__name__}."
        if self.unread[place] != earlier_error:
            logger.warning("%a", self.unread[place])
        return None
