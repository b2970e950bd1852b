"""Finds the replies in a fed session that were regenerated. They stay in the file."""

from collections.abc import Iterator

from title_lsp.agents.parsing.fields import object_in
from title_lsp.agents.parsing.transcript import parse_records
from title_lsp.agents.parsing.undone import Span, Undone

OWN_FIELD = "titleLsp"
"""The field in which fed records keep what Qwen Code's format has no place for."""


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
