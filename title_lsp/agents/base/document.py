"""The base of an agent whose sessions are files that it rewrites whole."""

import os
from abc import abstractmethod
from pathlib import Path

from title_lsp.agents.base.file_source import FileSource, make_stamp, reading_file
from title_lsp.agents.base.snapshot import Whole, reading_of
from title_lsp.agents.source import Busy, Reading, Ref
from title_lsp.json_values import parse_json
from title_lsp.system.files import open_regular

SIZE_LIMIT = 256 * 1024 * 1024


class DocumentSource(FileSource):
    @abstractmethod
    def load(self, path: Path, sidecar: object) -> Whole:
        """Raises Busy for a file that is half written, or OSError."""

    def read(self, ref: Ref, cursor: str | None) -> Reading:
        path = Path(ref)
        with reading_file(ref):
            # Take the stamp first, so that a change during the read shows in the next survey.
            sidecar, status = self.sidecar(path), os.lstat(ref)
            whole = self.load(path, sidecar)
        return reading_of(whole, cursor, make_stamp(status, sidecar), status.st_mtime)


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
