"""A title is a record in the transcript's chain, written only while Qwen Code is not writing."""

from pathlib import Path

from title_lsp.agents.base.titles import TranscriptTitles, last_title
from title_lsp.agents.parsing.transcript import Transcript
from title_lsp.agents.qwen import chain, records
from title_lsp.agents.qwen.locations import is_archived
from title_lsp.agents.qwen.writers import Writers
from title_lsp.agents.source import TitleScan
from title_lsp.session import Handle, Title


class QwenTitles(TranscriptTitles):
    def __init__(self, home: Path, is_fed: bool = False) -> None:
        self._writers, self._is_fed = Writers(home / "sessions"), is_fed

    def scan(self, transcript: Transcript) -> TitleScan:
        return last_title(transcript, b'"custom_title"', records.is_title, records.title_in)

    def write_blocker(self, session: Handle) -> str | None:
        if is_archived(Path(session.ref)):
            return "Qwen Code has archived the session"
        declared = self._writers.declared(session)
        return declared if declared or self._is_fed else self._writers.undeclared(session)

    def append(self, transcript: Transcript, session: Handle, title: Title) -> None:
        chain.append_title(transcript, session, title, skip_unknown=self._is_fed)
