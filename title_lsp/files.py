"""Opens and compares files that other programs own."""

import errno
import os
import stat
from pathlib import Path
from typing import NamedTuple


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
    # Without O_NONBLOCK, opening a named pipe waits for a writer that may never come.
    careful = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOFOLLOW", 0)
    descriptor = os.open(path, flags & ~os.O_CREAT | careful)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(errno.EINVAL, "Not a regular file", path)
    return descriptor
