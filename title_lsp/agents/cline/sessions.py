"""The sessions of Cline's CLI, and of its editor extension from version 4."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from title_lsp.agents.base.document import DocumentSource, read_document
from title_lsp.agents.base.snapshot import Whole, dated, forked, no_session
from title_lsp.agents.cline import messages as dialog
from title_lsp.agents.cline.task_messages import sent_entries
from title_lsp.agents.cline.tasks import SHOWN, read_task
from title_lsp.agents.cline.workflows import with_commands
from title_lsp.agents.host.folders import walk
from title_lsp.agents.host.processes import is_alive, started_before
from title_lsp.agents.host.small_files import cached_until_changed, read_json_file
from title_lsp.agents.source import SUBAGENT, Busy, Launch
from title_lsp.json_values import as_object, object_in, objects, text_in
from title_lsp.session import Entry, Handle, Summary
from title_lsp.system.files import file_stamp
from title_lsp.times import read_time

_SUFFIX = ".messages.json"
_OPEN = ("idle", "running", "pending")
_CLOCK_SLACK = 5


class Sessions(DocumentSource):
    name = "cline"
    layout = ("*", f"*{_SUFFIX}")

    def __init__(self, root: Path, tasks: Sequence[Path], environment: Mapping[str, str]) -> None:
        """`tasks` are the folders of older tasks, which a session may continue."""
        self.root, self._tasks, self.environment = root, tasks, environment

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
            return no_session(path, SUBAGENT)
        stored = read_document(path)
        messages = objects(stored.get("messages") if isinstance(stored, dict) else stored)
        manifest = as_object(read_document(_manifest(path.parent))) if sidecar else {}
        if manifest.get("source") == "subagent":
            return no_session(path, SUBAGENT)
        copied = dialog.older_task_end(messages)
        entries = self._older_entries(session_id) if copied else []
        entries = entries or [*sent_entries(messages[:copied])]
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
        fork = object_in(metadata, "fork")
        whole = dated(summary, with_commands(entries, summary.cwd))
        return forked(*whole, text_in(fork, "forkedFromSessionId"), read_time(fork.get("forkedAt")))

    def _older_entries(self, session_id: str) -> list[Entry]:
        for folder in self._tasks:
            with suppress(OSError, Busy):
                return read_task(folder / session_id / SHOWN)[1]
        return []

    def running(self) -> set[str]:
        """Cline keeps the first pid when it resumes a session, so that one is missed."""
        return {folder.name for folder in walk(self.root, ("*",)) if _is_open(_manifest(folder))}

    def launch(self, session: Handle, folder: str, fork: bool = False) -> Launch | None:
        return self.launch_with(session.id, fork)

    def files(self, session: Handle) -> Sequence[Path]:
        # Cline rebuilds its database row from the manifest.
        messages = Path(session.ref)
        return [messages, *sorted(set(walk(messages.parent, ("*.json",))) - {messages})]


def _manifest(folder: Path) -> Path:
    return folder / f"{folder.name}.json"


@cached_until_changed
def _pid_if_open(manifest: Path) -> object:
    fields = read_json_file(manifest)
    return fields.get("pid") if fields.get("status") in _OPEN else None


def _is_open(manifest: Path) -> bool:
    """A manifest stays open after a crash, and a later process may get its pid."""
    pid = _pid_if_open(manifest)
    return isinstance(pid, int) and is_alive(pid) and started_before(pid, manifest, _CLOCK_SLACK)
