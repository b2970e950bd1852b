"""Reads a Gemini CLI chat file: only its new lines where that is enough, else all of it."""

import json
import re
import zlib
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path

from title_lsp.agents.agent import COPY, SUBAGENT, Facts, Rewritten, TitleScan, pass_over
from title_lsp.agents.gemini import documents
from title_lsp.agents.gemini.dialog import (
    COMPRESSION,
    Dialog,
    Item,
    edits_dialog,
    is_message,
    item_in,
    metadata_in,
)
from title_lsp.agents.parsing.fields import note_title, read_title, text_in
from title_lsp.agents.parsing.transcript import Record, Transcript, Unscanned
from title_lsp.session import Entry
from title_lsp.times import read_time

# A message is written again as its tool calls progress, so the last few are remembered.
_REMEMBERED = 16
_COPY_NAME = re.compile(r"conflict|[ ()]")


def is_document(path: Path) -> bool:
    """Older versions keep a session as one JSON document, and write all of it each time."""
    return path.name.endswith(".json")


def starts_with_record(transcript: Transcript) -> bool:
    first = next(transcript.records(Facts(), transcript.size, bool), {})
    return "sessionId" in first


def read_entries(transcript: Transcript, facts: Facts, stop: int) -> list[Entry]:
    if facts.skipped in (COPY, SUBAGENT) and not is_document(transcript.path):
        return pass_over(transcript, facts, facts.skipped)
    if _COPY_NAME.search(transcript.path.name):
        return pass_over(transcript, facts, COPY)
    read = _read_document if is_document(transcript.path) else _read_lines
    entries = read(transcript, facts, stop)
    if facts.notes.get("subagent"):
        return pass_over(transcript, facts, SUBAGENT)
    name = transcript.path.stem
    # Its name ends in the start of its id, so what follows that came from a sync tool.
    if facts.session_id and f"-{facts.session_id[:8]}-" in name[len("session-2000-01-01T00") :]:
        return pass_over(transcript, facts, COPY)
    return entries


def _read_lines(transcript: Transcript, facts: Facts, stop: int) -> list[Entry]:
    start = facts.offset
    if start and (appended := _read_appended(transcript, facts, stop)) is not None:
        return appended

    # A later record can change any message, so a replay goes to the end, whatever `stop` says.
    dialog = Dialog()
    facts.offset, facts.titles = 0, []
    _replay(transcript, facts, start, dialog)
    already_read = dialog.entries()
    _replay(transcript, facts, transcript.size, dialog)
    entries = dialog.entries()
    if entries[: len(already_read)] != already_read:
        raise Rewritten
    _note_dialog(dialog, facts)
    return entries[len(already_read) :]


def _replay(transcript: Transcript, facts: Facts, stop: int, dialog: Dialog) -> None:
    for record in transcript.records(facts, stop, _matters):
        _note_metadata(record, facts)
        dialog.apply(record, facts.offset)


def _matters(line: bytes) -> bool:
    # Every other line only sets the time of the message before it.
    return not (line.startswith(b'{"$set":{"lastUpdated":"') and line.count(b'"') == 6)


def _read_appended(transcript: Transcript, facts: Facts, stop: int) -> list[Entry] | None:
    """The entries that follow those already read, or None if the new lines do more than that."""
    entries = []
    for record in transcript.records(facts, stop, _matters):
        if edits_dialog(record):
            return None
        _note_metadata(record, facts)
        if is_message(record):
            item = item_in(record, facts.offset)
            added = None if item.kind == COMPRESSION else _added(record["id"], item, facts)
            if added is None:
                return None
            entries += added
    return entries


def _added(message_id: str, item: Item, facts: Facts) -> list[Entry] | None:
    recent = facts.notes["recent"]
    if message_id not in recent:
        # A message keeps its time when it is written again.
        forgotten = facts.notes["forgotten_until"]
        if forgotten is not None and (item.time or "") <= forgotten:
            return None
        _note_items([(message_id, item)], facts)
        return item.entries
    count, digest, _ = recent[message_id]
    added = item.entries[count:]
    later = [recent[key][0] for key in takewhile(lambda key: key != message_id, reversed(recent))]
    # An item with no entry that another follows may be a summary, which stays hidden.
    is_last = not any(later) if count else not later
    if _digest(item.entries[:count]) != digest or (added and not is_last):
        return None
    if added:
        _note_items([(message_id, item)], facts)
    return added


def _digest(entries: list[Entry]) -> int:
    return zlib.crc32(
        "\0".join(f"{e.role}{e.time}{e.text}" for e in entries).encode(errors="replace")
    )


def _note_dialog(dialog: Dialog, facts: Facts) -> None:
    facts.updated_at, facts.reply_end = dialog.latest or None, 0
    facts.notes |= {"recent": {}, "forgotten_until": None}
    _note_items(dialog.items.items(), facts)


def _note_items(items: Iterable[tuple[str, Item]], facts: Facts) -> None:
    notes, recent = facts.notes, facts.notes["recent"]
    for message_id, item in items:
        entries = item.entries
        is_new = message_id not in recent or not recent[message_id][0]
        recent[message_id] = [len(entries), _digest(entries), item.time or ""]
        if len(recent) > _REMEMBERED:
            time = recent.pop(next(iter(recent)))[2]
            notes["forgotten_until"] = max(notes["forgotten_until"] or "", time)
        if item.message:
            notes["spoken"] = True
            facts.updated_at = max(item.time or "", facts.updated_at or "") or None
            copied = item.time and item.time <= notes.get("copied_until", "")
            if item.message.role == "assistant" and is_new and not copied:
                facts.reply_end = max(facts.reply_end, item.end)


def _note_metadata(record: Record, facts: Facts) -> None:
    metadata = metadata_in(record)
    facts.session_id = text_in(metadata, "sessionId") or facts.session_id
    facts.created_at = read_time(metadata.get("startTime")) or facts.created_at
    if "summary" in metadata:
        note_title(facts, read_title(metadata["summary"], "auto"))
    if "kind" in metadata:
        facts.notes["subagent"] = metadata["kind"] == "subagent"
    if metadata is record and "messages" not in record:
        # A header that is later than the start heads a copy of an older file's messages.
        updated = read_time(record.get("lastUpdated"))
        facts.notes["copied_until"] = updated if updated and updated != facts.created_at else ""


def _read_document(transcript: Transcript, facts: Facts, stop: int) -> list[Entry]:
    if facts.offset:
        if facts.offset != transcript.size:
            raise Rewritten
        return []
    facts.offset = transcript.size
    document, data = documents.load(transcript)
    dialog = Dialog()
    _note_metadata(document, facts)
    dialog.apply(document, 0)
    _note_dialog(dialog, facts)
    # The document grows with each message, but only a new reply moves the last reply's id.
    for message_id, item in reversed(dialog.items.items()):
        if item.message and item.message.role == "assistant":
            facts.reply_end = data.rfind(json.dumps(message_id).encode()) + 1
            break
    earlier = documents.earlier_entries(transcript.path, document, dialog.entries())
    if earlier is None:
        facts.notes["subagent"] = True
    facts.cwd = documents.hashed_folder(transcript.path, data)
    return [*(earlier or []), *dialog.entries()]


def last_summary(transcript: Transcript) -> TitleScan:
    if is_document(transcript.path):
        return TitleScan(read_title(documents.load(transcript)[0].get("summary"), "auto"))
    try:
        for record in transcript.records_backward(b'"summary"'):
            if "summary" in (metadata := metadata_in(record)):
                return TitleScan(read_title(metadata["summary"], "auto"))
    except Unscanned:
        return TitleScan(None, complete=False)
    return TitleScan(None)
