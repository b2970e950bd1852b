"""The filters of a list, a search and title-all, and their words in a search box."""

import os
import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Literal, NamedTuple

from title_lsp.errors import Failure
from title_lsp.indexing.repository import Repository
from title_lsp.store.index.selection import Selection
from title_lsp.text import safe_line, shorten
from title_lsp.times import format_time
from title_lsp.workspace import Workspace, comparable

_WORD = re.compile(r'"[^"]*"|(?<!\S)(agent|in|branch|since|until):("[^"]*"|\S*)')
_AGO = re.compile(r"(\d{1,4}) ?(h|d|w|mo|m|y)[a-z]*(?: ago)?")
_HOURS = {"h": 1, "d": 24, "w": 7 * 24, "mo": 30 * 24, "m": 30 * 24, "y": 365 * 24}
_DAYS_AGO = {"today": 0, "yesterday": 1}


class Filters(NamedTuple):
    scope: Literal["workspace", "all"] = "workspace"
    agents: Sequence[str] | None = None
    folder: str | None = None
    """A path, with all that is under it, or else part of a path."""
    branch: str | None = None
    since: str | None = None
    until: str | None = None
    headless: bool | None = None
    hidden: bool | None = False
    pinned: bool | None = None


EVERYTHING = Filters("all", hidden=None)


def select(repository: Repository, workspace: Workspace, filters: Filters) -> Selection:
    folder = os.path.expanduser(filters.folder or "")
    is_path = os.path.isabs(folder)
    return repository.selection(filters.agents)._replace(
        folders=workspace.prefixes() if filters.scope == "workspace" else (),
        under=tuple({comparable(folder), comparable(os.path.realpath(folder))}) if is_path else (),
        folder_name=folder.lower() if folder and not is_path else None,
        branch=filters.branch or None,
        since=read_moment("since", filters.since) if filters.since else None,
        until=read_moment("until", filters.until) if filters.until else None,
        # `headless: true` lets those runs in, and does not leave the others out.
        headless=False if filters.headless is False else None,
        pinned=filters.pinned,
        hidden=filters.hidden,
    )


def take_filter_words(query: str, filters: Filters) -> tuple[str, Filters]:
    """The query without words such as `agent:codex`, and the filters with them."""
    taken: dict[str, Any] = {}

    def take(word: re.Match[str]) -> str:
        name, value = word[1], (word[2] or "").strip('"')
        if name == "agent" and value:
            taken["agents"] = [*taken.get("agents", []), *value.lower().split(",")]
        elif name == "in" and value:
            taken.update(folder=value, scope="all")
        # A box is read at each key, so half a date is no mistake.
        elif value and (name == "branch" or _moment(name, value)):
            taken[name] = value
        return "" if name else word[0]

    rest = _WORD.sub(take, query).strip()
    return rest, filters._replace(**taken)


def read_moment(name: str, text: str) -> str:
    if not (moment := _moment(name, text)):
        raise Failure(
            "invalid_params",
            f'{name}: "{shorten(safe_line(text), 40)}" is no date. Give one such as 2026-03-02, '
            "2026-03-02T09:30Z, yesterday, 12h, 3d, 2w, 6mo or 1y.",
        )
    return moment


def _moment(name: str, text: str) -> str | None:
    """A day is the user's own, and `until` takes in all of it."""
    word = text.strip().lower()
    try:
        if ago := _AGO.fullmatch(word):
            if word.startswith("min", ago.start(2)):
                return None
            return format_time(datetime.now(UTC) - timedelta(hours=int(ago[1]) * _HOURS[ago[2]]))
        if word in _DAYS_AGO:
            day = date.today() - timedelta(days=_DAYS_AGO[word])
        elif len(word) <= len("2026-03-02"):
            day = date.fromisoformat(word)
        else:
            return format_time(datetime.fromisoformat(word.upper()))
        return format_time(datetime.combine(day, time.max if name == "until" else time.min))
    except (ValueError, OverflowError, OSError):
        return None
