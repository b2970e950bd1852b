"""Helps to tell when an agent's own clean-up deletes a session."""

from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache

from title_lsp.times import format_time


@lru_cache(maxsize=256)
def days_after(time: str, days: float) -> str | None:
    """None past the year 9999, which is how people turn a clean-up off."""
    with suppress(OverflowError, ValueError):
        return format_time(datetime.fromisoformat(time) + timedelta(days))
    return None
