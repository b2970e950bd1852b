"""Reads a Gemini CLI chat file: only its new lines where that is enough, else all of it."""

import json
import zlib
from collections.abc import Iterable
from pathlib import Path

from title_lsp.agents.agent import Facts, Rewritten, TitleScan
from title_lsp.agents.fields import note_title, read_title, text_in
from title_lsp.agents.gemini.dialog import (
    COMPRESSION,
    Dialog,
    Entry,
    edits_dialog,
    entry_in,
    is_message,
    metadata_in,
)
from title_lsp.agents.source import Busy
from title_lsp.agents.transcript import SCAN_LIMIT, Record, Transcript, Unscanned
from title_lsp.session import Message
from title_lsp.times import read_time

# A message is written again as its tool calls progress, so the last few are remembered.
_REMEMBERED = 16


def is_document(path: Path) -> bool:
    """Older versions keep a session as one JSON document, and write all of it each time."""
    return path.name.endswith(".json")


def starts_with_record(transcript: Transcript) -> bool:
    first = next(transcript.records(Facts(), transcript.size, bool), {})
    return "sessionId" in first


def is_session(facts: Facts) -> bool:
    # Opening or resuming leaves files with no dialog, which may carry a real session's id.
    return not facts.notes.get("subagent") and bool(facts.notes.get("spoken") or facts.title)


def read_messages(transcript: Transcript, facts: Facts, stop: int) -> list[Message]:
    if is_document(transcript.path):
        return _read_document(transcript, facts)
    start = facts.offset
    if start and (appended := _read_appended(transcript, facts, stop)) is not None:
        return appended

    # A later record can change any message, so a replay goes to the end, whatever `stop` says.
    dialog = Dialog()
    facts.offset, facts.titles = 0, []
    _replay(transcript, facts, start, dialog)
    already_read = dialog.messages()
    _replay(transcript, facts, transcript.size, dialog)
    messages = dialog.messages()
    if messages[: len(already_read)] != already_read:
        raise Rewritten
    _note_dialog(dialog, facts)
    return messages[len(already_read) :]


def _replay(transcript: Transcript, facts: Facts, stop: int, dialog: Dialog) -> None:
    for record in transcript.records(facts, stop, _matters):
        _note_metadata(record, facts)
        dialog.apply(record, facts.offset)


def _matters(line: bytes) -> bool:
    # Every other line only sets the time of the message before it.
    return not (line.startswith(b'{"$set":{"lastUpdated":"') and line.count(b'"') == 6)


def _read_appended(transcript: Transcript, facts: Facts, stop: int) -> list[Message] | None:
    """The messages that follow those already read, or None if the new lines do more than that."""
    messages = []
    for record in transcript.records(facts, stop, _matters):
        if edits_dialog(record):
            return None
        _note_metadata(record, facts)
        if not is_message(record):
            continue
        entry = entry_in(record, facts.offset)
        if entry.kind == COMPRESSION:
            return None
        digest = facts.notes.get("recent", {}).get(record["id"])
        if digest is None and not _may_be_forgotten(entry, facts):
            _note_entries([(record["id"], entry)], facts)
            messages += [entry.message] if entry.message else []
        elif digest != _digest(entry):
            return None
    return messages


def _may_be_forgotten(entry: Entry, facts: Facts) -> bool:
    """A message keeps its time when it is written again."""
    forgotten = facts.notes.get("forgotten_until")
    return forgotten is not None and (entry.time or "") <= forgotten


def _digest(entry: Entry) -> int:
    return zlib.crc32(ascii(entry.message).encode())


def _note_dialog(dialog: Dialog, facts: Facts) -> None:
    facts.updated_at, facts.reply_end = None, 0
    facts.notes |= {"recent": {}, "recent_times": [], "forgotten_until": None}
    _note_entries(dialog.entries.items(), facts)


def _note_entries(entries: Iterable[tuple[str, Entry]], facts: Facts) -> None:
    notes = facts.notes
    recent, times = notes["recent"], notes["recent_times"]
    for message_id, entry in entries:
        recent[message_id] = _digest(entry)
        times.append(entry.time or "")
        if len(recent) > _REMEMBERED:
            del recent[next(iter(recent))]
            notes["forgotten_until"] = max(notes["forgotten_until"] or "", times.pop(0))
        if entry.message:
            notes["spoken"] = True
            facts.updated_at = entry.time or facts.updated_at
            copied = entry.time and entry.time <= notes.get("copied_until", "")
            if entry.message.role == "assistant" and not copied:
                facts.reply_end = max(facts.reply_end, entry.end)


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


def _read_document(transcript: Transcript, facts: Facts) -> list[Message]:
    if facts.offset:
        if facts.offset != transcript.size:
            raise Rewritten
        return []
    facts.offset = transcript.size
    data = transcript.read(0, transcript.size) if transcript.size <= SCAN_LIMIT else b""
    try:
        document = json.loads(data.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        raise Busy(f"{transcript.path} is half written, too large, or not JSON.") from None
    if not isinstance(document, dict):
        return []
    dialog = Dialog()
    _note_metadata(document, facts)
    dialog.apply(document, 0)
    _note_dialog(dialog, facts)
    # The document grows with each message, but only a new reply moves the last reply's id.
    for message_id, entry in reversed(dialog.entries.items()):
        if entry.message and entry.message.role == "assistant":
            facts.reply_end = data.rfind(json.dumps(message_id).encode()) + 1
            break
    return dialog.messages()


def last_summary(transcript: Transcript) -> TitleScan:
    if is_document(transcript.path):
        _read_document(transcript, facts := Facts())
        return TitleScan(facts.title)
    try:
        for record in transcript.records_backward(b'"summary"'):
            if "summary" in (metadata := metadata_in(record)):
                return TitleScan(read_title(metadata["summary"], "auto"))
    except Unscanned:
        return TitleScan(None, complete=False)
    return TitleScan(None)
