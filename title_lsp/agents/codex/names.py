"""The names of Codex's threads, read again only when a file that holds them changes.

The database decides. Codex also logs each naming in `session_index.jsonl`, which is the fallback
when the database cannot be read.
"""

import math
import os
import re
import threading
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from title_lsp.agents.codex.database import read_threads
from title_lsp.agents.host.folders import walk
from title_lsp.agents.host.small_files import read_text
from title_lsp.agents.parsing.transcript import Progress, Transcript
from title_lsp.json_values import text_in
from title_lsp.system.files import FileStamp, file_stamp

_DATABASE_NAME = re.compile(r"state_(\d{1,9})\.sqlite")
# File times are coarse, and a commit becomes visible shortly after its last write.
_SETTLING_SECONDS = 2.0
_RECHECK_SECONDS = 0.2


class Snapshot(NamedTuple):
    names: dict[str, str]
    folders: dict[str, str]
    revision: int
    """Grows when `names` changes."""


class Names:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._index = str(home / "session_index.jsonl")
        self._lock = threading.Lock()
        self._snapshot = Snapshot({}, {}, 0)
        self._logged: dict[str, str] = {}
        self._logged_stamp: FileStamp | None = None
        self._stamps: dict[str, FileStamp | None] = {}
        self._recheck_at = 0.0

    def current(self, *, reread: bool = False) -> Snapshot:
        with self._lock:
            if (
                reread
                or time.monotonic() >= self._recheck_at
                or any(file_stamp(path) != stamp for path, stamp in self._stamps.items())
            ):
                self._read()
            return self._snapshot

    def _read(self) -> None:
        folder = self._database_folder
        stamps = {path: file_stamp(path) for path in (str(folder), self._index)}
        threads = None
        if database := _newest_database(folder):
            stamps |= {path: file_stamp(path) for path in (str(database), f"{database}-wal")}
            threads = read_threads(database)

        earlier, logged_earlier = self._snapshot, self._logged
        if stamps[self._index] != self._logged_stamp:
            self._logged, self._logged_stamp = _read_index(Path(self._index)), stamps[self._index]
        if threads is None:
            names = earlier.names | dict(self._logged.items() - logged_earlier.items())
            folders = earlier.folders
        else:
            names = self._logged | {t.id: t.name or "" for t in threads if t.name or not t.legacy}
            folders = {thread.id: thread.cwd for thread in threads}
        names = {thread_id: name for thread_id, name in names.items() if name}
        self._snapshot = Snapshot(names, folders, earlier.revision + (names != earlier.names))

        now = time.time()
        ages = (now - stamp.modified / 1e9 for stamp in stamps.values() if stamp)
        if any(abs(age) < _SETTLING_SECONDS for age in ages):
            delay = _RECHECK_SECONDS
        else:
            delay = _SETTLING_SECONDS if database and threads is None else math.inf
        self._stamps, self._recheck_at = stamps, time.monotonic() + delay

    @cached_property
    def _database_folder(self) -> Path:
        if "sqlite_home" in (config := read_text(self._home / "config.toml")):
            import tomllib

            with suppress(ValueError, RuntimeError):
                if chosen := text_in(tomllib.loads(config), "sqlite_home"):
                    return self._home / Path(chosen).expanduser()
        # Codex resolves a relative path from its working folder, and we start it in its home.
        return self._home / os.path.expanduser(os.environ.get("CODEX_SQLITE_HOME", "").strip())


def _newest_database(folder: Path) -> Path | None:
    found = (_DATABASE_NAME.fullmatch(path.name) for path in walk(folder, ("state_*",)))
    newest = max(filter(None, found), key=lambda match: int(match[1]), default=None)
    return folder / newest[0] if newest else None


def _read_index(path: Path) -> dict[str, str]:
    names = {}
    with suppress(OSError), Transcript(path) as file:
        for record in file.records(Progress(), file.size, bool):
            if thread_id := text_in(record, "id"):
                names[thread_id] = text_in(record, "thread_name") or ""
    return names
