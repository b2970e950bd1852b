"""Finds the folders behind the names that Cursor gives them: a slug, or a digest."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from title_lsp.agents.host.editor_storage import workspace_folder
from title_lsp.agents.host.folders import walk
from title_lsp.agents.host.small_files import read_json_file
from title_lsp.json_values import text_in
from title_lsp.workspace import slug


def digest(folder: str) -> str:
    import hashlib  # At the top it would add 4 ms to every command.

    return hashlib.md5(folder.encode(errors="replace"), usedforsecurity=False).hexdigest()


class Folders:
    def __init__(self, projects: Path, workspaces: Path) -> None:
        self._projects, self._workspaces = projects, workspaces
        self._found: dict[str, str | None] = {}

    def of_project(self, name: str) -> str | None:
        """A slug has a dash for each separator, dot or space, so the folder is searched for."""
        marker = read_json_file(self._projects / name / ".workspace-trusted")
        recorded = text_in(marker, "workspacePath")
        # The marker names the old folder if it was moved here from a renamed project.
        if recorded and (slug(recorded) == slug(name) or os.path.isdir(recorded)):
            return recorded
        if name not in self._found:
            self._found[name] = next(self._with_slug(slug(name)), None)
        return self._found[name] or recorded

    def of_digest(self, wanted: str, recorded: str | None) -> str | None:
        """`recorded` is the folder that the chat names, which may have been renamed since."""
        return next((f for f in self._likely(recorded) if f and digest(f) == wanted), recorded)

    def _likely(self, recorded: str | None) -> Iterator[str | None]:
        if recorded and "\0" not in recorded:
            yield recorded
            yield from map(str, walk(Path(recorded).parent, ("*",)))
        for project in walk(self._projects, ("*",)):
            yield from (self.of_project(project.name), "/" + project.name.replace("-", "/"))

    def _with_slug(self, wanted: str) -> Iterator[str]:
        drive, _, below = wanted.partition("-")
        yield from (
            _on_disk(f"{drive.upper()}:\\", below) if os.name == "nt" else _on_disk("/", wanted)
        )
        for storage in walk(self._workspaces, ("*",)):
            if (folder := workspace_folder(storage)) and slug(folder) == wanted:
                yield folder


def _on_disk(folder: str, wanted: str) -> Iterator[str]:
    with suppress(OSError):
        for name in sorted(os.listdir(folder), reverse=True):
            path, part = os.path.join(folder, name), slug(name)
            if part == wanted and os.path.isdir(path):
                yield path
            elif part and wanted.startswith(f"{part}-"):
                yield from _on_disk(path, wanted.removeprefix(f"{part}-"))
