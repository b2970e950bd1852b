"""A JSONL file as it was when opened: bounded reads in both directions, and durable appends."""

import errno
import json
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self

import msgspec

from title_lsp.agents.source import Changed
from title_lsp.json_values import Record
from title_lsp.system.files import open_regular

STEP = 64 * 1024
SCAN_LIMIT = 64 * 1024 * 1024
LINE_LIMIT = 32 * 1024 * 1024

_DECODER = json.JSONDecoder()
_FAST_DECODER = msgspec.json.Decoder(Record)


@dataclass
class Progress:
    offset: int = 0
    in_long_line: bool = False
    """`offset` is inside a line that is being skipped, which may take many steps."""


class Unscanned(Exception):
    """A backward read hit a limit, so what lies further back is unknown."""


def parse_records(line: bytes) -> list[Record]:
    """The whole records that start a line: several if a writer left out a newline."""
    with suppress(ValueError, RecursionError):
        return [_FAST_DECODER.decode(line)]
    text = line.decode(errors="replace").lstrip("\ufeff\0 \t\r")
    records = []
    position = 0
    with suppress(ValueError, RecursionError):
        while text.startswith("{", position):
            record, position = _DECODER.raw_decode(text, position)
            records.append(record)
    return records


def encode_record(record: Record) -> bytes:
    """Compact, because Qwen Code finds a title by its exact bytes."""
    text = json.dumps(record, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return text.encode(errors="backslashreplace") + b"\n"


class Transcript:
    def __init__(self, path: Path, unpacked: IO[bytes] | None = None) -> None:
        """`unpacked` is a file that holds the lines of a compressed `path`."""
        self.path = path
        self._file = unpacked or open(path, "rb", buffering=STEP, opener=open_regular)  # noqa: SIM115
        self.status = os.fstat(self._file.fileno())
        self.size = self.status.st_size

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._file.close()

    def read(self, start: int, end: int) -> bytes:
        self._file.seek(start)
        return self._file.read(end - start)

    def checksum(self, start: int, end: int, before: int = 0) -> int:
        """The CRC of these bytes, continuing from that of the bytes `before` them."""
        for position in range(start, end, STEP * 16):
            before = zlib.crc32(self.read(position, min(position + STEP * 16, end)), before)
        return before

    def fingerprint(self, offset: int) -> int:
        """Changes when the bytes before `offset` are rewritten at either end."""
        edges = self.read(0, min(offset, 256)) + self.read(max(0, offset - 256), offset)
        return zlib.crc32(edges)

    def first_record(self) -> Record:
        return next(self.records(Progress(), self.size, bool), {})

    def records(
        self, progress: Progress, stop: int, matters: Callable[[bytes], object]
    ) -> Iterator[Record]:
        """Parse the lines for which `matters` is true."""
        for line in self.lines(progress, stop):
            if matters(line):
                yield from parse_records(line)

    def lines(self, progress: Progress, stop: int) -> Iterator[bytes]:
        """The lines that start before `stop`, moving `progress.offset` past each.

        A torn last line is left for the next read, since its writer may be halfway through it.
        """
        offset, stop = progress.offset, min(stop, self.size)
        self._file.seek(offset)
        readline = self._file.readline
        while offset < stop and (line := readline(STEP * 16)):
            end = offset + len(line)
            if progress.in_long_line or not line.endswith(b"\n"):
                while line and not line.endswith(b"\n") and end - offset <= LINE_LIMIT:
                    end += len(line := readline(STEP * 16))
                if progress.in_long_line or end - offset > LINE_LIMIT:
                    progress.in_long_line = not line.endswith(b"\n")
                    offset = progress.offset = end
                    continue
                line = self.read(offset, end)
                if not line.endswith(b"\n") and not _is_whole(line):
                    return
            offset = progress.offset = end
            yield line

    def blocks(self, progress: Progress, stop: int) -> Iterator[bytes]:
        """Like `lines`, but each block holds many whole lines."""
        while (start := progress.offset) < min(stop, self.size):
            block = self.read(start, min(start + STEP * 16, stop, self.size))
            if not progress.in_long_line and (length := block.rfind(b"\n") + 1):
                progress.offset += length
                yield block[:length]
            else:
                yield from self.lines(progress, start + 1)
                if progress.offset == start:
                    return

    def records_backward(self, marker: bytes = b"", *, strict: bool = False) -> Iterator[Record]:
        """Parse the lines that hold `marker`, last first.

        Raises Unscanned at the scan limit, and if `strict` also at a line too long to read.
        """
        for lines in self._lines_backward(strict):
            if marker in lines:
                for line in reversed(lines.split(b"\n")):
                    if marker in line:
                        yield from reversed(parse_records(line))

    def _lines_backward(self, strict: bool) -> Iterator[bytes]:
        line_end = position = self.size
        while position > 0:
            if self.size - position >= SCAN_LIMIT:
                raise Unscanned
            start = max(0, position - STEP)
            block = self.read(start, position)
            position = start
            if start == 0:
                block, start = b"\n" + block, -1
            first, last = block.find(b"\n"), block.rfind(b"\n")
            if first < 0:
                continue
            if line_end - (start + last + 1) < LINE_LIMIT:
                yield self.read(start + last + 1, line_end)
            elif strict:
                raise Unscanned
            yield block[first:last]
            line_end = start + first

    def append(self, data: bytes, *, keep_mtime: bool = True, undo_torn: bool = False) -> bool:
        """Append durably, in one call, and say whether nobody else wrote meanwhile.

        Agents order their pickers by mtime, so by default it is restored. A write that fails
        halfway becomes a blank line. `undo_torn` removes it, in a file that nobody else writes.
        """
        if self.size and self.read(self.size - 1, self.size) != b"\n":
            data = b"\n" + data
        with open(self.path, "ab", buffering=0, opener=open_regular) as file:
            descriptor = file.fileno()
            before = os.fstat(descriptor)
            if not os.path.samestat(before, self.status) or before.st_size != self.size:
                raise Changed
            written = 0
            try:
                written = file.write(data)
                if written < len(data):
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(self.path))
                os.fsync(descriptor)
            except OSError:
                is_harmless = not undo_torn and (
                    written in (0, len(data)) or self._blank(file.tell() - written, written)
                )
                if not is_harmless and os.fstat(descriptor).st_size == self.size + written:
                    # On Windows, a file that is open for appending cannot be cut.
                    os.truncate(self.path if os.name == "nt" else descriptor, self.size)
                    written = 0
                raise
            finally:
                alone = os.fstat(descriptor).st_size == self.size + written
                if alone and keep_mtime:
                    target = descriptor if os.utime in os.supports_fd else self.path
                    # Only a file's owner may set its times, and the record is stored by now.
                    with suppress(PermissionError):
                        os.utime(target, ns=(before.st_atime_ns, before.st_mtime_ns))
        return alone

    def _blank(self, start: int, length: int) -> bool:
        """Make our fragment a blank line, or the agent's next record would be lost with it.

        That touches no other writer's bytes, and needs no room unless the disk copies on write.
        """
        with suppress(OSError), open(self.path, "r+b", buffering=0, opener=open_regular) as file:
            if os.path.samestat(os.fstat(file.fileno()), self.status):
                file.seek(start)
                return file.write(b"\n".rjust(length)) == length
        return False


def _is_whole(line: bytes) -> bool:
    return line.rstrip().endswith(b"}") and bool(parse_records(line))
