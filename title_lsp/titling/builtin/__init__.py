"""The built-in titler: a title from the user's own words, with no model."""

import re
from collections.abc import Sequence

from title_lsp.session import Message
from title_lsp.titling.builtin.chinese import chinese_title
from title_lsp.titling.builtin.prose import read_prose
from title_lsp.titling.builtin.ranking import english_title


def guess_title(dialog: Sequence[Message], *, latest: bool = False) -> str | None:
    """Name the first real request or, with `latest`, the current topic."""
    turns = [index for index, message in enumerate(dialog) if message.role == "user"]
    fallback = None
    for index in turns[::-1][:10] if latest else turns[:10]:
        request = read_prose(dialog[index].text)
        answer = dialog[index + 1 : index + 2]
        reply = read_prose(answer[0].text if answer and answer[0].role == "assistant" else "")
        typed = " ".join(request.sentences or request.pasted)
        is_chinese = re.search("[\u3400-\u9fff]", typed)
        if title := (chinese_title if is_chinese else english_title)(request, reply):
            return title[0].upper() + title[1:]
        fallback = fallback or " ".join(typed.split()[:7])[:80]
    return fallback or None
