"""One format for every time: ISO 8601 in UTC, with milliseconds."""

import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache

_CANONICAL_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", re.ASCII)


def format_time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def read_time(value: object) -> str | None:
    """An ISO time in our format, in which times sort as text."""
    if not isinstance(value, str):
        return None
    if _CANONICAL_TIME.fullmatch(value):
        return value
    try:
        moment = datetime.fromisoformat(value)
        return format_time(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    except (ValueError, OverflowError):
        return None


@lru_cache(maxsize=256)
def epoch_time(seconds: float) -> str:
    return format_time(datetime.fromtimestamp(seconds, UTC))


def read_milliseconds(value: object) -> str | None:
    """A time that is stored as milliseconds since 1970."""
    return epoch_time(value / 1000) if isinstance(value, int | float) and 0 < value < 1e14 else None


def time_after(time: str, seconds: float) -> str | None:
    """None past the year 9999."""
    try:
        return format_time(datetime.fromisoformat(time) + timedelta(seconds=seconds))
    except (OverflowError, ValueError):
        return None
