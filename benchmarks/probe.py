"""Runs servers and commands in a scratch home, and times them."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import psutil

TITLE_LSP = str(Path(sys.executable).with_name("title-lsp"))
BARE_PYGLS = "from pygls.lsp.server import LanguageServer; LanguageServer('bare', '1').start_io()"


def environment(home: Path) -> dict[str, str]:
    return {
        "HOME": str(home),
        "TITLE_LSP_HOME": str(home / "title-lsp"),
        "PATH": os.environ["PATH"],
        "LANG": "C.UTF-8",
        "OPENAI_API_KEY": "dummy",
    }


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def medians(runs: int, *measures: Callable[[], float]) -> list[float]:
    """The measures are interleaved, so that a change of load affects them all."""
    rounds = [[measure() for measure in measures] for _ in range(runs)]
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def command_seconds(command: Sequence[str], home: Path, cwd: Path, *, expect: str) -> float:
    # Into a file, because Qwen Code drops rows in a pipe.
    output = home / "output"
    with output.open("w") as file:
        taken = seconds(
            lambda: subprocess.run(command, cwd=cwd, env=environment(home), stdout=file, check=True)
        )
    if expect not in output.read_text():
        raise RuntimeError(f"{command[0]} did not list the sessions")
    return taken


class Server:
    def __init__(self, home: Path, folder: Path, command: Sequence[str] = (TITLE_LSP,)) -> None:
        self._started = time.perf_counter()
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment(home))
        self.request("initialize", capabilities={}, processId=None, rootUri=folder.as_uri())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._process.communicate()

    @property
    def age(self) -> float:
        return time.perf_counter() - self._started

    def request(self, method: str, **params: object) -> Any:
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
        assert self._process.stdin
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._process.stdin.flush()
        while "id" not in (message := self.next_message()):
            pass
        return message["result"]

    def next_message(self) -> Any:
        stream = self._process.stdout
        assert stream
        size = int(stream.readline().split()[1])
        while stream.readline().strip():
            pass
        return json.loads(stream.read(size))

    def list_until(self, done: Callable[[Any], object], **params: object) -> Any:
        """Asks 50 times a second. Notifications are coalesced, and would blur the times."""
        while not done(page := self.request("session/list", limit=50, **params)):
            time.sleep(0.02)
        return page

    def indexed(self) -> None:
        self.list_until(lambda page: not page["indexing"])

    def total(self, measure: Callable[[psutil.Process], float]) -> float:
        """Summed over the server and its children."""
        server = psutil.Process(self._process.pid)
        amount = 0.0
        for process in [server, *server.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess, FileNotFoundError, ProcessLookupError, IndexError):
                amount += measure(process)
        return amount

    def settle(self) -> None:
        """Wait until labels are stored and nothing else is left to do."""
        self.indexed()
        while self.cpu_share(0.5) > 0.05:
            pass

    def cpu_share(self, period: float) -> float:
        before = self.total(cpu_seconds)
        time.sleep(period)
        return (self.total(cpu_seconds) - before) / period


def cpu_seconds(process: psutil.Process) -> float:
    # Exact, where psutil's times come in steps of 10 ms.
    tasks = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
    return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9


def peak_megabytes(process: psutil.Process) -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def bytes_read(process: psutil.Process) -> float:
    return int(Path(f"/proc/{process.pid}/io").read_text().split()[1])
