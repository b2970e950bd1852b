"""Where title-lsp keeps its own files."""

import errno
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_NETWORK_TYPES = re.compile(
    r"nfs.*|cifs|smb.*|afs|afpfs|webdav|davfs|ceph|lustre|gpfs|beegfs|panfs|wekafs|gfs2|ocfs2"
    r"|9p|drvfs|virtiofs|vboxsf|vmhgfs|prl_fs|(mac|osx)fuse|fuse(\..*)?|.*\bremote\b.*"
)


class Folders(NamedTuple):
    config_file: Path
    data: Path
    debug: Path
    cache: Path

    @property
    def projects(self) -> Path:
        return self.data / "projects"

    @property
    def kept(self) -> Path:
        return self.data / "kept"

    @property
    def ledger(self) -> Path:
        return self.data / "ledger.db"

    @property
    def locks(self) -> Path:
        # Not under the cache: deleting a lock file would release the lock.
        return self.data / "locks"


def own_folders() -> Folders:
    if chosen := os.environ.get("TITLE_LSP_HOME"):
        home = Path(chosen).expanduser().absolute()
        return Folders(home / "config.toml", home, home / "debug", home / "cache")

    from platformdirs import PlatformDirs

    usual = PlatformDirs("title-lsp", appauthor=False)
    return Folders(
        usual.user_config_path / "config.toml",
        usual.user_data_path,
        usual.user_state_path / "debug",
        usual.user_cache_path,
    )


def make_private_folder(folder: Path) -> None:
    """Create `folder` and its missing parents, readable by the user alone."""
    if not folder.parent.is_dir():
        make_private_folder(folder.parent)
    folder.mkdir(mode=0o700, exist_ok=True)


def is_read_only(file: Path) -> bool:
    """Whether `file` cannot be created or changed. A sandbox can deny what `os.access` allows."""
    probe = file.with_name(f".probe-{os.urandom(8).hex()}")
    try:
        make_private_folder(file.parent)
        os.close(os.open(probe, os.O_WRONLY | os.O_CREAT, 0o600))
        probe.unlink()
    except OSError as error:
        return error.errno not in (errno.ENOSPC, errno.EDQUOT)
    return file.exists() and not os.access(file, os.W_OK)


def is_on_network(folder: Path) -> bool:
    """Whether another machine may be using this folder's file system."""
    real = os.path.join(os.path.realpath(folder), "")
    above = [mount for mount in _mounts() if real.startswith(os.path.join(mount[0], ""))]
    # Of two mounts at the same folder, the later one is on top.
    _, kind = max(reversed(above), key=lambda mount: len(mount[0]), default=("", ""))
    return real.startswith("\\\\") or bool(_NETWORK_TYPES.fullmatch(kind))


def _mounts() -> list[tuple[str, str]]:
    """Each mount's folder and type."""
    if sys.platform != "linux":
        import psutil

        mounts = psutil.disk_partitions(all=True)
        return [(m.mountpoint, m.opts if "remote" in m.opts else m.fstype) for m in mounts]
    # Every command asks, and importing psutil would add a tenth to a warm one.
    with suppress(OSError):
        lines = os.fsdecode(Path("/proc/self/mounts").read_bytes()).splitlines()
        return [(fields[1].replace("\\040", " "), fields[2]) for fields in map(str.split, lines)]
    return []


def open_private(path: str, flags: int) -> int:
    """An `opener` for `open` that creates a user-only file and follows no link."""
    return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0), 0o600)
