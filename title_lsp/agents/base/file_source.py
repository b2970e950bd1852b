"""The survey of a store that has a file for each session."""

import os
import stat
from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from title_lsp.agents.base.layout import Layout, walk
from title_lsp.agents.source import Busy, Gone, Polled, Ref, Source, Stale, Survey, Watch
from title_lsp.system.files import change_stamp
from title_lsp.text import replace_surrogates

_MISSING = (FileNotFoundError, NotADirectoryError)


class FileSource(Source):
    """A ref is the file's path."""

    @property
    @abstractmethod
    def _files(self) -> Layout: ...

    def watches(self) -> Sequence[Watch]:
        return [self.root, Polled(self._files.outside_stamp())]

    def candidates(self, session_id: str) -> Iterable[Ref]:
        return map(str, filter(self._files.is_transcript, self._files.candidates(session_id)))

    def stamp(self, ref: Ref) -> str:
        with reading_file(ref):
            return make_stamp(os.lstat(ref), self._files.beside(Path(ref)))

    def folder_hint(self, ref: Ref) -> str:
        return self._files.cwd_hint(Path(ref))

    def survey(self, known: Mapping[Ref, str], changed: Collection[Path] | None) -> Survey:
        files, survey = self._files, Survey()
        if changed is None or any(map(files.may_hold_transcripts, changed)):
            known = dict(known.items())
            survey.problems += _unreadable(self.root, files.layout)
            paths = {str(path): path for path in files.transcripts()}
            # What a listing lacks is gone only if looking for it says so too.
            paths |= {ref: Path(ref) for ref in known.keys() - paths.keys()}
        else:
            paths = {str(path): path for each in changed for path in files.affected(each)}
        for ref, path in paths.items():
            self._look_at(ref, path, known, survey)
        return survey

    def _look_at(self, ref: Ref, path: Path, known: Mapping[Ref, str], survey: Survey) -> None:
        if not ref.isascii() and replace_surrogates(ref) != ref:
            survey.skipped["the file's name is not text"] += 1
            return
        try:
            status = os.lstat(ref)
            if stat.S_ISREG(status.st_mode):
                if not self._is_current(known.get(ref), status, path):
                    survey.stale.append(Stale(ref, status.st_mtime))
                return
            survey.skipped["a link, or no regular file"] += 1
        except _MISSING:
            pass
        except OSError as error:
            if not survey.problems:
                survey.problems.append(f"Cannot read {ref}: {error.strerror}.")
            return
        if ref in known:
            survey.gone.append(ref)

    def _is_current(self, stamp: str | None, status: os.stat_result, path: Path) -> bool:
        return stamp is not None and stamp == make_stamp(status, self._files.beside(path))


def make_stamp(status: os.stat_result, beside: object) -> str:
    return change_stamp(status) + ascii(beside)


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
