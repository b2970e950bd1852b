"""The chats of Qwen Code before 0.4, which are Gemini CLI's documents. It no longer opens them."""

from collections.abc import Iterable
from pathlib import Path

from title_lsp.agents.agent import EntryAgent, Facts, TitleScan, Unsafe, walk
from title_lsp.agents.gemini import chat
from title_lsp.agents.parsing.transcript import Transcript
from title_lsp.session import Entry, Session, Title


class OldChats(EntryAgent):
    name = "qwen"
    display_name = "Qwen Code"
    layout = ("*", "chats", "session-*.json")
    takes_titles = False

    def __init__(self, root: Path) -> None:
        self.root = root

    def candidates(self, session_id: str) -> Iterable[Path]:
        return walk(self.root, (*self.layout[:-1], f"session-*-{session_id[:8]}.json"))

    def read_entries(self, transcript: Transcript, facts: Facts, stop: int) -> Iterable[Entry]:
        return chat.read_entries(transcript, facts, stop)

    def read_title(self, transcript: Transcript, session: Session) -> TitleScan:
        return chat.last_summary(transcript)

    def write_title(
        self, transcript: Transcript, session: Session, title: Title, replacing: Title | None
    ) -> None:
        raise Unsafe("the session is in a format that Qwen Code no longer reads")
