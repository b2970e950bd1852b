"""Reads a session's entries from its source, a page at a time."""

import re
import threading

from cachetools import LRUCache

from title_lsp.agents.source import Reading
from title_lsp.app.sessions.listing import bad_cursor
from title_lsp.indexing.repository import Repository, reaching
from title_lsp.masking import mask_secrets
from title_lsp.protocol.results import DialogMessage, ReadResult
from title_lsp.session import Entry, Handle
from title_lsp.text import safe_text

_PAGE_TEXT = 4 * 1024 * 1024
_CACHED_SESSIONS = 4
_CACHED_TEXT = 16 * 1024 * 1024


class Reader:
    """A later record can undo earlier ones, so a session is read whole, once for all its pages."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._cache = LRUCache[tuple[str, str], Reading](_CACHED_TEXT, _cached_size)
        self._lock = threading.Lock()

    def page(
        self, session: Handle, limit: int, cursor: str | None, start: int, steps: bool
    ) -> ReadResult:
        if cursor and not re.fullmatch("[0-9]{1,12}", cursor):
            raise bad_cursor()
        entries = self.entries(session)
        result: ReadResult = {"messages": []}
        size = 0
        for number in range(int(cursor or start), len(entries)):
            if not (steps or entries[number].message):
                continue
            if len(result["messages"]) == limit or size > _PAGE_TEXT:
                result["nextCursor"] = str(number)
                break
            result["messages"].append(_shown(entries[number], number))
            size += len(entries[number].text)
        if steps:
            result["total"] = len(entries)
        return result

    def whole(self, session: Handle, *, steps: bool) -> list[DialogMessage]:
        entries = enumerate(self.entries(session))
        return [_shown(entry, number) for number, entry in entries if steps or entry.message]

    def dialog(self, session: Handle) -> list[Entry]:
        """The entries to make a title from. A fork with its own turn omits its parent's."""
        with reaching(session):
            reading = self._repository.source(session.root).read_all(session.ref)
        own = reading.entries[reading.summary.fork_start :]
        return own if any(entry.role == "user" for entry in own) else reading.entries

    def entries(self, session: Handle) -> list[Entry]:
        """Messages and steps, not masked. The caller must not change the list."""
        place = session.root, session.ref
        with self._lock:
            earlier = self._cache.get(place)
        with reaching(session):
            reading = self._repository.source(session.root).read_all(session.ref, earlier)
        if reading is not earlier:
            with self._lock:
                self._cache[place] = reading
        return reading.entries


def _cached_size(reading: Reading) -> int:
    """Bounded, so that the cache holds a few sessions at most, and one of any size."""
    size = sum(len(entry.text) for entry in reading.entries)
    return min(max(size, _CACHED_TEXT // _CACHED_SESSIONS), _CACHED_TEXT)


def _shown(entry: Entry, number: int) -> DialogMessage:
    text = safe_text(entry.text)
    shown: DialogMessage = {
        "role": entry.role,
        "text": text if entry.message else mask_secrets(text),
        "entry": number,
    }
    if entry.time:
        shown["time"] = entry.time
    return shown
