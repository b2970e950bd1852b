"""Finds the transcripts that the index is behind on, and reads them in batches."""

import logging
import os
import stat
from collections import OrderedDict
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from pathlib import Path
from typing import NamedTuple

from title_lsp.agents.agent import Agent
from title_lsp.errors import Failure
from title_lsp.indexing.catalog import Catalog
from title_lsp.indexing.ingest import Reading, make_stamp, read_step
from title_lsp.store.index import Update
from title_lsp.store.ledger import History, Key
from title_lsp.store.saver import Saver
from title_lsp.text import replace_surrogates
from title_lsp.workspace import Workspace, slug

logger = logging.getLogger(__name__)

# A batch is one transaction, which other processes may be waiting on.
_BATCH_FILES = 64
_BATCH_BYTES = 16 * 1024 * 1024
_BATCH_DIALOG = 1024 * 1024


class _Job(NamedTuple):
    agent: Agent
    indexed: bool = True


_Batch = list[tuple[Agent, Reading]]


class Scanner:
    def __init__(self, catalog: Catalog, workspace: Workspace, report: Callable[[str], None]):
        self._catalog = catalog
        self._slugs = tuple(map(slug, workspace.prefixes()))
        self._report = report
        self._jobs: OrderedDict[Path, _Job] = OrderedDict()
        self._in_ledger: dict[Key, int] = {}
        self._saver = Saver(catalog.index)
        self._saving: tuple[_Batch, Future[list[Update]]] | None = None

    @property
    def behind(self) -> bool:
        return bool(self._jobs or self._saving)

    def scan(self) -> None:
        """Bring the whole index up to date."""
        self.survey(self._catalog.agents)
        while self.behind:
            self.work()

    def survey(self, agents: Iterable[Agent]) -> dict[str, int]:
        """Queue what changed, the workspace's newest first, and return every file's size."""
        try:
            self._in_ledger = self._catalog.ledger.last_ids()
        except Failure as failure:
            self._report(str(failure))
        sizes: dict[str, int] = {}
        behind: list[tuple[float, Path, _Job]] = []
        gone: dict[Path, _Job] = {}
        for agent in agents:
            # Only this root is pruned: another process may be reading other folders.
            indexed = self._catalog.index.stamps(str(agent.root))
            for path in agent.transcripts():
                name = str(path)
                if not (status := _regular_status(name)):
                    continue
                sizes[name] = status.st_size
                stamp, session_id, ledger_id = indexed.pop(name, (None, "", 0))
                if (
                    stamp is None
                    or stamp != make_stamp(status, agent.beside(path))
                    or ledger_id != self._in_ledger.get((agent.name, session_id), 0)
                ):
                    behind.append((status.st_mtime, path, _Job(agent, stamp is not None)))
            gone |= {Path(name): _Job(agent) for name in indexed}
        behind.sort(key=lambda item: (not self._in_workspace(item[2].agent, item[1]), -item[0]))
        # Removals come last, so that a session whose file moved is listed throughout.
        for path, job in [*(item[1:] for item in behind), *gone.items()]:
            self._jobs.setdefault(path, job)
        return sizes

    def notice(self, agent: Agent, path: Path) -> None:
        """Read this file next."""
        if replace_surrogates(str(path)) == str(path):
            self._jobs[path] = _Job(agent)
            self._jobs.move_to_end(path, last=False)

    def work(self) -> None:
        """Read one batch while the one before it is saved."""
        batch, gone = self._read_batch()
        self._finish_saving()
        self._saving = batch, self._saver.start([reading.update for _, reading in batch])
        if gone or not self._jobs:
            self._finish_saving()
        if gone:
            self._catalog.index.remove(gone)

    def _read_batch(self) -> tuple[_Batch, list[str]]:
        batch: _Batch = []
        gone: list[str] = []
        size = dialog = 0
        while self._jobs and len(batch) + len(gone) < _BATCH_FILES:
            path, job = self._jobs.popitem(last=False)
            if not (reading := self._read(path, job)):
                gone.append(str(path))
            elif not reading.update.is_current():
                batch.append((job.agent, reading))
                size += reading.bytes_read
                dialog += len(reading.update.dialog)
                if size > _BATCH_BYTES or dialog > _BATCH_DIALOG:
                    break
        return batch, gone

    def _finish_saving(self) -> None:
        if not self._saving:
            return
        (batch, saved), self._saving = self._saving, None
        overtaken = saved.result()
        for agent, reading in batch:
            if not reading.caught_up or reading.update in overtaken:
                self._jobs[Path(reading.update.row.path)] = _Job(agent)

    def _read(self, path: Path, job: _Job) -> Reading | None:
        agent = job.agent
        try:
            if not job.indexed:
                # Most files of a first scan are in neither database, so neither is asked.
                reading = read_step(agent, path, None, History())
                if (agent.name, reading.update.row.session_id) not in self._in_ledger:
                    return reading
            return self._catalog.read(agent, path)
        except Failure:
            raise
        except FileNotFoundError:
            pass
        except OSError as error:
            logger.warning("Skipping %r: %s", str(path), error.strerror)
        except Exception as error:
            # One file of an unforeseen shape must not hide the others.
            logger.warning("Skipping %r, which raised %s", str(path), type(error).__name__)
        return None

    def _in_workspace(self, agent: Agent, path: Path) -> bool:
        return bool(self._slugs) and slug(agent.cwd_hint(path)).startswith(self._slugs)


def _regular_status(path: str) -> os.stat_result | None:
    try:
        path.encode()  # A name that is not text cannot be stored or sent.
        status = os.lstat(path)
    except (OSError, UnicodeError):
        return None
    return status if stat.S_ISREG(status.st_mode) else None
