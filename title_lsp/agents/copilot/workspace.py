"""Reads and rewrites `workspace.yaml`, which has a session's name."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from title_lsp.agents.parsing.transcript import Transcript
from title_lsp.agents.source import Changed, Unsafe
from title_lsp.system.files import FileStamp, file_stamp, write_atomically
from title_lsp.text import replace_surrogates

FILE_NAME = "workspace.yaml"
_SIZE_LIMIT = 1024 * 1024
# A key at the margin, with the indented lines of its value.
_NAME_LINES = re.compile(r"^(?:name|user_named):.*\n(?:(?:[ \t].*|\r?)\n)*", re.MULTILINE)
_NULLS = ("null", "~")


class Workspace(NamedTuple):
    path: Path
    text: str
    stamp: FileStamp | None
    fields: dict[str, str]
    """The keys whose values are scalars, as text. Empty if the file is missing or damaged."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / FILE_NAME
        with suppress(OSError, UnicodeError), Transcript(path) as file:
            if file.size <= _SIZE_LIMIT:
                text = file.read(0, file.size).decode("utf-8-sig")
                stamp = FileStamp(file.status.st_ino, file.size, file.status.st_mtime_ns)
                return cls(path, text, stamp, _fields_in(text))
        return cls(path, "", None, {})

    def rename(self, name: str, *, typed: bool) -> None:
        """Every other line stays as it is, and so does the file's time."""
        import yaml

        name = replace_surrogates(name)
        quoted = yaml.dump(name, default_style='"', allow_unicode=True, width=_SIZE_LIMIT).rstrip()
        named = {"name": name, "user_named": str(typed).lower()}
        end = "\r\n" if "\r\n" in self.text else "\n"
        others = _NAME_LINES.sub("", self.text if self.text.endswith("\n") else self.text + end)
        text = f"{others}name: {quoted}{end}user_named: {named['user_named']}{end}"
        if not self.fields or _fields_in(text) != self.fields | named:
            raise Unsafe(f"{self.path} is damaged, or has an unknown layout")
        write_atomically(self.path, text.encode(), keep_mtime=True, check=self._check_unchanged)

    def _check_unchanged(self) -> None:
        if file_stamp(self.path) != self.stamp:
            raise Changed


def _fields_in(text: str) -> dict[str, str]:
    """Reads the parser's nodes, so that a name such as `no` or `2026` stays text."""
    import yaml

    loader: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        root = yaml.compose(text, loader)
    except (yaml.YAMLError, RecursionError):
        return {}
    return {
        key.value: value.value
        for key, value in (root.value if isinstance(root, yaml.MappingNode) else ())
        if isinstance(key, yaml.ScalarNode) and isinstance(value, yaml.ScalarNode)
        if value.style or value.value not in _NULLS
    }
