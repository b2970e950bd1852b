"""Locks between title-lsp processes. The system frees them when their holder dies."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from title_lsp.errors import Failure
from title_lsp.folders import make_private_folder

if TYPE_CHECKING:
    from filelock import BaseFileLock

_PATIENCE = 20
# Sessions share lock files, which can never be safely deleted, so that their number is bounded.
_LOCK_FILES = 256


def _acquire(path: Path, timeout: float) -> "BaseFileLock":
    from filelock import FileLock  # Slow to import, and a reader never needs it.

    make_private_folder(path.parent)
    lock = FileLock(path, mode=0o600, thread_local=False)
    lock.acquire(timeout, poll_interval=0.002)
    return lock


class Claim:
    """Tells other processes that a title is being made for a session."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = _acquire(path, timeout=0)

    def release(self) -> None:
        self._lock.release()
        with suppress(OSError):
            self._path.unlink()


class Locks:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._claims = folder / "claims"

    @contextmanager
    def session(self, session_id: str) -> Iterator[None]:
        """Makes a check and a write one step. A failed write inside becomes `write_failed`."""
        name = f"{zlib.crc32(session_id.encode()) % _LOCK_FILES:02x}.lock"
        try:
            lock = _acquire(self._folder / name, _PATIENCE)
            try:
                yield
            finally:
                lock.release()
        except TimeoutError:
            message = f"Another title-lsp process keeps session {session_id} locked. Try again."
            raise Failure("write_failed", message) from None
        except OSError as error:
            raise Failure(
                "write_failed",
                f"Cannot write session {session_id}: {error}. "
                "Check the disk's free space and the permissions, then try again.",
            ) from error

    def claim(self, session_id: str) -> Claim:
        """Call this and `is_claimed` under the session's lock."""
        return Claim(self._claims / f"{session_id}+{os.urandom(8).hex()}")

    def is_claimed(self, session_id: str) -> bool:
        for path in self._claims.glob(f"{session_id}+*"):
            try:
                Claim(path).release()
            except TimeoutError:
                return True
        return False
