"""The chat of VS Code. Titles are local, because VS Code would overwrite them from memory."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from title_lsp.agents.base.active_folders import ActiveFolders
from title_lsp.agents.base.document import DocumentSource, read_document
from title_lsp.agents.base.snapshot import Whole, dated, no_session
from title_lsp.agents.host import editor_storage
from title_lsp.agents.host.editor_storage import folder_by_name, workspace_folder
from title_lsp.agents.host.folders import walk
from title_lsp.agents.parsing.entries import title_unless_prompt
from title_lsp.agents.source import COPY, Ref, Source, Watch
from title_lsp.agents.vscode.change_log import replay
from title_lsp.agents.vscode.fields import USED_FIELDS, decoded
from title_lsp.agents.vscode.requests import request_entries, request_times
from title_lsp.json_values import as_list, as_object, object_in, text_in
from title_lsp.session import Entry, Summary
from title_lsp.system.files import file_stamp
from title_lsp.times import read_milliseconds


def sources(home: Path | None) -> Iterator[Source]:
    for user in [editor_storage.user_folder_in(home)] if home else editor_storage.user_folders():
        yield WorkspaceChats(user / "workspaceStorage")
        yield Chats(user / "globalStorage" / "emptyWindowChatSessions")


class Chats(DocumentSource):
    name = "vscode"
    layout: tuple[str, ...] = ("*.json*",)

    def __init__(self, root: Path) -> None:
        self.root = root

    def is_transcript(self, path: Path) -> bool:
        return super().is_transcript(path) and path.suffix in (".json", ".jsonl")

    def paths_for(self, session_id: str) -> Iterable[Path]:
        return walk(self.root, (*self.layout[:-1], f"{session_id}.json*"))

    def affected(self, changed: Path) -> Iterable[Path]:
        if not self.is_transcript(changed):
            return []
        older = changed.with_suffix(".json")
        return {changed, older} if os.path.lexists(older) else [changed]

    def sidecar(self, path: Path) -> object:
        return _is_superseded(path)

    def load(self, path: Path, sidecar: object) -> Whole:
        if _is_superseded(path):
            return no_session(path, "VS Code copied it to its newer format")
        is_log = path.suffix == ".jsonl"
        chat = replay(path) if is_log else as_object(read_document(path, USED_FIELDS))
        session_id = text_in(chat, "sessionId") or path.stem
        if path.stem != session_id and path.stem.startswith(session_id):
            return no_session(path, COPY)
        entries, times = list[Entry](), list[str]()
        for request in map(as_object, map(decoded, as_list(chat.get("requests")))):
            entries += request_entries(request)
            # Requests that were undone count too, so that the time never goes back.
            times += filter(None, request_times(request))
        summary = Summary(
            session_id,
            str(path),
            self._folder(path, [entry.text for entry in entries if entry.role == "file"]),
            text_in(object_in(chat, "repoData"), "localBranch"),
            created_at=read_milliseconds(chat.get("creationDate")),
            updated_at=max(times, default=read_milliseconds(chat.get("lastMessageDate"))),
            interactive=True,
            title=title_unless_prompt(
                chat.get("customTitle") or chat.get("computedTitle"), entries
            ),
        )
        return dated(summary, entries)

    def _folder(self, path: Path, files: list[str]) -> str | None:
        return None


class WorkspaceChats(Chats):
    layout = ("*", "chatSessions", "*.json*")

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self._active = ActiveFolders(root, "chatSessions")

    def folder_hint(self, ref: Ref) -> str:
        return workspace_folder(Path(ref).parents[1]) or ""

    def sidecar(self, path: Path) -> object:
        return _is_superseded(path), file_stamp(path.parents[1] / "workspace.json")

    def watches(self) -> Sequence[Watch]:
        return self._active.watches()

    def _folder(self, path: Path, files: list[str]) -> str | None:
        storage = path.parents[1]
        return workspace_folder(storage) or folder_by_name(storage, files)


def _is_superseded(path: Path) -> bool:
    """Newer versions continue a `.json` chat in a `.jsonl` file of the same name."""
    return path.suffix == ".json" and os.path.lexists(f"{path}l")
