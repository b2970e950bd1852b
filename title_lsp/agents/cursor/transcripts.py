"""The transcripts that Cursor writes beside both of its databases, which tell more."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from title_lsp.agents.active_folders import ActiveFolders
from title_lsp.agents.cursor.chats import Chats
from title_lsp.agents.cursor.dialog import message_entries
from title_lsp.agents.cursor.editor import EditorChats
from title_lsp.agents.cursor.folders import Folders
from title_lsp.agents.document import DocumentSource, as_object, read_bytes
from title_lsp.agents.fields import object_in
from title_lsp.agents.foreign_database import database_stamp
from title_lsp.agents.layout import Layout, walk
from title_lsp.agents.source import Busy, Gone, Launch, Reading, Ref, Summary, Watch
from title_lsp.agents.transcript import Record, parse_records
from title_lsp.agents.whole import Whole, dated, no_session
from title_lsp.session import Entry, Handle
from title_lsp.times import epoch_time

_FOLDER = "agent-transcripts"
_SPEAKER = re.compile(r"^(user|assistant):$", re.MULTILINE)
_ASIDE = re.compile(
    r"^\[(Thinking|Tool call|Tool result)\] ?(.*)((?:\n[ \t].*|\n$)*)", re.MULTILINE
)
_ARGUMENT = re.compile(r"^\s+(\w+)[:=] ?(.*)", re.MULTILINE)


class _Files(Layout):
    """A transcript is in a folder of its own, or in older versions one level up."""

    layout = ("*", _FOLDER, "*", "*")

    def __init__(self, root: Path, chats: Chats) -> None:
        self.root = root
        self._chats = chats
        self._stores: dict[str, Path] = {}

    def transcripts(self) -> Iterator[Path]:
        self._stores = {path.parent.name: path for path in self._chats.stores.transcripts()}
        return self._named("*")

    def candidates(self, session_id: str) -> Iterable[Path]:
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
        return (
            path.is_relative_to(self.root)
            and not path.suffix
            and super().may_hold_transcripts(path)
        )

    def affected(self, changed: Path) -> Iterable[Path]:
        if changed.is_relative_to(self.root):
            return super().affected(changed)
        return [
            path
            for store in self._chats.stores.affected(changed)
            for path in self._named(store.parent.name)
        ]

    def beside(self, path: Path) -> object:
        store = self.store_of(path.stem)
        return store and database_stamp(store)

    def store_of(self, chat: str) -> Path | None:
        return self._stores.get(chat)

    def find_store(self, chat: str) -> None:
        self._stores.update((chat, path) for path in self._chats.stores.candidates(chat))


class Transcripts(DocumentSource):
    name = "cursor"
    display_name = "Cursor"

    def __init__(self, root: Path, folders: Folders, chats: Chats, editor: EditorChats) -> None:
        self._transcripts = _Files(root, chats)
        super().__init__(self._transcripts)
        self._folders, self._chats, self._editor = folders, chats, editor
        self._active = ActiveFolders(root, _FOLDER)

    def watches(self) -> Sequence[Watch]:
        return [*self._active.watches(), self._chats.root]

    def read(self, ref: Ref, cursor: str | None) -> Reading:
        self._transcripts.find_store(Path(ref).stem)
        return super().read(ref, cursor)

    def load(self, path: Path, beside: object) -> Whole:
        chat = path.stem
        summary, stored = Summary(chat, str(path)), list[Entry]()
        if store := self._transcripts.store_of(chat):
            with suppress(Gone, Busy):
                summary, stored = self._chats.stored(store)
        if stored or self._editor.has_chat(chat):
            return no_session(path, "the same chat is in one of Cursor's databases")
        data = read_bytes(path)
        messages = _in_lines(data) if path.suffix == ".jsonl" else _in_text(data)
        cwd = summary.cwd or self._folders.of_project(path.parts[len(self.root.parts)])
        updated_at = epoch_time(path.stat().st_mtime)
        summary = summary._replace(path=str(path), cwd=cwd, updated_at=updated_at)
        return dated(summary, message_entries(messages))

    def launch(self, session: Handle, folder: str) -> Launch | None:
        return self._chats.launch(session, folder)


def _in_lines(data: bytes) -> Iterator[Record]:
    for line in data.splitlines():
        for record in parse_records(line):
            yield record | object_in(record, "message")


def _in_text(data: bytes) -> Iterator[Record]:
    """The oldest form. What is indented below a tool's or a thought's line belongs to it."""
    _, *turns = _SPEAKER.split(data.decode("utf-8-sig", "replace").replace("\r\n", "\n"))
    for role, text in zip(turns[::2], turns[1::2], strict=True):
        position = 0
        for aside in _ASIDE.finditer(text) if role == "assistant" else ():
            yield {"role": role, "content": text[position : aside.start()]}
            position = aside.end()
            if aside[1] == "Tool call":
                given = as_object(aside[3]) or dict(_ARGUMENT.findall(aside[3]))
                yield {"content": {"type": "tool_use", "name": aside[2], "input": given}}
        yield {"role": role, "content": text[position:]}
