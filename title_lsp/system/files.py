"""Opens, compares and replaces files, including those that other programs own."""

import errno
import os
import stat
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

DRAFT_PREFIX = ".title-lsp-"


class FileStamp(NamedTuple):
    inode: int
    size: int
    modified: int


def file_stamp(path: str | Path) -> FileStamp | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return FileStamp(status.st_ino, status.st_size, status.st_mtime_ns)


def change_stamp(status: os.stat_result) -> str:
    """Differs after any change, even one that restores the modification time."""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} "


def open_regular(path: str, flags: int) -> int:
    """An `opener` for `open` that creates nothing, and rejects links, pipes and devices."""
    descriptor = _open_existing(path, flags)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(errno.EINVAL, "Not a regular file", path)
    return descriptor


if sys.platform == "win32":
    from title_lsp.system.windows_files import open_existing as _open_existing
else:

    def _open_existing(path: str, flags: int) -> int:
        # Without O_NONBLOCK, opening a named pipe waits for a writer that may never come.
        return os.open(path, flags & ~os.O_CREAT | os.O_NONBLOCK | os.O_NOFOLLOW)


def write_atomically(
    path: Path,
    data: bytes | Iterable[bytes],
    *,
    keep_mtime: bool = False,
    check: Callable[[], object] = lambda: None,
    drafts: Path | None = None,
) -> None:
    """Write a draft, flush it to disk, and rename it to `path`.

    An existing file keeps its mode, and a new one is private. `check` runs just before the rename,
    and raises to cancel it. `drafts` is another folder for the draft, on the same file system.
    """
    draft = (drafts or path.parent) / f"{DRAFT_PREFIX}{os.urandom(8).hex()}"
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            before = os.stat(path)
            os.chmod(draft, stat.S_IMODE(before.st_mode))
            if keep_mtime:
                os.utime(draft, ns=(before.st_atime_ns, before.st_mtime_ns))
        check()
        os.replace(draft, path)
    finally:
        with suppress(OSError):
            draft.unlink()


def database_uri(path: Path) -> str:
    """A URI for SQLite, which rejects the host name that `as_uri` gives a Windows share."""
    return f"file:{quote(bytes(path))}" if path.drive.startswith("\\") else path.as_uri()
