"""Gives an agent back its files from a copy, keeping the turns that only its own file has."""

import errno
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import partial, reduce
from pathlib import Path

from title_lsp.agents.kept.blob import Damaged, pieces_of
from title_lsp.agents.kept.compare import broken_lines, is_corrupted, join, merge
from title_lsp.agents.kept.copy import Copy
from title_lsp.agents.kept.manifest import Manifest, Version
from title_lsp.agents.kept.update import StoreChanged
from title_lsp.session import Entry
from title_lsp.system.files import DRAFT_PREFIX, FileStamp, file_stamp, write_atomically
from title_lsp.system.folders import make_private_folder

_RESTORING = "restoring"
"""An empty file, present while there may be a draft in the agent's folder."""


def restore(copy: Copy, manifest: Manifest, copied: FileStamp | None) -> None:
    """`copied` is the transcript's stamp from before the copy was last updated.

    Raises StoreChanged if the transcript has changed since, or OSError.
    """
    latest = manifest.latest
    transcript, data = Path(latest.transcript), _fullest(copy, manifest)
    for name, file in list(latest.files.items())[1:]:
        path, stamp = Path(name), file_stamp(name)
        with suppress(Damaged):
            kept = b"".join(pieces_of(copy.folder, file.blob))
            if not stamp or is_corrupted(name, path.read_bytes(), kept):
                _write_back(copy, path, kept, stamp)
    present = transcript.read_bytes() if copied else b""
    if present != data:
        if present.strip(b"\0") and present != copy.content(latest):
            # We could not read it, but a person may be able to.
            write_atomically(copy.folder / "replaced-transcript", present)
        _write_back(copy, transcript, data, copied)


def was_interrupted(copy: Copy) -> bool:
    return os.path.lexists(copy.folder / _RESTORING)


def remove_drafts(copy: Copy, manifest: Manifest) -> None:
    """Clean up after a restore that was killed."""
    for folder in {Path(name).parent for name in manifest.latest.files}:
        for draft in folder.glob(f"{DRAFT_PREFIX}*"):
            draft.unlink(missing_ok=True)
    (copy.folder / _RESTORING).unlink(missing_ok=True)


def _fullest(copy: Copy, manifest: Manifest) -> bytes:
    """The transcript from which the agent resumes the most entries."""
    latest, suffix = manifest.latest, Path(manifest.latest.transcript).suffix
    versions = [*manifest.earlier, latest]
    usable = [
        version
        for version in versions
        if version.transcript.endswith(suffix)
        and copy.are_intact([version.files[version.transcript].blob])
    ]
    if not usable:
        raise Damaged(0, f"the transcript in {copy.folder} is damaged")
    if usable[-1] is latest and not manifest.damaged:
        return copy.content(latest)
    # A version with no entry of its own is left out: its last record could end the history early.
    parts: list[Version] = []
    seen: list[Entry] = []
    for version in usable:
        merged = merge(seen, copy.entries(version))
        if len(merged) > len(seen) or not parts:
            parts.append(version)
        seen = merged
    fullest = max(parts, key=lambda version: version.length)

    def joined(order: Iterable[bytes]) -> bytes:
        return reduce(partial(join, latest.transcript), order)

    # If the agent went on from an earlier turn, it resumes only the branch that comes last.
    others = [copy.content(version) for version in parts if version is not fullest]
    choices = [
        joined(map(copy.content, parts)),
        joined([*others, copy.content(fullest)]),
        copy.content(fullest),
    ]
    if usable[-1] is latest and not broken_lines(present := copy.content(latest)):
        choices.insert(0, present)  # It wins a tie, so that the file is not rewritten for nothing.
    return max(dict.fromkeys(choices), key=lambda data: len(copy.parse(latest, data)))


def _write_back(copy: Copy, path: Path, data: bytes, expected: FileStamp | None) -> None:
    """The draft is in our folder if possible, so that a kill leaves none in the agent's."""

    def check() -> None:
        if file_stamp(path) != expected:
            raise StoreChanged

    make_private_folder(path.parent)
    try:
        write_atomically(path, data, check=check, drafts=copy.folder)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        write_atomically(copy.folder / _RESTORING, b"")
        write_atomically(path, data, check=check)
        (copy.folder / _RESTORING).unlink()
