"""Kilo, from version 7. It is built on opencode 1, and stores sessions in the same way."""

from collections.abc import Iterator
from pathlib import Path

from title_lsp.agents import opencode
from title_lsp.agents.source import Source


def sources(home: Path | None) -> Iterator[Source]:
    return opencode.sources(home, "kilo")
