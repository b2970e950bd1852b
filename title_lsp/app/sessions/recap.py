"""What was done, by day."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from title_lsp.app.sessions.filters import is_whole_path
from title_lsp.app.sessions.listing import Listing
from title_lsp.indexing.repository import Repository
from title_lsp.protocol.results import RecapResult, RecapSession, SessionRow
from title_lsp.store.index.rows import Event, Row
from title_lsp.store.index.selection import Selection
from title_lsp.times import format_time
from title_lsp.workspace import slashed

_DAYS = 7


def recap(
    repository: Repository, listing: Listing, selection: Selection, limit: int | None
) -> RecapResult:
    """The newest day first, and in a day the latest session first.

    Without `since`, it covers the seven days that end today, or at `until`.
    """
    if not selection.since:
        end = _local(selection.until) if selection.until else datetime.now()
        first_day = datetime.fromordinal(max(2, end.toordinal() - _DAYS + 1))
        selection = selection._replace(since=format_time(first_day))
    found = repository.queries.events(selection)[::-1][:limit]
    rows = listing.rows([hit for hit, _ in found])
    days: dict[str, list[tuple[str, RecapSession]]] = defaultdict(list)
    for shown, (hit, events) in zip(rows, found, strict=True):
        by_day: dict[str, list[Event]] = defaultdict(list)
        latest: dict[str, str] = {}
        for time, event in _timed(hit.row, events):
            if (selection.since or "") <= time <= (selection.until or time):
                by_day[day := _local(time).date().isoformat()].append(event)
                latest[day] = time
        for day, own in by_day.items():
            days[day].append((latest[day], _session(shown, hit.row, own)))
    for sessions in days.values():
        sessions.sort(key=lambda pair: pair[0], reverse=True)
    return {
        "days": [
            {"date": day, "sessions": [session for _, session in sessions]}
            for day, sessions in sorted(days.items(), reverse=True)
        ]
    }


def _local(time: str) -> datetime:
    try:
        return datetime.fromisoformat(time).astimezone()
    except (ValueError, OverflowError, OSError):
        return datetime.min


def _timed(row: Row, events: list[Event]) -> Iterator[tuple[str, Event]]:
    """An event with no time has that of the one before it, or else the session's."""
    time = next((time for _, _, time, _, _ in events if time), row.updated_at)
    for event in events:
        time = event[2] or time
        yield time, event


def _session(shown: SessionRow, row: Row, events: list[Event]) -> RecapSession:
    def texts(wanted: str) -> list[str]:
        return [*dict.fromkeys(text or "" for _, role, _, text, _ in events if role == wanted)]

    def relative(path: str) -> str:
        return path.removeprefix(f"{row.repository}/").removeprefix(f"{slashed(row.cwd)}/")

    # Files outside the project, such as an agent's own plans, come last.
    files = sorted(map(relative, texts("file")), key=is_whole_path)
    commits = (text.partition(" ") for text in texts("commit"))
    return {
        **shown,
        "turns": sum(role == "user" for _, role, *_ in events),
        "files": files,
        "commits": [{"hash": name, "subject": subject} for name, _, subject in commits],
    }
