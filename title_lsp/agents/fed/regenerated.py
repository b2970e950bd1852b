"""Finds the replies in a fed session that were regenerated. They stay in the file."""

from collections.abc import Iterator

from title_lsp.agents.parsing.transcript import parse_records
from title_lsp.agents.parsing.undone import Span, Undone
from title_lsp.agents.qwen.records import OWN_FIELD
from title_lsp.json_values import object_in


class Regenerated(Undone):
    def only_adds(self) -> bool:
        return not any(b'"regenerated":true' in block for block in self.blocks())

    def find(self) -> Iterator[Span]:
        last_reply: Span | None = None
        for line in self.lines():
            end = self.progress.offset
            for record in parse_records(line):
                if record.get("type") == "user":
                    last_reply = None
                elif record.get("type") == "assistant":
                    if last_reply and object_in(record, OWN_FIELD).get("regenerated") is True:
                        yield last_reply
                    last_reply = end - len(line), end
