"""Replaces secrets with a placeholder.

`mask_secrets` uses rules. It is fast enough for all indexed text, and leaves hashes and ids
searchable. `mask_strictly` is for text that leaves the machine or becomes a title.

Each rule first looks for a literal, and compiles its pattern only when it finds one. Every
repetition in a pattern is bounded or possessive, so that no text takes quadratic time.
"""

import re
from collections.abc import Iterable

from title_lsp.masking import assignments, commands, names, places
from title_lsp.masking.shapes import random_spans
from title_lsp.masking.spans import PLACEHOLDER, Literals, mask_spans

__all__ = ["PLACEHOLDER", "mask_each", "mask_secrets", "mask_strictly"]

_SEPARATOR = "\n\0\n"  # Only the rule for private keys can match across it.
_LITERALS = Literals(*places.LITERALS, *commands.LITERALS, *names.LITERALS)


def mask_secrets(text: str) -> str:
    """Mask known key formats, and values with a telling name or place. Line breaks stay."""
    if "PRIVATE KEY" in text:
        text = re.sub(places.PRIVATE_KEY, lambda key: PLACEHOLDER + "\n" * key[0].count("\n"), text)
    # U+0130 is the only character whose lower case is longer, which would shift the offsets.
    lower = text.replace("İ", "I").lower()
    hits = _LITERALS.find(lower)
    spans = [*places.spans(text, lower, hits), *commands.spans(text, hits)]
    return mask_spans(text, [*spans, *assignments.spans(text, lower, hits)])


def mask_each(texts: list[str]) -> list[str]:
    """As `mask_secrets` on each text, but faster for many short ones."""
    joined = _SEPARATOR.join(texts)
    if "PRIVATE KEY" in joined or joined.count("\0") != len(texts) - 1:
        return [mask_secrets(text) for text in texts]
    masked = mask_secrets(joined)
    return texts if masked == joined else masked.split(_SEPARATOR)


def mask_strictly(text: str, keep: Iterable[str] = ()) -> str:
    """As `mask_secrets`, and any random-looking string too, unless it is part of one in `keep`."""
    text, kept = mask_secrets(text), "\n".join(keep)
    return mask_spans(text, (span for span in random_spans(text) if text[slice(*span)] not in kept))
