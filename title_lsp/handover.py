"""The first line of a session that continues another one. It is the only record of the link."""

import re
from typing import NamedTuple

from title_lsp.session import SESSION_ID

_START = "This continues the "


class Origin(NamedTuple):
    agent: str
    id: str
    title: str


def opening(source: Origin) -> str:
    return f'{_START}{source.agent} session {source.id}, titled "{source.title}".'


def origin(first_prompt: str) -> Origin | None:
    if not first_prompt.startswith(_START):
        return None
    line = rf'{_START}([a-z]+) session ({SESSION_ID.pattern}), titled "(.{{1,120}})"\.(?=\s|$)'
    found = re.match(line, first_prompt)
    if not found:
        return None
    return Origin(found[1], found[2], found[3].replace("\\@", "@").replace("$\u2060", "$"))
