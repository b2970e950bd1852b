"""The sessions of Copilot CLI before October 2025. Each is one document, with no folder."""

from collections.abc import Iterable
from pathlib import Path

from title_lsp.agents.base.document import DocumentSource, read_document
from title_lsp.agents.base.snapshot import Whole, dated, no_session
from title_lsp.agents.copilot.events import prompt_entries
from title_lsp.agents.host.folders import walk
from title_lsp.agents.parsing.entries import block_texts, said
from title_lsp.agents.source import NO_PROMPT
from title_lsp.json_values import as_object, objects, text_in
from title_lsp.session import Summary
from title_lsp.times import read_time


class OldSessions(DocumentSource):
    name = "copilot"
    layout = ("session_*.json",)

    def __init__(self, home: Path) -> None:
        self.root = home / "history-session-state"

    def paths_for(self, session_id: str) -> Iterable[Path]:
        return walk(self.root, (f"session_{session_id}_*.json",))

    def load(self, path: Path, sidecar: object) -> Whole:
        document, entries = as_object(read_document(path)), []
        started = read_time(document.get("startTime"))
        for message in objects(document.get("chatMessages")):
            text = "\n".join(block_texts(message.get("content")))
            if message.get("role") == "user":
                entries += prompt_entries(text, started)
            elif message.get("role") == "assistant":
                entries += said("assistant", text, started)
        if not entries:
            return no_session(path, NO_PROMPT)
        return dated(Summary(text_in(document, "sessionId"), str(path)), entries)
