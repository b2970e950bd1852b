"""One session's copy: its entries for us to read, and the agent's files to put back."""

import json
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, NamedTuple

from title_lsp import __version__
from title_lsp.agents.kept.blob import PIECE, Blob, extend, pieces_of
from title_lsp.agents.source import Busy, Reading, Source
from title_lsp.session import Entry, Handle, Summary, Title
from title_lsp.system.files import open_regular
from title_lsp.system.folders import make_private_folder, open_private

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
ONLY_COPY = "only-copy"
"""An empty file that says that the agent no longer has the session."""


class _File(NamedTuple):
    blob: Blob
    size: int
    checksum: int


class _Shrunk(Exception):
    """The file is the start of what was copied before, as while it is being replaced."""


class Manifest(NamedTuple):
    session: Handle
    summary: Summary
    stamp: str | None
    cursor: str | None
    entries: Blob
    files: dict[str, _File]


class Copy:
    """The manifest is replaced last and in one step, so a kill leaves the copy before."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def manifest(self) -> Manifest | None:
        path = self.folder / MANIFEST
        try:
            return _manifest(json.loads(path.read_bytes()))
        except FileNotFoundError:
            return None
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise Busy(f"Cannot read our copy {path}: {error}.") from error

    @property
    def is_only(self) -> bool:
        return (self.folder / ONLY_COPY).exists()

    def set_only(self, only: bool) -> None:
        if only:
            open(self.folder / ONLY_COPY, "wb", opener=open_private).close()
        else:
            (self.folder / ONLY_COPY).unlink(missing_ok=True)

    def entries(self, manifest: Manifest) -> list[Entry]:
        entries: list[Entry] = []
        for line in b"".join(pieces_of(self.folder, manifest.entries)).splitlines():
            start, added = json.loads(line)
            entries[start:] = [Entry(*entry) for entry in added]
        return entries

    def follow(self, source: Source, session: Handle) -> None:
        """Copy what is new. May raise Gone, Busy or OSError, and then changes nothing."""
        old = self.manifest()
        cursor = old.cursor if old and old.session[:4] == session[:4] else None
        if cursor and old and old.stamp == source.stamp(session.ref):
            return
        readings = [source.read(session.ref, cursor)]
        while readings[-1].stamp is None:
            readings.append(source.read(session.ref, readings[-1].cursor))
        last = readings[-1]
        if last.summary.session_id != session.id or not (last.start or last.entries or not old):
            return
        make_private_folder(self.folder)
        try:
            files = dict(self._follow_files(source, session, old.files if old else {}))
            grown = old.entries if old and readings[0].start else None
            entries = extend(self.folder, grown, map(_entry_line, readings))
            self._commit(Manifest(session, last.summary, last.stamp, last.cursor, entries, files))
        except _Shrunk:
            pass
        finally:
            self._sweep()

    def put_back(self, manifest: Manifest) -> None:
        """Write the files that are missing. Each appears whole, and none replaces another."""
        for name, (blob, *_) in reversed(manifest.files.items()):
            path = Path(name)
            make_private_folder(path.parent)
            draft = path.with_name(f".title-lsp-{os.urandom(8).hex()}")
            try:
                with open(draft, "xb", opener=open_private) as file:
                    file.writelines(pieces_of(self.folder, blob))
                    file.flush()
                    os.fsync(file.fileno())
                with suppress(FileExistsError):
                    os.link(draft, path)
            finally:
                draft.unlink(missing_ok=True)

    def delete(self) -> None:
        with suppress(FileNotFoundError):
            (self.folder / MANIFEST).unlink(missing_ok=True)
            shutil.rmtree(self.folder)

    def _follow_files(
        self, source: Source, session: Handle, old: dict[str, _File]
    ) -> Iterator[tuple[str, _File]]:
        for number, path in enumerate(source.files(session)):
            try:
                with open(path, "rb", opener=open_regular) as file:
                    yield str(path), self._follow_file(file, old.get(str(path)))
            except FileNotFoundError:
                # The agent may be deleting the session, and must not take our copy with it.
                if str(path) in old:
                    yield str(path), old[str(path)]
                elif number == 0:
                    raise

    def _follow_file(self, file: IO[bytes], old: _File | None) -> _File:
        size = checksum = 0

        def pieces(limit: float) -> Iterator[bytes]:
            nonlocal size, checksum
            while piece := file.read(int(min(PIECE, limit - size))):
                size, checksum = size + len(piece), zlib.crc32(piece, checksum)
                yield piece

        if old:
            for _ in pieces(old.size):
                pass
            if size < old.size and checksum == self._checksum(old.blob, size):
                raise _Shrunk
            if (size, checksum) != old[1:]:
                old, size, checksum = None, file.seek(0), 0
        blob = extend(self.folder, old.blob if old else None, pieces(float("inf")))
        return _File(blob, size, checksum)

    def _checksum(self, blob: Blob, size: int) -> int:
        checksum = 0
        for piece in pieces_of(self.folder, blob):
            checksum, size = zlib.crc32(piece[:size], checksum), max(0, size - len(piece))
        return checksum

    def _commit(self, manifest: Manifest) -> None:
        fields = manifest._asdict() | {"summary": vars(manifest.summary)}
        draft = self.folder / f"{MANIFEST}.new"
        with open(draft, "w", encoding="ascii", opener=open_private) as file:
            json.dump({"format": FORMAT_VERSION, "writer": __version__, **fields}, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.folder / MANIFEST)

    def _sweep(self) -> None:
        """Remove the blobs that the manifest does not name."""
        manifest = self.manifest()
        used = (
            [manifest.entries, *(file.blob for file in manifest.files.values())] if manifest else []
        )
        for path in set(self.folder.glob("*.zst")) - {self.folder / blob.name for blob in used}:
            path.unlink()


def _entry_line(reading: Reading) -> bytes:
    return json.dumps([reading.start, reading.entries]).encode() + b"\n"


def _manifest(fields: dict[str, Any]) -> Manifest:
    if fields["format"] > FORMAT_VERSION:
        raise ValueError("a newer title-lsp wrote it")
    summary = Summary(
        **{k: v for k, v in fields["summary"].items() if k in Summary.__annotations__}
    )
    titles = None if summary.titles is None else tuple(Title(*each) for each in summary.titles)
    return Manifest(
        Handle(*fields["session"]),
        replace(summary, title=Title(*summary.title) if summary.title else None, titles=titles),
        fields["stamp"],
        # Another version's cursor may mean something else.
        fields["cursor"] if fields["writer"] == __version__ else None,
        Blob(*fields["entries"]),
        {path: _File(Blob(*blob), *rest) for path, (blob, *rest) in fields["files"].items()},
    )
