"""The tasks of Cline's editor extension before version 4."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from title_lsp.agents.base.document import DocumentSource, read_bytes, read_document
from title_lsp.agents.base.snapshot import Whole, dated
from title_lsp.agents.cline.task_messages import folder_told_to_model, task_entries
from title_lsp.agents.host.folders import walk
from title_lsp.agents.source import Busy, Ref
from title_lsp.json_values import objects, parse_json, text_in
from title_lsp.session import Summary
from title_lsp.system.files import file_stamp

MESSAGES = "ui_messages.json"


class Tasks(DocumentSource):
    name = "cline"
    layout = ("*", MESSAGES)

    def __init__(self, data: Path) -> None:
        self.root = data / "tasks"
        self._history = data / "state" / "taskHistory.json"
        self._read: object = None
        self._folders: dict[str, str | None] = {}

    def paths_for(self, session_id: str) -> Iterable[Path]:
        return walk(self.root, (session_id, MESSAGES))

    def folder_hint(self, ref: Ref) -> str:
        return self.sidecar(Path(ref)) or ""

    def sidecar(self, path: Path) -> str | None:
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

    def load(self, path: Path, sidecar: object) -> Whole:
        messages = objects(read_document(path))
        cwd = sidecar if isinstance(sidecar, str) else folder_told_to_model(messages)
        summary = Summary(path.parent.name, str(path), cwd, interactive=True)
        return dated(summary, task_entries(messages))
