"""Lists and reads the kept copies of one agent's sessions that the agent no longer has."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from title_lsp.agents.base.document import DocumentSource
from title_lsp.agents.base.layout import Layout, walk
from title_lsp.agents.base.snapshot import Whole
from title_lsp.agents.kept.copy import MANIFEST, ONLY_COPY, Copy
from title_lsp.agents.source import Gone, TitleScan, TitleStore, Unsafe, Watch
from title_lsp.session import Handle, Title

_ONLY_OURS = "only our copy of the session is left, until it is resumed"


class _Copies(Layout):
    layout = ("*", ONLY_COPY)

    def __init__(self, root: Path) -> None:
        self.root = root

    def candidates(self, session_id: str) -> Iterable[Path]:
        return walk(self.root, (_folder_name(session_id), ONLY_COPY))


class KeptSource(DocumentSource):
    def __init__(self, kept: Path, name: str, display_name: str) -> None:
        super().__init__(_Copies(kept / name))
        self.name, self.display_name = name, display_name
        self.titles = _LastTitles()

    def watches(self) -> Sequence[Watch]:
        return []  # Whoever changes a copy indexes it.

    def copy_of(self, session_id: str) -> Copy:
        return Copy(self.root / _folder_name(session_id))

    def kept_ids(self) -> list[str]:
        names = (path.parent.name for path in walk(self.root, ("*", MANIFEST)))
        return [name.removeprefix("id-").removesuffix("+") for name in names]

    def load(self, path: Path, beside: object) -> Whole:
        copy = Copy(path.parent)
        if not (manifest := copy.manifest()):
            raise Gone
        summary = replace(manifest.summary, path=str(copy.folder), kept=True, reports_running=False)
        return summary, copy.entries(manifest)


class _LastTitles(TitleStore):
    """A new title is held, and reaches the agent once the session is put back."""

    can_clear = True

    def read(self, session: Handle) -> TitleScan:
        if not (manifest := Copy(Path(os.path.dirname(session.ref))).manifest()):
            raise Gone
        return TitleScan(manifest.summary.title)

    def write(self, session: Handle, title: Title | None, replacing: Title | None) -> None:
        raise Unsafe(_ONLY_OURS)

    def write_blocker(self, session: Handle) -> str:
        return _ONLY_OURS


def _folder_name(session_id: str) -> str:
    # Windows has no folder named `con`, and drops a dot from the end of a name.
    return f"id-{session_id}+" if os.name == "nt" and session_id[-1:] == "." else f"id-{session_id}"
