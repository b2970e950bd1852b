"""The base of an agent whose sessions are files that it rewrites whole."""

import codecs
import os
import re
from abc import abstractmethod
from pathlib import Path
from typing import Any

import msgspec

from title_lsp.agents.base.file_source import FileSource, make_stamp, reading_file
from title_lsp.agents.base.snapshot import Whole, reading_of
from title_lsp.agents.source import Busy, Reading, Ref
from title_lsp.system.files import open_regular

SIZE_LIMIT = 256 * 1024 * 1024
_TRAILING = re.compile(r"trailing characters \(byte (\d+)\)")
# JavaScript writes half a surrogate pair when it cuts a string, and msgspec refuses that.
_LONE_SURROGATE = re.compile(rb"\\u(?i:d[89ab]\w\w(?!\\ud[c-f])|(?<!\\ud[89ab]\w\w\\u)d[c-f]\w\w)")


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


def read_document(path: Path, shape: Any = Any) -> object:
    document = decode_json(read_bytes(path), shape)
    if document is None:
        raise Busy(f"{path} is half written, or is not JSON.")
    return document


def decode_json(data: bytes, shape: Any = Any) -> object:
    """The first JSON value in `data`, or None. `shape` is a type that names the fields to keep.

    `json.loads` would first make one string of it all, which can take four times the memory.
    """
    data = data.removeprefix(codecs.BOM_UTF8)
    while True:
        try:
            return msgspec.json.decode(data, type=shape)
        except UnicodeDecodeError:
            repaired = data.decode(errors="replace").encode()
        except (ValueError, RecursionError) as error:
            # A shorter version that is written over a longer one leaves the old end in the file.
            if trailing := _TRAILING.search(str(error)):
                repaired = data[: int(trailing[1]) - 1]
            else:
                repaired = _LONE_SURROGATE.sub(rb"\\ufffd", data)
        if repaired == data:
            return None
        data = repaired
