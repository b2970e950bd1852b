"""Codex's rollout files: their names, their compression, and the files that they continue."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

from title_lsp.agents.host.folders import walk
from title_lsp.agents.parsing.transcript import STEP, Progress, Transcript
from title_lsp.json_values import Record, object_in, text_in

ARCHIVE = "archived_sessions"
COMPRESSED = ".jsonl.zst"
_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# A thread whose last turns were undone continues in a new file, with a second id.
_FILE_NAME = re.compile(rf"rollout-.*-({_ID.pattern})(?:_{_ID.pattern})?\.jsonl(?:\.zst)?")
_LAST_OF_FIRST_FORMAT = "rollout-2025-12"
_MAX_ANCESTORS = 64
_UNPACKED_LIMIT = 2**31


class Unreadable(Exception):
    """The message is a reason for `Summary.skipped`."""


def thread_id(path: Path) -> str | None:
    match = _FILE_NAME.fullmatch(path.name)
    return match[1] if match else None


def is_compressed(path: Path) -> bool:
    return path.name.endswith(COMPRESSED)


@contextmanager
def opened(path: Path, enough: int = _UNPACKED_LIMIT + 1) -> Iterator[Transcript]:
    """Opens the file, and unpacks `enough` bytes if it is compressed. May raise Unreadable."""
    with Transcript(path) as transcript:
        if not is_compressed(path):
            yield transcript
            return
        import tempfile

        import zstandard

        with open(path, "rb") as packed, tempfile.TemporaryFile() as unpacked:
            reader = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
            try:
                while unpacked.tell() < enough and (block := reader.read(16 * STEP)):
                    unpacked.write(block)
            except zstandard.ZstdError:
                raise Unreadable("damaged compression") from None
            if unpacked.tell() > _UNPACKED_LIMIT:
                raise Unreadable("over 2 GiB when unpacked")
            unpacked.flush()
            yield Transcript(path, unpacked)


def is_first_format(path: Path) -> bool:
    """Until September 2025 a rollout had a bare header. Codex cannot resume those any more."""
    return path.name < _LAST_OF_FIRST_FORMAT and "id" in _first_record(path)


def ancestors(path: Path, home: Path) -> list[tuple[Path, int]]:
    """A fork, or a thread after an undo, has its history at the start of other files."""
    found: list[tuple[Path, int]] = []
    while len(found) < _MAX_ANCESTORS:
        base = object_in(object_in(_first_record(path), "payload"), "history_base")
        rollout_id, end = text_in(base, "thread_id") or "", base.get("end_byte_offset")
        if not (_ID.fullmatch(rollout_id) and isinstance(end, int)):
            break
        name = f"rollout-*[-_]{rollout_id}.jsonl*"
        named = chain(walk(home, ("sessions", "*", "*", "*", name)), walk(home, (ARCHIVE, name)))
        if not (earlier := next(filter(thread_id, named), None)):
            break
        found.append((path := earlier, end))
    return found[::-1]


def _first_record(path: Path) -> Record:
    with suppress(OSError, Unreadable), opened(path, enough=1) as transcript:
        return next(transcript.records(Progress(), 16 * STEP, bool), {})
    return {}
