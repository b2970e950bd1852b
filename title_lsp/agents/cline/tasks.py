"""The tasks of Cline's editor extension before version 4."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from title_lsp.agents.base.document import (
    DocumentSource,
    objects,
    parse_json,
    read_bytes,
    read_document,
)
from title_lsp.agents.base.layout import Layout, walk
from title_lsp.agents.base.snapshot import Whole, dated
from title_lsp.agents.parsing.fields import text_in
from title_lsp.agents.source import Busy
from title_lsp.session import Summary
from title_lsp.system.files import file_stamp

MESSAGES = "ui_messages.json"


class _Files(Layout):
    layout = ("*", MESSAGES)

    def __init__(self, data: Path) -> None:
        self.root = data / "tasks"
        self._history = data / "state" / "taskHistory.json"
        self._read: object = None
        self._folders: dict[str, str | None] = {}

    def candidates(self, session_id: str) -> Iterable[Path]:
        return walk(self.root, (session_id, MESSAGES))

    def cwd_hint(self, path: Path) -> str:
        return self.beside(path) or ""

    def beside(self, path: Path) -> str | None:
        """The task's folder, from the list of all tasks."""
        if (stamp := self.outside_stamp()) != self._read:
            # While the list is half written, what it said before still holds.
            with suppress(OSError, Busy):
                for item in objects(parse_json(read_bytes(self._history))):
                    self._folders[str(item.get("id"))] = text_in(item, "cwdOnTaskInitialization")
            self._read = stamp
        return self._folders.get(path.parent.name)

    def outside_stamp(self) -> object:
        return file_stamp(self._history)


class Tasks(DocumentSource):
    name = "cline"
    display_name = "Cline"

    def __init__(self, data: Path) -> None:
        super().__init__(_Files(data))

    def load(self, path: Path, beside: object) -> Whole:
        from title_lsp.agents.cline.task_messages import folder_told_to_model, task_entries

        messages = objects(read_document(path))
        cwd = beside if isinstance(beside, str) else folder_told_to_model(messages)
        summary = Summary(path.parent.name, str(path), cwd, interactive=True)
        return dated(summary, task_entries(messages))
