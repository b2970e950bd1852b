"""Sessions as private, read-only Markdown files, for an editor that can only open a file.

Each server has its own folder, and deletes it on exit. It holds a lock on the folder, so that
other processes can tell when a crash has left one behind.
"""

import os
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from title_lsp.errors import Failure
from title_lsp.protocol.results import Match, SessionRow, match_spans
from title_lsp.session import Handle, Key
from title_lsp.system.folders import make_private_folder, open_private
from title_lsp.text import utf16_length

if TYPE_CHECKING:
    from filelock import BaseFileLock

_MAX_FILES = 100
_HEADER = re.compile(r"(?:.*\n){3}")


class Location(NamedTuple):
    path: Path
    line: int
    start: int
    end: int
    """Both count UTF-16 units from the start of the line."""


class Renderings:
    def __init__(
        self,
        cache: Path,
        find: Callable[[str, str], Handle | None],
        render: Callable[[Handle], str],
        text_version: Callable[[str, str], object],
    ) -> None:
        self._root = cache / "renderings"
        self._folder = self._root / os.urandom(4).hex()
        self._find, self._render, self._text_version = find, render, text_version
        self._shown: dict[Key, tuple[str, str, object]] = {}
        """The label, time and text version that each file shows, least recently used first."""
        self._folder_lock: BaseFileLock | None = None
        self._closed = False
        self._writing = threading.Lock()

    def location_of(self, row: SessionRow) -> Location | None:
        """Where the row's best match is. None if the session cannot be read any more."""
        key = Key(row["agent"], row["sessionId"])
        state = row["label"], row["updatedAt"], self._version_of(key)
        path, text = self._path(key), None
        if self._shown.get(key) == state:
            with suppress(OSError):
                text = path.read_bytes().decode()
        if text is None:
            with suppress(Failure):
                session = self._find(key.id, key.agent)
                text = self._render(session) if session else None
            if text is None:
                return None
            self._store(key, text)
        with self._writing:
            self._shown.pop(key, None)
            self._shown[key] = state
            while len(self._shown) > _MAX_FILES:
                self._drop(next(iter(self._shown)))
        match = next((match for match in row.get("matches", ()) if "entry" in match), None)
        return Location(path, *_position(text, *(_span_of(match, text) if match else (0, 0))))

    def session_at(self, path: str) -> Key | None:
        """The session that a file shows. An editor may still have an earlier server's file."""
        file = Path(os.path.realpath(path))
        if file.suffix != ".md" or file.parent.parent != self._root.resolve():
            return None
        agent, _, session_id = file.stem.partition(".")
        return Key(agent, session_id)

    def prune(self) -> None:
        """Delete the files of sessions that are gone, or from which text may have been removed."""
        for key, (*_, version) in list(self._shown.items()):
            if version != self._version_of(key):
                with self._writing:
                    self._drop(key)

    def close(self) -> None:
        with self._writing:
            self._closed = True
            if self._folder_lock:
                _delete_folder(self._folder, self._folder_lock)

    def sweep(self) -> None:
        """Delete the folders of servers that were killed."""
        for folder in self._root.glob("*/"):
            with suppress(OSError):
                _delete_folder(folder, _lock_folder(folder))

    def _version_of(self, key: Key) -> object:
        with suppress(Failure):
            if session := self._find(key.id, key.agent):
                return self._text_version(session.root, session.ref)
        return None

    def _path(self, key: Key) -> Path:
        return self._folder / f"{key.agent}.{key.id}.md"

    def _store(self, key: Key, text: str) -> None:
        path = self._path(key)
        with self._writing:
            if self._closed:
                raise Failure("aborted", "The server is shutting down.")
            try:
                self._folder_lock = self._folder_lock or _lock_folder(self._folder)
                make_private_folder(self._folder)
                self._drop(key)
                with open(path, "xb", opener=open_private) as file:
                    file.write(text.encode())
                path.chmod(0o400)
            except OSError as error:
                _delete(path)
                raise Failure("write_failed", f"Cannot write {path}: {error.strerror}.") from None

    def _drop(self, key: Key) -> None:
        self._shown.pop(key, None)
        _delete(self._path(key))


def _lock_folder(folder: Path) -> "BaseFileLock":
    """Raises OSError if another server holds the lock."""
    from filelock import FileLock

    make_private_folder(folder.parent)
    lock = FileLock(folder.with_suffix(".lock"), mode=0o600, thread_local=False)
    lock.acquire(timeout=0)
    return lock


def _delete_folder(folder: Path, lock: "BaseFileLock") -> None:
    for path in folder.glob("*.md"):
        _delete(path)
    with suppress(OSError):
        folder.rmdir()
    lock.release()
    _delete(Path(lock.lock_file))


def _delete(path: Path) -> None:
    with suppress(OSError):
        path.chmod(0o600)  # Windows cannot delete a read-only file.
        path.unlink()


def _span_of(match: Match, text: str) -> tuple[int, int]:
    """Find the first highlighted word: within its snippet if possible, or else anywhere."""
    line, (low, high) = match["text"], next(iter(match_spans(match)), (0, 0))
    before, word, after = (
        r"\s+".join(map(re.escape, part.strip("…").split()))
        for part in (line[:low], line[low:high], line[high:])
    )
    header = _HEADER.match(text)
    for pattern in (rf"{before}\s*({word})\s*{after}" if before else rf"({word})\s*{after}", word):
        if found := re.compile(pattern).search(text, header.end() if header else 0):
            return found.span(found.lastindex or 0)
    return 0, 0


def _position(text: str, start: int, end: int) -> tuple[int, int, int]:
    column = utf16_length(text[text.rfind("\n", 0, start) + 1 : start])
    length = utf16_length(text[start:end].partition("\n")[0])
    return text.count("\n", 0, start), column, column + length
