"""A compressed file that grows by whole frames. Only the length in a manifest counts."""

import os
from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from title_lsp.system.folders import open_private

PIECE = 4 * 1024 * 1024


class Blob(NamedTuple):
    name: str
    length: int
    """What follows is left from a copy that was cut off."""


def extend(folder: Path, blob: Blob | None, pieces: Iterable[bytes]) -> Blob:
    """Add durably to `blob`, or to a new one."""
    import zstandard

    name, length = blob or (f"{os.urandom(8).hex()}.zst", 0)
    compress = zstandard.ZstdCompressor(write_checksum=True).compress
    with open(folder / name, "ab", opener=open_private) as file:
        if file.tell() < length:
            raise OSError(f"{file.name} is shorter than it was")
        file.truncate(length)
        length += sum(file.write(compress(piece)) for piece in pieces)
        file.flush()
        os.fsync(file.fileno())
    return Blob(name, length)


def pieces_of(folder: Path, blob: Blob) -> Iterator[bytes]:
    import zstandard

    with open(folder / blob.name, "rb") as file:
        frames = file.read(blob.length)
    try:
        if len(frames) < blob.length:
            raise zstandard.ZstdError("it is cut short")
        reader = zstandard.ZstdDecompressor().stream_reader(
            BytesIO(frames), read_across_frames=True
        )
        while piece := reader.read(PIECE):
            yield piece
    except zstandard.ZstdError as error:
        raise OSError(0, f"{blob.name} is damaged: {error}") from error
