"""Replaces secrets with a placeholder.

`mask_secrets` goes by rules, is cheap enough for all that is indexed, and leaves hashes and ids
searchable. `mask_strictly` is for the little that leaves the machine or becomes a title.
"""

from title_lsp.masking.rules import PLACEHOLDER, mask_each, mask_secrets, mask_spans
from title_lsp.masking.shapes import random_spans

__all__ = ["PLACEHOLDER", "mask_each", "mask_secrets", "mask_strictly"]


def mask_strictly(text: str) -> str:
    """As `mask_secrets`, and any random-looking string too, whatever stands next to it."""
    text = mask_secrets(text)
    return mask_spans(text, random_spans(text))
