"""Runs `codex app-server` briefly. All changes to Codex's data go through it."""

import os
import queue
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from title_lsp import __version__
from title_lsp.agents.parsing.transcript import STEP, encode_record, parse_records
from title_lsp.agents.source import Unsafe
from title_lsp.json_values import Record, object_in, text_in
from title_lsp.masking import mask_secrets
from title_lsp.system.programs import find_program
from title_lsp.text import safe_line, shorten

MISSING = "the codex executable is not on PATH, and only Codex may change its names"
DEADLINE_SECONDS = 15.0
_EXIT_SECONDS = 2.0
# Naming a thread needs neither, and both would reach the network.
_OFFLINE = ("-c", "analytics.enabled=false", "-c", "features.plugins=false")


@contextmanager
def app_server(home: Path) -> Iterator[Callable[[str, Record], None]]:
    """A function that sends one request to the Codex of `home`. Any failure raises Unsafe."""
    if not (executable := find_program("codex")):
        raise Unsafe(MISSING)
    try:
        errors = TemporaryFile()  # noqa: SIM115
        process = subprocess.Popen(
            [executable, "app-server", *_OFFLINE],
            cwd=home,
            env={**os.environ, "CODEX_HOME": str(home)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
        )
    except OSError as error:
        raise Unsafe(f"codex app-server did not start: {error.strerror}") from error
    assert process.stdin
    assert process.stdout
    try:
        connection = _Connection(process.stdin, process.stdout, errors)
        connection.call("initialize", {"clientInfo": {"name": "title-lsp", "version": __version__}})
        connection.send({"method": "initialized"})
        yield connection.call
    finally:
        with suppress(OSError):
            process.stdin.close()
        _stop_process(process)
        errors.close()


class _Connection:
    def __init__(self, requests: IO[bytes], replies: IO[bytes], errors: IO[bytes]) -> None:
        self._requests = requests
        self._errors = errors
        self._replies: queue.SimpleQueue[Record | None] = queue.SimpleQueue()
        self._deadline = time.monotonic() + DEADLINE_SECONDS
        self._last_id = 0
        # Windows cannot wait on a pipe with a timeout, so a thread does the reading.
        threading.Thread(target=self._receive, args=(replies,), daemon=True).start()

    def _receive(self, replies: IO[bytes]) -> None:
        with replies:
            while line := replies.readline(STEP):
                for message in parse_records(line):
                    if "method" not in message:
                        self._replies.put(message)
        self._replies.put(None)

    def send(self, message: Record) -> None:
        # A closed pipe shows as the end of the replies.
        with suppress(OSError):
            self._requests.write(encode_record(message))
            self._requests.flush()

    def call(self, method: str, params: Record) -> None:
        self._last_id += 1
        self.send({"id": self._last_id, "method": method, "params": params})
        while (remaining := self._deadline - time.monotonic()) > 0:
            try:
                reply = self._replies.get(timeout=remaining)
            except queue.Empty:
                break
            if reply is None:
                raise Unsafe(f"codex app-server ended before it answered {method}{self._printed()}")
            if reply.get("id") == self._last_id:
                if "error" not in reply:
                    return
                why = text_in(object_in(reply, "error"), "message") or "it gave no reason"
                raise Unsafe(f"codex app-server refused {method}: {shorten(safe_line(why), 200)}")
        raise Unsafe(f"codex app-server did not answer {method} in {DEADLINE_SECONDS:g} seconds")

    def _printed(self) -> str:
        """The end of its standard error, where the cause follows any warnings."""
        self._errors.seek(0)
        lines = mask_secrets(self._errors.read(STEP).decode(errors="replace")).strip().splitlines()
        words = safe_line(" ".join(lines[-8:]))
        return f": {words[-400:]}" if words else ""


def _stop_process(process: subprocess.Popen[bytes]) -> None:
    """It should exit when its input closes. Then try SIGTERM, which npm's launcher forwards."""
    for stop in (process.terminate, process.kill):
        with suppress(subprocess.TimeoutExpired):
            process.wait(_EXIT_SECONDS)
            return
        stop()
    process.wait()
