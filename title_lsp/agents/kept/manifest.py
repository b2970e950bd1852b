"""A copy's `manifest.json`, which names the blobs of each version of the session."""

import json
import os
from collections.abc import Sequence
from dataclasses import fields
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from title_lsp import __version__
from title_lsp.agents.kept.blob import Blob
from title_lsp.agents.source import Busy, Source
from title_lsp.session import Handle, Summary, Title
from title_lsp.system.files import write_atomically

FORMAT_VERSION = 2
MANIFEST, SPARE = "manifest.json", "manifest.spare"
_SUMMARY_FIELDS = {field.name for field in fields(Summary)}


class Unreadable(Busy):
    """Both manifests are damaged."""


class File(NamedTuple):
    blob: Blob
    size: int
    checksum: int


class Version(NamedTuple):
    session: Handle
    summary: Summary
    entries: Blob
    files: dict[str, File]
    """By path, the transcript first. Empty if the agent cannot take the session back."""
    length: int
    """The number of entries."""
    modified: float

    @property
    def transcript(self) -> str:
        return next(iter(self.files), "")

    @property
    def blobs(self) -> list[Blob]:
        return [self.entries, *(file.blob for file in self.files.values())]


class Manifest(NamedTuple):
    latest: Version
    """The last readable state of the agent's store."""
    stamp: str | None
    cursor: str | None
    earlier: list[Version]
    """Versions that `latest` does not fully hold, oldest first."""
    history: Blob | None
    """The merged entries of all earlier versions, including those no longer in `earlier`."""
    damaged: bool
    """The agent's store lacks entries because of damage, and not because the user rewound."""

    def is_from(self, session: Handle) -> bool:
        """Whether it was last updated from this file or row, and not from a duplicate."""
        return (self.latest.session.root, self.latest.session.ref) == (session.root, session.ref)

    @property
    def blobs(self) -> list[Blob]:
        versions = [*self.earlier, self.latest]
        return [*filter(None, [self.history]), *(blob for each in versions for blob in each.blobs)]


def save(folder: Path, manifest: Manifest) -> None:
    latest, *earlier = (
        version._asdict() | {"summary": vars(version.summary)}
        for version in (manifest.latest, *manifest.earlier)
    )
    header = {"format": FORMAT_VERSION, "writer": __version__, "folder": str(folder)}
    stored = header | manifest._asdict() | latest | {"earlier": earlier}
    del stored["latest"]
    for name in (MANIFEST, SPARE):
        write_atomically(folder / name, json.dumps(stored).encode())


def load(folder: Path, sources: Sequence[Source]) -> Manifest | None:
    """`sources` are the agent's. Paths from a home that has moved are mapped to one of them."""
    errors: list[Exception] = []
    for name in (MANIFEST, SPARE):
        try:
            return _manifest(json.loads((folder / name).read_bytes()), folder, sources)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            errors.append(error)
        except OSError as error:
            raise Busy(f"Cannot read our copy {folder / name}: {error.strerror}.") from error
    if errors:
        raise Unreadable(f"Cannot read our copy {folder / MANIFEST}: {errors[0]}.")
    return None


def _manifest(stored: dict[str, Any], folder: Path, sources: Sequence[Source]) -> Manifest:
    if stored["format"] > FORMAT_VERSION:
        raise Busy(f"Cannot read our copy {folder / MANIFEST}: a newer title-lsp wrote it.")
    has_moved = stored["folder"] != str(folder) if "folder" in stored else None
    latest, *earlier = (
        _relocated(_version(each), sources, has_moved)
        for each in (stored, *stored.get("earlier", ()))
    )
    # Another version's stamp and cursor may mean something else.
    is_own = (stored["format"], stored["writer"], has_moved) == (FORMAT_VERSION, __version__, False)
    stamp, cursor = (stored["stamp"], stored["cursor"]) if is_own else (None, None)
    history = Blob(*stored["history"]) if stored.get("history") else None
    return Manifest(latest, stamp, cursor, earlier, history, stored.get("damaged", False))


def _version(stored: dict[str, Any]) -> Version:
    summary = Summary(**{k: v for k, v in stored["summary"].items() if k in _SUMMARY_FIELDS})
    summary.title = Title(*summary.title) if summary.title else None
    if summary.titles is not None:
        summary.titles = tuple(Title(*each) for each in summary.titles)
    files = {path: File(Blob(*blob), *rest) for path, (blob, *rest) in stored["files"].items()}
    length, modified = stored.get("length", 0), stored.get("modified", 0)
    return Version(
        Handle(*stored["session"]), summary, Blob(*stored["entries"]), files, length, modified
    )


def _relocated(version: Version, sources: Sequence[Source], has_moved: bool | None) -> Version:
    """`has_moved` says whether our own folder did. Format 1 does not record that."""
    session, root = version.session, Path(version.session.root)
    if not sources or any(source.root == root for source in sources):
        return version

    def shared_parts(source: Source) -> int:
        pairs = zip(source.root.parts[::-1], root.parts[::-1], strict=False)
        return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))

    source = max(sources, key=shared_parts)
    if has_moved is None:
        has_moved = shared_parts(source) >= 2
    if not has_moved and os.path.lexists(root):
        return version  # It belongs to a home that this process does not read.

    def moved(name: str) -> str:
        for old, new in ((root, source.root), (root.parent, source.root.parent)):
            if Path(name).is_relative_to(old):
                return str(new / Path(name).relative_to(old))
        return name

    return version._replace(
        session=session._replace(root=str(source.root), ref=moved(session.ref)),
        files={moved(name): file for name, file in version.files.items()},
    )
