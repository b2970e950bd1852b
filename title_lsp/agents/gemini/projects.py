"""Finds the folder that a Gemini CLI project stands for, since its transcripts do not say."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from title_lsp.agents.parsing.fields import object_in
from title_lsp.agents.parsing.transcript import Transcript, read_json_file
from title_lsp.system.files import FileStamp, file_stamp

ROOT_MARKER = ".project_root"
HASHED = re.compile("[0-9a-f]{64}")


def hashed_name(folder: str) -> str:
    """What older versions called the project in this folder."""
    from hashlib import sha256

    return sha256(folder.encode(errors="replace")).hexdigest()


class Project(NamedTuple):
    name: str
    folder: str


class Projects:
    """Each cache is replaced in one step, so threads need no lock."""

    def __init__(self, home: Path) -> None:
        self._root = str(home / "tmp")
        self._registry_file = str(home / "projects.json")
        self._registry: tuple[FileStamp | None, dict[str, Project]] = (None, {})
        self._markers: dict[str, tuple[FileStamp, str]] = {}

    def folder_of(self, name: str) -> str | None:
        if marked := self._marked_folder(name):
            return marked
        project = self.registry().get(name)
        return project.folder if project else None

    def successor_of(self, name: str) -> str | None:
        """The project into which a newer version copied this one."""
        project = self.registry().get(name) if HASHED.fullmatch(name) else None
        return project.name if project and project.name != name else None

    def registry(self) -> dict[str, Project]:
        """The known projects, each under its name and under its older, hashed one."""
        stamp, (known, projects) = file_stamp(self._registry_file), self._registry
        if stamp != known:
            projects = {}
            listed = read_json_file(Path(self._registry_file))
            for folder, name in object_in(listed, "projects").items():
                if isinstance(name, str):
                    projects[name] = projects[hashed_name(folder)] = Project(name, folder)
            self._registry = stamp, projects
        return projects

    def _marked_folder(self, name: str) -> str:
        marker = os.sep.join((self._root, name, ROOT_MARKER))
        if not (stamp := file_stamp(marker)):
            return ""
        known, folder = self._markers.get(name, (None, ""))
        if stamp != known:
            with suppress(OSError), Transcript(Path(marker)) as file:
                folder = file.read(0, 32 * 1024).decode("utf-8-sig", "replace").strip()
            self._markers[name] = stamp, folder
        return folder
