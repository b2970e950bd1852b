"""A compressed file that grows by whole frames. Only the length in a manifest counts."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from title_lsp.system.folders import open_private

PIECE = 4 * 1024 * 1024


class Blob(NamedTuple):
    name: str
    length: int
    """Any bytes after this are left from an interrupted write."""


class Damaged(OSError):
    """A blob is missing, cut short, or fails its checksum."""


def extend(folder: Path, blob: Blob | None, pieces: Iterable[bytes]) -> Blob:
    """Append durably to `blob`, or to a new one."""
    import zstandard

    name, length = blob or (f"{os.urandom(8).hex()}.zst", 0)
    compress = zstandard.ZstdCompressor(write_checksum=True).compress
    with open(folder / name, "ab", opener=open_private) as file:
        file.truncate(length)
        length += sum(file.write(compress(piece)) for piece in pieces)
        file.flush()
        os.fsync(file.fileno())
    return Blob(name, length)


def pieces_of(folder: Path, blob: Blob) -> Iterator[bytes]:
    """Yields each frame after verifying it."""
    import zstandard

    try:
        data = memoryview((folder / blob.name).read_bytes())[: blob.length]
        decompressor, position = zstandard.ZstdDecompressor(), 0
        while position < blob.length:
            frame, parts = decompressor.decompressobj(), []
            while not frame.eof:
                if not (block := data[position : position + 65536]):
                    raise zstandard.ZstdError("it is cut short")
                parts.append(frame.decompress(block))
                position += len(block) - len(frame.unused_data)
            yield b"".join(parts)
    except (zstandard.ZstdError, FileNotFoundError) as error:
        raise Damaged(0, f"{folder / blob.name} is damaged: {error}") from error


def salvage(folder: Path, blob: Blob) -> bytes:
    """The content, up to the first damaged frame."""
    pieces: list[bytes] = []
    with suppress(Damaged):
        pieces.extend(pieces_of(folder, blob))
    return b"".join(pieces)


def is_intact(folder: Path, blob: Blob) -> bool:
    with suppress(Damaged):
        return all(piece is not None for piece in pieces_of(folder, blob))
    return False
