"""The chats of Cursor's CLI."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from title_lsp.agents.base.document import DocumentSource
from title_lsp.agents.base.snapshot import Whole, dated, no_session
from title_lsp.agents.cursor.folders import Folders, digest
from title_lsp.agents.cursor.store import read_store
from title_lsp.agents.host.folders import walk
from title_lsp.agents.source import Launch
from title_lsp.session import Handle
from title_lsp.system.files import file_stamp
from title_lsp.system.programs import find_program
from title_lsp.times import epoch_time

_STORE = "store.db"


class Chats(DocumentSource):
    name = "cursor"
    layout = ("*", "*", _STORE)

    def __init__(self, root: Path, folders: Folders, environment: Mapping[str, str]) -> None:
        self.root, self._folders, self.environment = root, folders, environment

    def paths_for(self, session_id: str) -> Iterable[Path]:
        return walk(self.root, ("*", session_id, _STORE))

    def affected(self, changed: Path) -> Iterable[Path]:
        beside = changed.name in (f"{_STORE}-wal", "meta.json")
        return super().affected(changed.with_name(_STORE) if beside else changed)

    def sidecar(self, path: Path) -> object:
        return file_stamp(f"{path}-wal"), file_stamp(path.with_name("meta.json"))

    def load(self, path: Path, sidecar: object) -> Whole:
        summary, entries = self.stored(path)
        if summary.session_id and not entries:
            return no_session(path, "the chat's database has no messages")
        return summary, entries

    def stored(self, path: Path) -> Whole:
        summary, entries = dated(*read_store(path))
        cwd = self._folders.of_digest(path.parents[1].name, summary.cwd)
        # Older chats record no times. Merely opening one makes an empty WAL file, so skip that.
        stamps = filter(None, (file_stamp(path), file_stamp(f"{path}-wal")))
        written = max((stamp.modified for stamp in stamps if stamp.size), default=0)
        updated_at = summary.updated_at or epoch_time(written / 1e9)
        return replace(summary, cwd=cwd, updated_at=updated_at), entries

    def launch(self, session: Handle, folder: str, fork: bool = False) -> Launch | None:
        """The CLI looks for a chat among those of the folder that it runs in."""
        if folder != session.cwd and not (self.root / digest(folder) / session.id).is_dir():
            return None
        if not any(self.paths_for(session.id)):
            return None
        launch = self.launch_with(session.id, fork)
        # Other programs are called `agent` too.
        if launch and find_program("cursor-agent"):
            launch.argv[0] = "cursor-agent"
        return launch
