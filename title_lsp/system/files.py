"""Opens and compares files that other programs own."""

import errno
import os
import stat
import sys
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote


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
    """Differs after any change, even one that puts the modification time back."""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} "


def open_regular(path: str, flags: int) -> int:
    """An `opener` for `open` that creates nothing, and takes no link, pipe or device."""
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


def database_uri(path: Path) -> str:
    """For SQLite, which refuses the host that `as_uri` makes of a Windows share's server."""
    return f"file:{quote(bytes(path))}" if path.drive.startswith("\\") else path.as_uri()
