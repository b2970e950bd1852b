"""Lists and reads the kept copies of one agent's sessions that are deleted or damaged."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from title_lsp.agents.base.snapshot import reading_of
from title_lsp.agents.kept.copy import MARKER, Copy
from title_lsp.agents.kept.manifest import MANIFEST, SPARE
from title_lsp.agents.source import (
    Busy,
    Gone,
    Reading,
    Ref,
    Source,
    Stale,
    Survey,
    TitleScan,
    TitleStore,
    Unsafe,
    Watch,
)
from title_lsp.session import Handle, Title
from title_lsp.system.files import file_stamp
from title_lsp.system.folders import open_private

_ONLY_OURS = "only our copy of the session is left, until it is resumed"


class KeptSource(Source):
    """A ref is a copy's folder. A copy is listed only while it is in use."""

    def __init__(self, kept: Path, originals: Sequence[Source]) -> None:
        self.name, self.display_name = originals[0].name, originals[0].display_name
        self.root = kept / self.name
        self.titles = _LastTitles(self)
        self._originals = originals
        self._unsaved: dict[Ref, bool] = {}
        """The markers that could not be written, as in a read-only folder."""

    def copy_of(self, session_id: str) -> Copy:
        # Windows has no folder named `con`, and drops a dot from the end of a name.
        suffix = "+" if os.name == "nt" and session_id.endswith(".") else ""
        return Copy(self.root / f"id-{session_id}{suffix}", self._originals)

    def environment_of(self, ref: Ref) -> Mapping[str, str] | None:
        """That of the home which the copy was made from. None if this process does not read it."""
        copy = Copy(Path(ref), self._originals)
        source = copy.source_of(manifest.latest) if (manifest := copy.manifest()) else None
        return source.environment if source else None

    def kept_ids(self) -> list[str]:
        return [path.name[3:].removesuffix("+") for path in self.root.glob("id-*")]

    def is_in_use(self, ref: Ref) -> bool:
        return self._unsaved.get(ref, os.path.lexists(Path(ref, MARKER)))

    def set_in_use(self, ref: Ref, in_use: bool) -> None:
        self._unsaved[ref] = in_use
        with suppress(OSError):
            if in_use:
                open(Path(ref, MARKER), "wb", opener=open_private).close()
            else:
                Path(ref, MARKER).unlink(missing_ok=True)
            self._unsaved.pop(ref, None)

    def watches(self) -> Sequence[Watch]:
        return []  # Whoever changes a copy indexes it.

    def candidates(self, session_id: str) -> Iterable[Ref]:
        return filter(self.is_in_use, [str(self.copy_of(session_id).folder)])

    def survey(self, known: Mapping[Ref, str], changed: Collection[Path] | None) -> Survey:
        known, stamps = dict(known.items()), {}
        for ref in (ref for name in self.kept_ids() for ref in self.candidates(name)):
            with suppress(Gone):
                stamps[ref] = self.stamp(ref)
        stale = [Stale(ref, 0) for ref, stamp in stamps.items() if stamp != known.get(ref)]
        return Survey(stale, list(known.keys() - stamps.keys()))

    def stamp(self, ref: Ref) -> str:
        stamp = file_stamp(Path(ref, MANIFEST)) or file_stamp(Path(ref, SPARE))
        if not (stamp and self.is_in_use(ref)):
            raise Gone
        return str(tuple(stamp))

    def read(self, ref: Ref, cursor: str | None) -> Reading:
        copy = Copy(Path(ref), self._originals)
        while True:
            stamp = self.stamp(ref)
            if not (manifest := copy.manifest()):
                raise Gone
            try:
                session = copy.read(manifest)
            except OSError as error:
                raise Busy(f"Cannot read our copy {ref}: {error.strerror}.") from error
            # An update by another process removes the blobs that it replaces.
            if stamp == self.stamp(ref):
                return reading_of(session, cursor, stamp, manifest.latest.modified)


class _LastTitles(TitleStore):
    """A new title is held, and reaches the agent once the session is put back."""

    can_clear = True

    def __init__(self, source: KeptSource) -> None:
        self._source = source

    def read(self, session: Handle) -> TitleScan:
        return TitleScan(self._source.read(session.ref, None).summary.title)

    def write(self, session: Handle, title: Title | None, replacing: Title | None) -> None:
        raise Unsafe(_ONLY_OURS)

    def write_blocker(self, session: Handle) -> str:
        return _ONLY_OURS
