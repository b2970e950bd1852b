"""The chats of Qwen Code before 0.4, which are Gemini CLI's documents. It no longer opens them."""

from collections.abc import Iterable
from pathlib import Path

from title_lsp.agents.agent import Agent
from title_lsp.agents.gemini import chat
from title_lsp.agents.host.folders import walk
from title_lsp.agents.parsing.state import ReadState
from title_lsp.agents.parsing.transcript import Transcript
from title_lsp.session import Handle


class OldChats(Agent):
    name = "qwen"
    layout = ("*", "chats", "session-*.json")

    def __init__(self, home: Path) -> None:
        self.root = home / "tmp"

    def paths_for(self, session_id: str) -> Iterable[Path]:
        return walk(self.root, (*self.layout[:-1], f"session-*-{session_id[:8]}.json"))

    def read_entries(self, transcript: Transcript, state: ReadState, stop: int) -> None:
        chat.read_entries(transcript, state, stop)

    def launch(self, session: Handle, folder: str, fork: bool = False) -> None:
        return None
