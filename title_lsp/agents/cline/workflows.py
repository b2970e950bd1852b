"""Cline stores a workflow's or a skill's text in place of the command that the user typed."""

import re
from collections.abc import Iterator
from pathlib import Path

from title_lsp.agents.host.folders import walk
from title_lsp.agents.host.small_files import read_text
from title_lsp.session import Entry

_FRONT_MATTER = re.compile(r"\A---\r?\n.*?\n---\r?\n", re.DOTALL)
# A shorter template could be something that the user typed.
_SHORTEST = 40


def with_commands(entries: list[Entry], cwd: str | None) -> list[Entry]:
    """Puts the command back wherever a prompt starts with a text that is still on disk."""
    templates = sorted(_templates(cwd), key=lambda template: -len(template[1]))
    return [_with_command(entry, templates) if entry.role == "user" else entry for entry in entries]


def _with_command(prompt: Entry, templates: list[tuple[str, str]]) -> Entry:
    for name, text in templates:
        if prompt.text.startswith(text):
            return prompt._replace(text=f"/{name}{prompt.text.removeprefix(text)}")
    return prompt


def _templates(cwd: str | None) -> Iterator[tuple[str, str]]:
    for name, path in _files(cwd):
        if len(text := _FRONT_MATTER.sub("", read_text(path)).strip()) >= _SHORTEST:
            yield name, text


def _files(cwd: str | None) -> Iterator[tuple[str, Path]]:
    bases = [Path.home(), *([Path(cwd)] if cwd and "\0" not in cwd else [])]
    for folder in (base / name for base in bases for name in (".clinerules", ".cline", ".agents")):
        yield from ((path.stem, path) for path in walk(folder, ("workflows", "*.md")))
        yield from ((path.parent.name, path) for path in walk(folder, ("skills", "*", "SKILL.md")))
    shared = Path.home() / "Documents/Cline/Workflows"
    yield from ((path.stem, path) for path in walk(shared, ("*.md",)))
