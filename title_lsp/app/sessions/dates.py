"""Reads the value of `since` or `until`."""

import re
from datetime import UTC, date, datetime, time, timedelta

from title_lsp.times import format_time

EXAMPLES = "2026-03-02, 2026-03-02T09:30Z, yesterday, monday, last week, 5m, 12h, 3d, 2w, 6mo or 1y"

_UNIT_NAMES = {
    1: "m min mins minute minutes",
    60: "h hr hrs hour hours",
    24 * 60: "d day days",
    7 * 24 * 60: "w wk wks week weeks",
    30 * 24 * 60: "mo mos mon month months",
    365 * 24 * 60: "y yr yrs year years",
}
_MINUTES = {name: minutes for minutes, names in _UNIT_NAMES.items() for name in names.split()}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
)
_AGO = r"(?:last |past )?(\d{1,4}) ?([a-z]+)(?: ago)?"
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS)
_ONE = r"(?:an?|past) (?=(?:minute|hour|day|week|month|year)\b)"

WORDS = ("today", "yesterday", "last week", "last month", "last year", *_WEEKDAYS, *_MONTHS)
SPACED = (
    rf"(?:last |past )?\d{{1,4}} (?:{'|'.join(_MINUTES)})\b(?: ago\b)?"
    rf"|(?:last|this) \w+|\d+[a-z]+ ago\b|{_ONE}\w+(?: ago\b)?"
    rf"|(?:{_MONTH}) (?:\d\d?(?:,? \d{{4}})?|\d{{4}})(?!\S)|\d\d? (?:{_MONTH})(?: \d{{4}})?(?!\S)"
)
"""Matches the values that contain a space, so that a search box needs no quotes around them."""


def read_bound(text: str, *, end: bool) -> str | None:
    """The start or the `end` of the time that `text` names. Days are local ones."""
    words = " ".join(re.split(r"[\s_]+|(?<=[a-z])-", text.strip().lower()))
    words = re.sub(f"^{_ONE}", "1 ", words)
    try:
        if (ago := re.fullmatch(_AGO, words)) and ago[2] in _MINUTES:
            moment = datetime.now(UTC) - timedelta(minutes=int(ago[1]) * _MINUTES[ago[2]])
            # A whole minute, so that repeated requests are equal and can share caches.
            edge = time.max if end else time.min
            return format_time(moment.replace(second=edge.second, microsecond=edge.microsecond))
        if words == "now":
            return format_time(datetime.now(UTC))
        if len(words) > len("2026-03-02") and words[:4].isdigit():
            return format_time(datetime.fromisoformat(words.upper()))
        first, last = _days(words, date.today())
        return format_time(
            datetime.combine(last, time.max) if end else datetime.combine(first, time.min)
        )
    except (ValueError, OverflowError, OSError):
        return None


def _days(words: str, today: date) -> tuple[date, date]:
    """The first and the last day of a period. Raises ValueError."""
    is_last = words.startswith("last ")
    name = re.sub("^(?:last|this) ", "", words)
    weekday, month = _position(name, _WEEKDAYS), _position(name, _MONTHS)
    if words in ("today", "yesterday"):
        day = today if words == "today" else today - timedelta(1)
    elif weekday is not None:
        day = today - timedelta((today.weekday() - weekday) % 7 or (7 if is_last else 0))
    elif month is not None:
        is_this_year = month + 1 < today.month or (month + 1 == today.month and not is_last)
        return _month(date(today.year if is_this_year else today.year - 1, month + 1, 1))
    elif name == "week":
        monday = today - timedelta(today.weekday() + (7 if is_last else 0))
        return monday, monday + timedelta(6)
    elif name == "month":
        return _month(today.replace(day=1) - timedelta(1) if is_last else today)
    elif name == "year":
        year = today.year - 1 if is_last else today.year
        return date(year, 1, 1), date(year, 12, 31)
    elif re.fullmatch(r"\d{4}", words):
        return date(int(words), 1, 1), date(int(words), 12, 31)
    elif found := re.fullmatch(rf"(?:(\d\d?) )?({_MONTH})(?: (\d\d?),?)?(?: (\d{{4}}))?", words):
        first = _days(found[2], today)[0]
        first = first.replace(year=int(found[4] or first.year))
        if not (number := found[1] or found[3]):
            return _month(first)
        day = first.replace(day=int(number))
        day = day.replace(year=day.year - 1) if day > today and not found[4] else day
    elif re.fullmatch(r"\d{4}-\d\d", words):
        return _month(date.fromisoformat(f"{words}-01"))
    else:
        day = date.fromisoformat(words.upper())
    return day, day


def _position(word: str, names: tuple[str, ...]) -> int | None:
    """A name may be cut short, to three letters or more."""
    return next((n for n, name in enumerate(names) if word[2:] and name.startswith(word)), None)


def _month(day: date) -> tuple[date, date]:
    first = day.replace(day=1)
    return first, (first + timedelta(31)).replace(day=1) - timedelta(1)
