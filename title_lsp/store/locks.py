"""Locks between title-lsp processes. The system frees them when their holder dies."""

import os
import threading
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from title_lsp.errors import Failure
from title_lsp.system.folders import make_private_folder

if TYPE_CHECKING:
    from filelock import BaseFileLock

_TIMEOUT = 20
# A lock file cannot be safely deleted, so sessions share a fixed number of them.
_LOCK_FILES = 256


def _acquire(path: Path, timeout: float) -> "BaseFileLock":
    from filelock import FileLock  # Slow to import, and a reader never needs it.

    make_private_folder(path.parent)
    lock = FileLock(path, mode=0o600, thread_local=False)
    lock.acquire(timeout, poll_interval=0.002)
    return lock


@contextmanager
def holding(path: Path) -> Iterator[None]:
    lock = _acquire(path, _TIMEOUT)
    try:
        yield
    finally:
        lock.release()


class Claim:
    """Tells other processes that a title is being made for a session."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = _acquire(path, timeout=0)
        self._releasing = threading.Lock()

    def release(self) -> None:
        with self._releasing, suppress(OSError):
            self._lock.release()
            self._path.unlink()


class Locks:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._claims = folder / "claims"

    def session(self, session_id: str) -> AbstractContextManager[None]:
        """Makes a check and a write atomic. An OSError inside becomes `write_failed`."""
        return self._held(f"{_bucket(session_id)}.lock", f"session {session_id}")

    def copy(self, session_id: str) -> AbstractContextManager[None]:
        """Separate from `session`, since a slow copy must not block the session's titles."""
        return self._held(f"copy-{_bucket(session_id)}.lock", f"the copy of session {session_id}")

    def undo(self) -> AbstractContextManager[None]:
        return self._held("undo.lock", "the history of titles")

    @contextmanager
    def delivery(self) -> Iterator[bool]:
        """Yields False at once if another process is delivering titles to a slow agent."""
        try:
            lock = _acquire(self._folder / "delivery.lock", timeout=0)
        except OSError:
            yield False
            return
        try:
            yield True
        finally:
            lock.release()

    @contextmanager
    def _held(self, name: str, what: str) -> Iterator[None]:
        try:
            with holding(self._folder / name):
                yield
        except TimeoutError:
            message = f"Another title-lsp process keeps {what} locked. Try again."
            raise Failure("write_failed", message, remedy="retry") from None
        except OSError as error:
            raise Failure(
                "write_failed",
                f"Cannot write {what}: {error}. "
                "Check the disk's free space and the permissions, then try again.",
            ) from error

    def claim(self, session_id: str) -> Claim:
        """Call this and `is_claimed` under the session's lock."""
        return Claim(self._claims / f"{_claim_name(session_id)}+{os.urandom(8).hex()}")

    def is_claimed(self, session_id: str) -> bool:
        for path in self._claims.glob(f"{_claim_name(session_id)}+*"):
            try:
                Claim(path).release()
            except TimeoutError:
                return True
        return False


def _bucket(session_id: str) -> str:
    return f"{zlib.crc32(session_id.encode()) % _LOCK_FILES:02x}"


def _claim_name(session_id: str) -> str:
    # Windows treats `aux.1` as a device, whatever follows the dot.
    return f"_{session_id}" if os.name == "nt" and "." in session_id[3:5] else session_id
