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
    import hashlib

    return hashlib.md5(os.fsencode(folder), usedforsecurity=False).hexdigest()


class Folders:
    def __init__(self, projects: Path, workspaces: Path) -> None:
        self._projects, self._workspaces = projects, workspaces
        self._found: dict[str, str | None] = {}

    def of_project(self, name: str) -> str | None:
        """A slug has a dash for each separator, dot or space, so it cannot just be read back."""
        trusted = text_in(
            read_json_file(self._projects / name / ".workspace-trusted"), "workspacePath"
        )
        if not trusted and name not in self._found:
            self._found[name] = next(self._with_slug(slug(name)), None)
        return trusted or self._found[name]

    def of_digest(self, wanted: str) -> str | None:
        for project in walk(self._projects, ("*",)):
            for folder in (self.of_project(project.name), "/" + project.name.replace("-", "/")):
                if folder and digest(folder) == wanted:
                    return folder
        return None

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
