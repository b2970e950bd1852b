"""The id of a passage, or of a hit: its session's number, its field, and its position there.

So a hit's session and field need no lookup, and a session's hits are contiguous.
"""

from enum import IntEnum

PLACE_BITS, FIELD_BITS = 23, 4
SESSION_SHIFT = PLACE_BITS + FIELD_BITS


class Field(IntEnum):
    TITLE = 0
    LABEL = 1
    NAMES = 2
    """Earlier typed names, one a line."""
    FOLDER = 3
    BRANCH = 4
    REQUEST = 5
    """The start of the first request, a second time."""
    USER = 6
    """The dialog's passages are stored here, and indexed as this field and the two around it."""
    ASSISTANT = 7
    STEPS = 8


SAME_PASSAGE = ~(1 << PLACE_BITS)
"""A mask that makes the `USER` and `ASSISTANT` hits of one passage equal."""
_TO_PASSAGE: dict[int, int] = {Field.REQUEST: 1 << PLACE_BITS, Field.ASSISTANT: -1 << PLACE_BITS}


def make_id(number: int, field: int, place: int = 0) -> int:
    return (number << SESSION_SHIFT) + (field << PLACE_BITS) + place


def field_of(hit: int) -> int:
    return (hit >> PLACE_BITS) & ((1 << FIELD_BITS) - 1)


def passage_of(hit: int) -> int:
    return hit + _TO_PASSAGE.get(field_of(hit), 0)
