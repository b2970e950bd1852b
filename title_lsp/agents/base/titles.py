"""The base of a title store that appends a record to the session's transcript."""

from abc import abstractmethod
from collections.abc import Callable
from pathlib import Path

from title_lsp.agents.base.file_source import reading_file
from title_lsp.agents.parsing.transcript import Transcript, Unscanned
from title_lsp.agents.source import Changed, Gone, TitleScan, TitleStore
from title_lsp.json_values import Record
from title_lsp.session import Handle, Title


class TranscriptTitles(TitleStore):
    can_clear = True

    @abstractmethod
    def scan(self, transcript: Transcript) -> TitleScan:
        """Find the title without reading the whole file."""

    @abstractmethod
    def append(self, transcript: Transcript, session: Handle, title: Title) -> None:
        """A title with no text is a clear. Raises as `write` does."""

    def read(self, session: Handle) -> TitleScan:
        with reading_file(session.ref), Transcript(Path(session.ref)) as transcript:
            return self.scan(transcript)

    def write(self, session: Handle, title: Title | None, replacing: Title | None) -> None:
        try:
            with Transcript(Path(session.ref)) as transcript:
                now, complete = self.scan(transcript)
                if now != replacing and (complete or (now and now.source != "auto")):
                    raise Changed
                self.append(transcript, session, title or Title("", None))
        except FileNotFoundError as error:
            raise Gone from error


def last_title(
    transcript: Transcript,
    marker: bytes,
    is_title: Callable[[Record], bool],
    title_in: Callable[[Record], Title | None],
) -> TitleScan:
    """The title in the last title record. Only lines that contain `marker` are parsed."""
    try:
        records = filter(is_title, transcript.records_backward(marker))
        return TitleScan(next(map(title_in, records), None))
    except Unscanned:
        return TitleScan(None, complete=False)
