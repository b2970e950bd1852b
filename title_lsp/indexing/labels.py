"""The label of a session that has no title."""

from title_lsp.store.index import Index
from title_lsp.text import shorten

_LONGEST = 60


def guess_label(index: Index, key: int) -> str:
    from title_lsp.titling.builtin import guess_title  # A warm start needs no new label.

    opening = index.opening(key)
    prompt = next((text for role, text in opening if role == "user"), "")
    return guess_title(opening) or shorten(prompt, _LONGEST) or "Untitled session"
