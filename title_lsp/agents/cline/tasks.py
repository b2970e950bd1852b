"""The tasks of Cline's editor extension before version 4."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from title_lsp.agents.document import (
    DocumentSource,
    as_object,
    objects,
    parse_json,
    read_bytes,
    read_document,
)
from title_lsp.agents.fields import text_in
from title_lsp.agents.layout import Layout, walk
from title_lsp.agents.source import Busy, Summary
from title_lsp.agents.steps import command_step, error_step, file_step
from title_lsp.agents.transcript import Record
from title_lsp.agents.whole import Whole, dated, said
from title_lsp.files import file_stamp
from title_lsp.session import Entry
from title_lsp.times import read_milliseconds

MESSAGES = "ui_messages.json"

_FILE_TOOLS = ("readFile", "editedExistingFile", "newFileCreated", "fileDeleted")
_ERRORS = ("error", "api_req_failed", "diff_error", "clineignore_error")
_FOLDER = re.compile(r"# Current Working Directory \((.+?)\) Files")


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
        messages = objects(read_document(path))
        cwd = beside if isinstance(beside, str) else _folder_told_to_model(messages)
        summary = Summary(path.parent.name, str(path), cwd, interactive=True)
        return dated(summary, task_entries(messages))


def task_entries(messages: list[Record]) -> list[Entry]:
    return [entry for n, message in enumerate(messages) for entry in _entries(message, n == 0)]


def _entries(message: Record, first: bool) -> list[Entry]:
    kind, text = message.get("say") or message.get("ask"), text_in(message, "text") or ""
    time = read_milliseconds(message.get("ts"))
    # Most versions store the task itself as the same kind as a reply.
    if kind in ("task", "user_feedback") or (first and kind == "text"):
        return said("user", text, time)
    if kind in ("text", "completion_result", "plan_completion_result"):
        return said("assistant", text.removesuffix("HAS_CHANGES"), time)
    if kind in ("followup", "plan_mode_respond", "plan_mode_response", "act_mode_respond"):
        asked = as_object(text) or {"response": text}
        reply = said("assistant", asked.get("question") or asked.get("response"), time)
        return reply + said("user", asked.get("selected"), time)
    if kind == "command":
        return command_step(text.removesuffix("REQ_APP"), time)
    if kind == "tool" and (tool := as_object(text)).get("tool") in _FILE_TOOLS:
        return file_step(tool.get("path"), time)
    if kind in _ERRORS:
        return error_step(as_object(text).get("message") or text, time)
    return []


def _folder_told_to_model(messages: list[Record]) -> str | None:
    for message in messages:
        if message.get("say") == "api_req_started":
            request = text_in(as_object(message.get("text")), "request") or ""
            if found := _FOLDER.search(request):
                return found[1]
    return None
