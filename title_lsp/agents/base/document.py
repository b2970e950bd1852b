"""The base of an agent whose sessions are files that it rewrites whole."""

import json
import os
from abc import abstractmethod
from pathlib import Path

from title_lsp.agents.base.file_source import FileSource, make_stamp, reading_file
from title_lsp.agents.base.layout import Layout
from title_lsp.agents.base.snapshot import Whole, reading_of
from title_lsp.agents.parsing.transcript import Record
from title_lsp.agents.source import Busy, Reading, Ref
from title_lsp.system.files import open_regular

SIZE_LIMIT = 256 * 1024 * 1024


class DocumentSource(FileSource):
    def __init__(self, files: Layout) -> None:
        self._layout = files
        self.root = files.root

    @property
    def _files(self) -> Layout:
        return self._layout

    @abstractmethod
    def load(self, path: Path, beside: object) -> Whole:
        """Raises Busy for a file that is half written, or OSError."""

    def read(self, ref: Ref, cursor: str | None) -> Reading:
        path = Path(ref)
        with reading_file(ref):
            # Stamped first, so that a change during the read shows in the next survey.
            beside, status = self._layout.beside(path), os.lstat(ref)
            whole = self.load(path, beside)
        return reading_of(whole, cursor, make_stamp(status, beside), status.st_mtime)


def read_bytes(path: Path) -> bytes:
    with open(path, "rb", opener=open_regular) as file:
        if os.fstat(file.fileno()).st_size > SIZE_LIMIT:
            raise Busy(f"{path} is over {SIZE_LIMIT >> 20} MiB, which is too large to read.")
        return file.read()


def read_document(path: Path) -> object:
    document = parse_json(read_bytes(path))
    if document is None:
        raise Busy(f"{path} is half written, or is not JSON.")
    return document


def parse_json(text: object) -> object:
    """None for what is not JSON text."""
    if isinstance(text, bytes):
        text = text.decode("utf-8-sig", "replace")
    try:
        return json.loads(text) if isinstance(text, str) else None
    except (ValueError, RecursionError):
        return None


def as_object(value: object) -> Record:
    """An object, or the JSON text of one. Empty for anything else."""
    value = value if isinstance(value, dict) else parse_json(value)
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[object]:
    """Stores give one item in place of a list of them."""
    return value if isinstance(value, list) else [] if value is None else [value]


def objects(value: object) -> list[Record]:
    return [item for item in as_list(value) if isinstance(item, dict)]
