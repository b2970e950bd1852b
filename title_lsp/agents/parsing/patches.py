"""Finds the files in the patch format that OpenAI's models edit with, in several agents."""

import re

from title_lsp.agents.parsing.steps import file_step
from title_lsp.session import Entry

_FILE_LINE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.MULTILINE)


def patch_steps(patch: object, time: str | None) -> list[Entry]:
    paths = _FILE_LINE.findall(patch) if isinstance(patch, str) else []
    return [step for path in paths for step in file_step(path, time)]
