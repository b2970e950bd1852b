"""Where title-lsp keeps its own files."""

import os
from pathlib import Path
from typing import NamedTuple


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
        # Not under the cache: a lock that is deleted while held keeps nobody out.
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


def open_private(path: str, flags: int) -> int:
    """An `opener` for `open` that creates a user-only file and follows no link."""
    return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0), 0o600)
