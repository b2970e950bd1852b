"""The sessions of Cline's CLI, and of its editor extension from version 4."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from title_lsp.agents.base.document import DocumentSource, read_document
from title_lsp.agents.base.snapshot import Whole, dated, no_session
from title_lsp.agents.cline import messages as dialog
from title_lsp.agents.cline.task_messages import task_entries
from title_lsp.agents.cline.tasks import MESSAGES
from title_lsp.agents.cline.workflows import with_commands
from title_lsp.agents.host.folders import walk
from title_lsp.agents.host.processes import is_alive
from title_lsp.agents.host.small_files import read_json_file
from title_lsp.agents.source import Launch
from title_lsp.json_values import as_object, object_in, objects, text_in
from title_lsp.session import Entry, Handle, Summary
from title_lsp.system.files import FileStamp, file_stamp
from title_lsp.times import read_time

_SUFFIX = ".messages.json"
_OPEN = ("idle", "running", "pending")
_CLOCK_SLACK = 5


class Sessions(DocumentSource):
    name = "cline"
    layout = ("*", f"*{_SUFFIX}")

    def __init__(self, root: Path, tasks: Sequence[Path], environment: Mapping[str, str]) -> None:
        """`tasks` are the folders of older tasks, from which a session may go on."""
        self.root, self._tasks, self.environment = root, tasks, environment
        self._holders: dict[str, tuple[FileStamp, object]] = {}

    def paths_for(self, session_id: str) -> Iterable[Path]:
        return walk(self.root, (session_id, session_id + _SUFFIX))

    def affected(self, changed: Path) -> Iterable[Path]:
        if changed == _manifest(changed.parent):
            return [changed.with_name(changed.parent.name + _SUFFIX)]
        return super().affected(changed)

    def sidecar(self, path: Path) -> object:
        return file_stamp(_manifest(path.parent))

    def load(self, path: Path, sidecar: object) -> Whole:
        session_id = path.parent.name
        if path.name != session_id + _SUFFIX:
            return no_session(path, "a subagent's run")
        stored = read_document(path)
        messages = objects(stored.get("messages") if isinstance(stored, dict) else stored)
        manifest = as_object(read_document(_manifest(path.parent))) if sidecar else {}
        copied = dialog.older_task_end(messages)
        entries = self._older_entries(session_id) if copied else []
        entries = entries or dialog.older_task_entries(messages[:copied])
        entries += dialog.session_entries(messages[copied:])
        metadata, interactive = object_in(manifest, "metadata"), manifest.get("interactive")
        summary = Summary(
            session_id,
            str(path),
            text_in(manifest, "cwd"),
            text_in(object_in(metadata, "git"), "branch"),
            read_time(manifest.get("started_at")),
            interactive=interactive if isinstance(interactive, bool) else None,
            title=dialog.typed_title(manifest, entries),
        )
        return dated(summary, with_commands(entries, summary.cwd))

    def _older_entries(self, session_id: str) -> list[Entry]:
        for folder in self._tasks:
            with suppress(OSError):
                return task_entries(objects(read_document(folder / session_id / MESSAGES)))
        return []

    def running(self) -> set[str]:
        """Cline keeps the first pid when it resumes a session, so that one is missed."""
        names: list[str] = []
        with suppress(OSError):
            names = os.listdir(self.root)
        return set(filter(self._is_open, names))

    def _is_open(self, session_id: str) -> bool:
        path = os.path.join(self.root, session_id, f"{session_id}.json")
        if not (stamp := file_stamp(path)):
            return False
        read, pid = self._holders.get(session_id, (None, None))
        if read != stamp:
            manifest = read_json_file(Path(path))
            pid = manifest.get("pid") if manifest.get("status") in _OPEN else None
            self._holders[session_id] = stamp, pid
        return is_alive(pid) and _started_before(pid, stamp.modified / 1e9)

    def launch(self, session: Handle, folder: str, fork: bool = False) -> Launch | None:
        return self.launch_with(session.id, fork)

    def files(self, session: Handle) -> Sequence[Path]:
        # Cline makes the row in its database again from the manifest.
        messages = Path(session.ref)
        return [messages, *sorted(set(walk(messages.parent, ("*.json",))) - {messages})]


def _manifest(folder: Path) -> Path:
    return folder / f"{folder.name}.json"


def _started_before(pid: object, moment: float) -> bool:
    """A manifest stays open after a crash, and a later process may get its pid."""
    import psutil

    with suppress(psutil.Error):
        return isinstance(pid, int) and psutil.Process(pid).create_time() < moment + _CLOCK_SLACK
    return False
