"""One session's copy: its entries for us to read, and the agent's files to put back."""

import json
import os
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from pathlib import Path

from title_lsp.agents.kept.blob import Blob, extend, is_intact, pieces_of, salvage
from title_lsp.agents.kept.compare import merge
from title_lsp.agents.kept.manifest import MANIFEST, SPARE, Manifest, Version, load
from title_lsp.agents.source import Busy, Gone, Source
from title_lsp.session import Entry, Summary
from title_lsp.system.files import DRAFT_PREFIX, write_atomically
from title_lsp.system.folders import make_private_folder

MARKER = "only-copy"
"""An empty file, present while the agent lacks the session or part of it."""


class Copy:
    """Blobs are only added or appended to, and the manifest is replaced last, so a kill is safe."""

    def __init__(self, folder: Path, sources: Sequence[Source]) -> None:
        self.folder = folder
        self._sources = sources

    def manifest(self) -> Manifest | None:
        return load(self.folder, self._sources)

    def source_of(self, version: Version) -> Source | None:
        """None for a home that this process does not read."""
        return next((s for s in self._sources if str(s.root) == version.session.root), None)

    def read(self, manifest: Manifest) -> tuple[Summary, list[Entry]]:
        """The session with the entries of all its versions."""
        summary, entries = manifest.latest.summary, self.entries(manifest.latest)
        if manifest.earlier:
            entries = merge(self.history(manifest), entries)
            summary = merged_summary([*(each.summary for each in manifest.earlier), summary])
        return replace(summary, path=str(self.folder), kept=True, reports_running=False), entries

    def history(self, manifest: Manifest) -> list[Entry]:
        entries = _decode(salvage(self.folder, manifest.history)) if manifest.history else []
        return entries or reduce(merge, map(self.entries, manifest.earlier), [])

    def entries(self, version: Version) -> list[Entry]:
        """If their blob is damaged, they are parsed again from the copied transcript."""
        with suppress(OSError):
            return _decode(b"".join(pieces_of(self.folder, version.entries)))
        parsed = self.parse(version, self.content(version)) if version.files else []
        return max(_decode(salvage(self.folder, version.entries)), parsed, key=len)

    def content(self, version: Version) -> bytes:
        """What can be read of the copied transcript."""
        return salvage(self.folder, version.files[version.transcript].blob)

    def parse(self, version: Version, transcript: bytes) -> list[Entry]:
        """The entries that the agent's source reads from these bytes, in a scratch folder."""
        path, scratch = Path(version.transcript), self.folder / (DRAFT_PREFIX + os.urandom(8).hex())
        unpacked = scratch.joinpath(*path.parts[1:][-4:])
        try:
            make_private_folder(unpacked.parent)
            for name, file in version.files.items():
                if Path(name).parent == path.parent:
                    data = transcript if Path(name) == path else salvage(self.folder, file.blob)
                    write_atomically(unpacked.with_name(Path(name).name), data)
            source = self.source_of(version)
            return source.read_all(str(unpacked)).entries if source else []
        except (Gone, Busy):
            return []
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    def store_entries(self, entries: list[Entry], onto: Blob | None = None, start: int = 0) -> Blob:
        line = json.dumps([start, entries[start:]]).encode() + b"\n"
        return extend(self.folder, onto, [line])

    def are_intact(self, blobs: Iterable[Blob]) -> bool:
        return all(is_intact(self.folder, blob) for blob in blobs)

    def is_untouched(self, manifest: Manifest) -> bool:
        """A cheap check that no blob changed after the manifest, which is written last."""
        with suppress(OSError):
            written = _last_change(self.folder / SPARE)
            names = [MANIFEST, *(blob.name for blob in manifest.latest.blobs)]
            return all(_last_change(self.folder / name) <= written for name in names)
        return False

    def sweep(self) -> None:
        """Remove the drafts and the blobs that the manifest does not name."""
        manifest = self.manifest()
        used = {blob.name for blob in manifest.blobs} if manifest else set()
        for path in self.folder.iterdir():
            is_draft = path.name.startswith(DRAFT_PREFIX)
            if is_draft and path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            elif is_draft or (path.suffix == ".zst" and path.name not in used):
                path.unlink()

    def set_aside(self) -> None:
        """Move the files of a copy with no readable manifest to where no sweep removes them."""
        make_private_folder(aside := self.folder / f"damaged-{os.urandom(4).hex()}")
        for path in [*self.folder.glob("*.zst"), *self.folder.glob("manifest.*")]:
            path.replace(aside / path.name)

    def delete(self) -> None:
        with suppress(FileNotFoundError):
            for name in (SPARE, MANIFEST):
                (self.folder / name).unlink(missing_ok=True)
            shutil.rmtree(self.folder)


def merged_summary(summaries: list[Summary]) -> Summary:
    named, updated = _newest_title(summaries), max(s.updated_at or "" for s in summaries)
    return replace(summaries[0], updated_at=updated or None, title=named.title, titles=named.titles)


def _newest_title(summaries: list[Summary]) -> Summary:
    """The summary whose title counts. A restored older file brings back an older title."""
    best = summaries[0]
    for summary in summaries[1:]:
        title, is_typed = summary.title, best.title and best.title.source != "auto"
        if title and title not in (best.titles or ()) and not (is_typed and title.source == "auto"):
            best = summary
    return best


def _decode(data: bytes) -> list[Entry]:
    entries: list[Entry] = []
    for line in data.splitlines():
        start, added = json.loads(line)
        entries[start:] = [Entry(*entry[: len(Entry._fields)]) for entry in added]
    return entries


def _last_change(path: Path) -> int:
    status = os.stat(path)
    return status.st_mtime_ns if os.name == "nt" else status.st_ctime_ns
