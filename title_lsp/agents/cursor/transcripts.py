"""The transcripts that Cursor writes. They are read only for chats that its databases lack."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from title_lsp.agents.base.active_folders import ActiveFolders
from title_lsp.agents.base.document import DocumentSource
from title_lsp.agents.base.foreign_database import database_stamp
from title_lsp.agents.base.snapshot import Whole, dated, no_session
from title_lsp.agents.cursor.chats import Chats
from title_lsp.agents.cursor.dialog import is_delegated
from title_lsp.agents.cursor.editor import EditorChats
from title_lsp.agents.cursor.folders import Folders
from title_lsp.agents.cursor.lines import transcript_entries
from title_lsp.agents.host.folders import walk
from title_lsp.agents.source import SUBAGENT, Busy, Gone, Launch, Reading, Ref, Watch
from title_lsp.session import Entry, Handle, Summary
from title_lsp.times import epoch_time

_FOLDER = "agent-transcripts"


class Transcripts(DocumentSource):
    """A transcript is in a folder of its own, or in older versions one level up."""

    name = "cursor"
    layout = ("*", _FOLDER, "*", "*")

    def __init__(self, root: Path, folders: Folders, chats: Chats, editor: EditorChats) -> None:
        self.root, self._folders, self._chats, self._editor = root, folders, chats, editor
        self._active = ActiveFolders(root, _FOLDER)
        self._stores: dict[str, Path] = {}

    def transcripts(self) -> Iterator[Path]:
        self._stores = {path.parent.name: path for path in self._chats.transcripts()}
        return self._named("*")

    def paths_for(self, session_id: str) -> Iterable[Path]:
        return self._named(session_id)

    def _named(self, name: str) -> Iterator[Path]:
        flat = walk(self.root, ("*", _FOLDER, f"{name}.*"))
        nested = walk(self.root, ("*", _FOLDER, name, f"{name}.*"))
        return filter(self.is_transcript, chain(flat, nested))

    def is_transcript(self, path: Path) -> bool:
        below = path.parts[len(self.root.parts) :]
        placed = below[1:-1] in ((_FOLDER,), (_FOLDER, path.stem))
        return placed and path.suffix in (".jsonl", ".txt")

    def may_hold_transcripts(self, path: Path) -> bool:
        is_folder = path.is_relative_to(self.root) and not path.suffix
        return is_folder and super().may_hold_transcripts(path)

    def affected(self, changed: Path) -> Iterable[Path]:
        if changed.is_relative_to(self.root):
            return super().affected(changed)
        stores = self._chats.affected(changed)
        return [path for store in stores for path in self._named(store.parent.name)]

    def sidecar(self, path: Path) -> object:
        store = self._stores.get(path.stem)
        return store and database_stamp(store)

    def watches(self) -> Sequence[Watch]:
        return [*self._active.watches(), self._chats.root]

    def read(self, ref: Ref, cursor: str | None) -> Reading:
        chat = Path(ref).stem
        self._stores.update((chat, path) for path in self._chats.paths_for(chat))
        return super().read(ref, cursor)

    def load(self, path: Path, sidecar: object) -> Whole:
        chat = path.stem
        summary, stored = Summary(chat, str(path)), list[Entry]()
        if store := self._stores.get(chat):
            with suppress(Gone, Busy):
                summary, stored = self._chats.stored(store)
        if stored or self._editor.has_chat(chat):
            return no_session(path, "the same chat is in one of Cursor's databases")
        if is_delegated(entries := transcript_entries(path)):
            return no_session(path, SUBAGENT)
        cwd = summary.cwd or self._folders.of_project(path.parts[len(self.root.parts)])
        summary, _ = dated(replace(summary, path=str(path), cwd=cwd, updated_at=None), entries)
        summary.updated_at = summary.updated_at or epoch_time(path.stat().st_mtime)
        return summary, entries

    def launch(self, session: Handle, folder: str, fork: bool = False) -> Launch | None:
        return self._chats.launch(session, folder, fork)
