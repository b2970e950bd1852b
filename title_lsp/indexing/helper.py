"""A child process that reads new sessions on another core, and streams back what it has read.

It stores nothing, and nothing waits for it. The scanner reads whatever it leaves out.
"""

import gc
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from title_lsp.agents.table import open_sources
from title_lsp.indexing.ingest import SessionState, ingest
from title_lsp.store.index.rows import Place
from title_lsp.store.ledger.ledger import Record

_MAX_HELPERS = 2
_MAX_RESULTS = 32
_PIPE_BYTES = 1024 * 1024
_NICENESS = 10

Choice = tuple[Collection[str] | None, Mapping[str, Sequence[str]]]
"""The settings `agents` and `homes`."""


class Helper:
    def __init__(self, choice: Choice, places: Sequence[Place]) -> None:
        self.results: queue.Queue[SessionState] = queue.Queue(_MAX_RESULTS)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            pipesize=_PIPE_BYTES,
        )
        self._stopped = False
        threading.Thread(target=self._collect, args=(choice, places), daemon=True).start()

    def stop(self) -> None:
        self._stopped = True
        self._process.kill()
        self._process.wait()
        with suppress(queue.Empty):
            self.results.get_nowait()  # The thread may be waiting for room.

    def _collect(self, choice: Choice, places: Sequence[Place]) -> None:
        with suppress(OSError, EOFError, pickle.UnpicklingError), self._process as process:
            assert process.stdin
            assert process.stdout
            pickle.dump((choice, places), process.stdin)
            process.stdin.close()
            while not self._stopped:
                self.results.put(pickle.load(process.stdout))


def start_helpers(choice: Choice, places: Sequence[Place]) -> list[Helper]:
    """Share `places` out to one helper for each spare core."""
    helpers, count = [], min(_MAX_HELPERS, _cores() - 1)
    with suppress(OSError):
        for number in range(count):
            helpers.append(Helper(choice, places[number::count]))
    return helpers


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def main() -> None:
    """Ends with a broken pipe if its parent has gone."""
    gc.set_threshold(50_000)  # Parsing makes many objects, and almost no cycles.
    if hasattr(os, "nice"):
        os.nice(_NICENESS)  # It holds no lock, so it can yield to the server and the indexer.
    choice, places = pickle.load(sys.stdin.buffer)
    sources = {str(source.root): source for source in open_sources(*choice)}
    for root, ref in places:
        result = b""
        with suppress(Exception):
            state = ingest(sources[root], ref, None, Record())
            result = pickle.dumps(state._replace(reading=state.reading._replace(entries=[])))
        sys.stdout.buffer.write(result)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
