"""Compares a session that was read whole with the last read, and returns what changed."""

import json
import zlib
from dataclasses import replace
from itertools import accumulate

from title_lsp.agents.source import Reading
from title_lsp.session import Entry, Summary

Whole = tuple[Summary, list[Entry]]


def dated(summary: Summary, entries: list[Entry]) -> Whole:
    """Fills in the summary's missing times from the messages."""
    times = [entry.time for entry in entries if entry.time and entry.message]
    created_at = summary.created_at or min(times, default=None)
    updated_at = summary.updated_at or max(times, default=None)
    return replace(summary, created_at=created_at, updated_at=updated_at), entries


def forked(summary: Summary, entries: list[Entry], parent: str | None, when: str | None) -> Whole:
    """Marks a fork, if there is a `parent`. It inherited the entries from before `when`."""
    if parent and when:
        own = (n for n, entry in enumerate(entries) if (entry.time or "") >= when)
        summary = replace(summary, fork_of=parent, fork_start=next(own, len(entries)))
    return summary, entries


def no_session(path: object, reason: str) -> Whole:
    return Summary(None, str(path), skipped=reason), []


def reading_of(whole: Whole, cursor: str | None, stamp: str, modified: float) -> Reading:
    summary, entries = whole
    digests = list(accumulate(entries, _with_entry, initial=0))
    earlier: list[list[int]] = json.loads(cursor) if cursor else []
    start = next((n for n, digest in earlier if digests[n : n + 1] == [digest]), 0)
    # Most changes are near the end, so the cursor keeps more checksums there.
    places = [len(entries) + 1 - 2**power for power in range(len(entries).bit_length())]
    reached = json.dumps([(place, digests[place]) for place in places])
    return Reading(summary, start, entries[start:], reached, stamp, modified)


def _with_entry(digest: int, entry: Entry) -> int:
    return zlib.crc32(
        f"{entry.role} {entry.time} {entry.changed} {entry.text}\0".encode(errors="replace"), digest
    )
