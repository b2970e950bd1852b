"""A child process that reads new sessions on another core, while a large backlog lasts.

It stores nothing. Whatever it cannot read, the scanner reads itself, and so reports.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from title_lsp.agents.source import Source
from title_lsp.agents.table import open_sources
from title_lsp.indexing.ingest import SessionState, ingest
from title_lsp.store.index.rows import Place
from title_lsp.store.ledger.ledger import Record

_MOST_HELPERS = 2
_NICENESS = 10
_MOST_TEXT = 1024 * 1024

Choice = tuple[Collection[str] | None, Mapping[str, Sequence[str]]]
"""The settings `agents` and `homes`."""
Looks = list[SessionState | None]


def spare_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(_MOST_HELPERS, (cores or 1) - 1)


class Helper:
    def __init__(self, choice: Choice) -> None:
        self._choice = choice
        self._thread = ThreadPoolExecutor(1)
        self._process: subprocess.Popen[bytes] | None = None

    def read(self, places: Sequence[Place]) -> Future[Looks]:
        """The first step of each, or of the first few if they hold much text."""
        return self._thread.submit(self._ask, places)

    def stop(self) -> None:
        self._thread.submit(self._end)
        self._thread.shutdown()

    def _ask(self, places: Sequence[Place]) -> Looks:
        try:
            self._process = process = self._process or subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            assert process.stdin
            assert process.stdout
            pickle.dump((self._choice, places), process.stdin)
            process.stdin.flush()
            looks: Looks = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            return [None] * len(places)
        return looks

    def _end(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()


def main() -> None:
    """Ends with an EOFError once its parent has gone."""
    gc.set_threshold(50_000)  # Parsing makes many objects, and next to no cycles.
    if hasattr(os, "nice"):
        os.nice(_NICENESS)  # It holds no lock, so it can give way to the server and the indexer.
    sources: dict[str, Source] = {}
    while True:
        choice, places = pickle.load(sys.stdin.buffer)
        sources = sources or {str(source.root): source for source in open_sources(*choice)}
        looks: Looks = []
        text = 0
        for root, ref in places:
            looks.append(None)
            with suppress(Exception):
                look = ingest(sources[root], ref, None, Record())
                looks[-1] = look._replace(reading=look.reading._replace(entries=[]))
                text += look.update.size
            if text > _MOST_TEXT:
                break
        sys.stdout.buffer.write(pickle.dumps(looks))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
