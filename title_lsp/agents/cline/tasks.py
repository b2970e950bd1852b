"""The tasks of Cline's editor extension before version 4."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from title_lsp.agents.base.document import DocumentSource, read_document
from title_lsp.agents.base.snapshot import Whole, dated
from title_lsp.agents.cline.task_messages import folder_told_to_model, sent_entries, shown_entries
from title_lsp.agents.host.folders import walk
from title_lsp.agents.source import Busy, Ref
from title_lsp.json_values import Record, objects, parse_json, text_in
from title_lsp.session import Entry, Summary
from title_lsp.system.files import file_stamp
from title_lsp.times import read_milliseconds

SHOWN, _SENT = "ui_messages.json", "api_conversation_history.json"


class Tasks(DocumentSource):
    name = "cline"
    layout = ("*", "*.json")

    def __init__(self, data: Path) -> None:
        self.root = data / "tasks"
        self._history = data / "state" / "taskHistory.json"
        self._history_stamp: object = None
        self._folders: dict[str, str | None] = {}

    def is_transcript(self, path: Path) -> bool:
        stands_in = path.name == _SENT and not os.path.lexists(path.with_name(SHOWN))
        return (path.name == SHOWN or stands_in) and super().is_transcript(path)

    def paths_for(self, session_id: str) -> Iterable[Path]:
        return walk(self.root, (session_id, "*.json"))

    def folder_hint(self, ref: Ref) -> str:
        return self.sidecar(Path(ref)) or ""

    def sidecar(self, path: Path) -> str | None:
        """The task's folder, from the list of all tasks."""
        if (stamp := self.outside_stamp()) != self._history_stamp:
            # Keep the known folders while the list is half written.
            with suppress(OSError, Busy):
                for item in objects(read_document(self._history)):
                    self._folders[str(item.get("id"))] = text_in(item, "cwdOnTaskInitialization")
            self._history_stamp = stamp
        return self._folders.get(path.parent.name)

    def outside_stamp(self) -> object:
        return file_stamp(self._history)

    def load(self, path: Path, sidecar: object) -> Whole:
        messages, entries = read_task(path)
        task = path.parent.name
        cwd = sidecar if isinstance(sidecar, str) else folder_told_to_model(messages)
        summary, entries = dated(Summary(task, str(path), cwd, interactive=True), entries)
        # A task's id is the time at which it started.
        summary.created_at = summary.created_at or read_milliseconds(parse_json(task))
        return summary, entries


def read_task(path: Path) -> tuple[list[Record], list[Entry]]:
    """Its messages and entries. The API history is used if the editor's file has lost some."""
    sent: list[Record] = []
    with suppress(OSError, Busy):
        sent = objects(read_document(path.with_name(_SENT)))
    try:
        shown = objects(read_document(path))
    except Busy:
        if not sent:
            raise
        shown = []
    # Both files have each request to the model, though one may be saved before the other.
    requests = sum(message.get("say") == "api_req_started" for message in shown)
    replies = sum(message.get("role") == "assistant" for message in sent)
    entries = [*shown_entries(shown)]
    if not entries or (replies > requests + 1 and _turns(sent_entries(sent)) > _turns(entries)):
        return sent, [*sent_entries(sent)]
    return shown, entries


def _turns(entries: Iterable[Entry]) -> int:
    return sum(entry.role == "user" for entry in entries)
