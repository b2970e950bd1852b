"""Finds the folder of a Gemini CLI project, which its transcripts do not record."""

import re
from pathlib import Path
from typing import NamedTuple

from title_lsp.agents.host.small_files import cached_until_changed, read_json_file, read_text
from title_lsp.json_values import object_in

REGISTRY = "projects.json"
ROOT_MARKER = ".project_root"
HASHED = re.compile("[0-9a-f]{64}")


def hashed_name(folder: str) -> str:
    """What older versions called the project in this folder."""
    from hashlib import sha256

    return sha256(folder.encode(errors="replace")).hexdigest()


class Project(NamedTuple):
    name: str
    folder: str


def folder_of(home: Path, name: str) -> str | None:
    project = registry(home / REGISTRY).get(name)
    return _marked_folder(home / "tmp" / name / ROOT_MARKER) or (project and project.folder)


def successor_of(home: Path, name: str) -> str | None:
    """The project into which a newer version copied this one."""
    project = registry(home / REGISTRY).get(name) if HASHED.fullmatch(name) else None
    return project.name if project and project.name != name else None


@cached_until_changed
def registry(path: Path) -> dict[str, Project]:
    """The known projects, each under its name and under its older, hashed one."""
    projects = {}
    for folder, name in object_in(read_json_file(path), "projects").items():
        if isinstance(name, str):
            projects[name] = projects[hashed_name(folder)] = Project(name, folder)
    return projects


@cached_until_changed
def _marked_folder(marker: Path) -> str:
    return read_text(marker, 32 * 1024).strip()
