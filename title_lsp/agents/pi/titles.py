"""Appends a title to the live branch.

Its parent must be the last record, or pi would resume without the turns after that parent.
"""

import os
from contextlib import suppress
from datetime import UTC, datetime

from title_lsp.agents.base.titles import TranscriptTitles, last_title
from title_lsp.agents.parsing.transcript import Progress, Transcript, encode_record
from title_lsp.agents.pi import records, tree
from title_lsp.agents.source import Changed, TitleScan, Unsafe
from title_lsp.json_values import Record
from title_lsp.session import Handle, Title
from title_lsp.times import format_time

_KNOWN_VERSIONS = (None, 1, 2, 3)
_MAX_RELINKS = 8


class PiTitles(TranscriptTitles):
    def scan(self, transcript: Transcript) -> TitleScan:
        """The last one counts, whichever branch it is on."""
        return last_title(transcript, b'"session_info"', records.is_title, records.title_in)

    def stored_form(self, title: Title, replacing: Title | None) -> Title:
        return Title(title.text, title.source or "manual")

    def append(self, transcript: Transcript, session: Handle, title: Title) -> None:
        heads = _heads(transcript)
        ours = _title_record(title, heads, heads[-1])
        if not transcript.append(encode_record(ours)) and "id" in ours:
            _relink(transcript, ours, title)


def _heads(transcript: Transcript) -> list[tree.Head]:
    """The records that pi would load, the header first."""
    progress = Progress()
    lines = tree.scan(transcript.lines(progress, transcript.size), progress)
    heads, end = [], 0
    skipped_long_line = False
    for line in lines:
        skipped_long_line = not line.head and (skipped_long_line or line.start > end)
        heads += [line.head] if line.head else []
        end = line.end
    if skipped_long_line or end < progress.offset:
        raise Unsafe("the transcript's last record is too large to read")
    if not heads or heads[0].type != "session" or heads[0].version not in _KNOWN_VERSIONS:
        raise Unsafe("the transcript is in a version of pi's format that title-lsp does not know")
    return heads


def _title_record(title: Title, heads: list[tree.Head], leaf: tree.Head) -> Record:
    link: Record = {}
    # The first version has no links. pi adds them, in the file's order, when it opens the file.
    if heads[0].version not in (None, 1):
        if leaf is not heads[0] and (leaf.type == "session" or not isinstance(leaf.id, str)):
            raise Unsafe("the transcript ends in a record that has no place in pi's tree")
        taken = [head.id for head in heads]
        while (new_id := os.urandom(4).hex()) in taken:
            pass
        link["id"] = new_id
        link["parentId"] = None if leaf is heads[0] else leaf.id
    source = {records.SOURCE_FIELD: "auto"} if title.source == "auto" else {}
    now = format_time(datetime.now(UTC))
    return {"type": "session_info", **link, "timestamp": now, "name": title.text, **source}


def _relink(before: Transcript, ours: Record, title: Title) -> None:
    """pi appended at the same moment. If our record is last, it hides those of pi."""
    own_ids = [ours["id"]]
    for _ in range(_MAX_RELINKS):
        with Transcript(before.path) as transcript, suppress(Changed):
            heads = _heads(transcript)
            theirs = [head for head in heads if head.id not in own_ids]
            if heads[-1] is theirs[-1] or heads[-1].parent == theirs[-1].id:
                return
            for record in transcript.records(Progress(before.size), transcript.size, bool):
                if records.is_title(record) and record.get("id") not in own_ids:
                    # The user has just typed this name in pi.
                    title = records.title_in(record) or Title("", None)
            relinked = _title_record(title, heads, theirs[-1])
            own_ids.append(relinked["id"])
            transcript.append(encode_record(relinked), keep_mtime=False)
