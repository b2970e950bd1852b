"""The base of a store that has a file for each session."""

import os
import stat
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path

from title_lsp.agents.host.folders import walk
from title_lsp.agents.source import Busy, Gone, Polled, Ref, Source, Stale, Survey, Watch
from title_lsp.system.files import change_stamp
from title_lsp.text import replace_surrogates

_MISSING = (FileNotFoundError, NotADirectoryError)


class FileSource(Source):
    """A ref is the file's path."""

    layout: tuple[str, ...]
    """Where transcripts lie under `root`: a glob pattern for each level."""

    def transcripts(self) -> Iterator[Path]:
        return filter(self.is_transcript, walk(self.root, self.layout))

    def is_transcript(self, path: Path) -> bool:
        """Decided by name alone, for a path under `root` that may no longer exist."""
        below = path.parts[len(self.root.parts) :]
        return len(below) == len(self.layout) and all(map(fnmatchcase, below, self.layout))

    def may_hold_transcripts(self, path: Path) -> bool:
        below = path.parts[len(self.root.parts) :]
        return len(below) < len(self.layout) and all(map(fnmatchcase, below, self.layout))

    def paths_for(self, session_id: str) -> Iterable[Path]:
        """The files that may hold this session, found by name."""
        return walk(self.root, (*self.layout[:-1], f"{session_id}.jsonl"))

    def affected(self, changed: Path) -> Iterable[Path]:
        """The transcripts to read again when this file under `root` changes."""
        return [changed] if self.is_transcript(changed) else []

    def sidecar(self, path: Path) -> object:
        """What the agent stores about a session in other files. Called in every survey."""
        return None

    def outside_stamp(self) -> object:
        """Changes when files outside `root` change a `sidecar`. It is polled, so keep it cheap."""
        return None

    def watches(self) -> Sequence[Watch]:
        return [self.root, Polled(self.outside_stamp())]

    def candidates(self, session_id: str) -> Iterable[Ref]:
        return map(str, filter(self.is_transcript, self.paths_for(session_id)))

    def stamp(self, ref: Ref) -> str:
        with reading_file(ref):
            return make_stamp(os.lstat(ref), self.sidecar(Path(ref)))

    def folder_hint(self, ref: Ref) -> str:
        return Path(ref).parts[len(self.root.parts)]

    def survey(self, known: Mapping[Ref, str], changed: Collection[Path] | None) -> Survey:
        survey = Survey()
        if changed is None or any(map(self.may_hold_transcripts, changed)):
            known = dict(known.items())
            survey.problems += _unreadable(self.root, self.layout)
            paths = {str(path): path for path in self.transcripts()}
            # A listing can fail, so a file that it lacks is checked on its own.
            paths |= {ref: Path(ref) for ref in known.keys() - paths.keys()}
        else:
            paths = {str(path): path for each in changed for path in self.affected(each)}
        for ref, path in paths.items():
            self._check(ref, path, known, survey)
        return survey

    def _check(self, ref: Ref, path: Path, known: Mapping[Ref, str], survey: Survey) -> None:
        if not ref.isascii() and replace_surrogates(ref) != ref:
            survey.skipped["the file's name is not text"] += 1
            return
        try:
            status = os.lstat(ref)
            if stat.S_ISREG(status.st_mode):
                stamp = known.get(ref)
                if stamp is None or stamp != make_stamp(status, self.sidecar(path)):
                    survey.stale.append(Stale(ref, status.st_mtime))
                return
            survey.skipped["a link, or not a regular file"] += 1
        except _MISSING:
            pass
        except OSError as error:
            if not survey.problems:
                survey.problems.append(f"Cannot read {ref}: {error.strerror}.")
            return
        if ref in known:
            survey.gone.append(ref)


def make_stamp(status: os.stat_result, sidecar: object) -> str:
    return change_stamp(status) + ascii(sidecar)


@contextmanager
def reading_file(ref: Ref) -> Iterator[None]:
    """Turns a failed read into Gone or Busy."""
    try:
        yield
    except OSError as error:
        if isinstance(error, _MISSING) or os.path.islink(ref):
            raise Gone from error
        raise Busy(f"Cannot read {ref}: {error.strerror}.") from error


def _unreadable(root: Path, layout: tuple[str, ...]) -> Iterator[str]:
    below = (folder for depth in range(1, len(layout)) for folder in walk(root, layout[:depth]))
    for folder in (root, *below):
        try:
            os.scandir(os.path.join(folder, ".")).close()
        except _MISSING:
            pass
        except OSError as error:
            yield f"Cannot read the folder {folder}: {error.strerror}."
