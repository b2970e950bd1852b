"""Reads a Gemini CLI chat file: only its new lines where that is enough, else all of it."""

import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from title_lsp.agents.base.titles import TranscriptTitles, last_title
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
from title_lsp.agents.parsing.entries import read_title
from title_lsp.agents.parsing.state import ReadState, Rewritten
from title_lsp.agents.parsing.steps import EntryLog
from title_lsp.agents.parsing.transcript import Transcript, encode_record
from title_lsp.agents.source import COPY, SUBAGENT, TitleScan, Unsafe
from title_lsp.json_values import Record, text_in
from title_lsp.session import Entry, Handle, Title
from title_lsp.times import read_time

# A message is written again as its tool calls progress, so the last few are remembered.
_REMEMBERED = 16
_SINGLE_DOCUMENT = "the session is in Gemini CLI's older format, until Gemini CLI resumes it"
# `--session-file` starts a copy of a session with this message.
_IMPORTED = re.compile(r"Imported session from (.*session-[\w-]+\.jsonl?)")
_SESSION_ID = re.compile(rb'"sessionId": ?"([\w-]+)"')
_COPY_NAME = re.compile(r"conflict|[ ()]")


def is_document(path: Path) -> bool:
    """Older versions keep a session as one JSON document, and write all of it each time."""
    return path.name.endswith(".json")


def read_entries(transcript: Transcript, state: ReadState, stop: int) -> None:
    path, skipped = transcript.path, state.summary.skipped
    if skipped and skipped in (COPY, SUBAGENT) and not is_document(path):
        state.skip(transcript, skipped)
        return
    if _COPY_NAME.search(path.name):
        state.skip(transcript, COPY)
        return
    if is_document(path):
        _read_document(transcript, state)
    else:
        _read_lines(transcript, state, stop)
    session_id = state.summary.session_id
    if state.notes.get("subagent"):
        state.skip(transcript, SUBAGENT)
    # Its name ends in the start of its id, so what follows that came from a sync tool.
    elif session_id and f"-{session_id[:8]}-" in path.stem[len("session-2000-01-01T00") :]:
        state.skip(transcript, COPY)


def _read_lines(transcript: Transcript, state: ReadState, stop: int) -> None:
    start = state.offset
    if start and _read_appended(transcript, state, stop):
        return
    # A later record can change any message, so a replay goes to the end, whatever `stop` says.
    dialog = Dialog()
    state.offset, state.summary.titles, state.notes["title_entries"] = 0, (), {}
    _replay(transcript, state, start, dialog)
    already_read = dialog.entries()
    _replay(transcript, state, transcript.size, dialog)
    entries = dialog.entries()
    if entries[: len(already_read)] != already_read:
        raise Rewritten
    state.count, state.log = len(already_read), EntryLog()
    _note_dialog(dialog, state)
    state.add(entries[len(already_read) :])


def _replay(transcript: Transcript, state: ReadState, stop: int, dialog: Dialog) -> None:
    for record in transcript.records(state, stop, _matters):
        if "summary" in metadata_in(record):
            state.count = len(dialog.entries())
        _note_metadata(record, state)
        dialog.apply(record)


def _matters(line: bytes) -> bool:
    # Every other line only sets the time of the message before it.
    return not (line.startswith(b'{"$set":{"lastUpdated":"') and line.count(b'"') == 6)


def _read_appended(transcript: Transcript, state: ReadState, stop: int) -> bool:
    """False if the new lines do more than add entries at the end."""
    for record in transcript.records(state, stop, _matters):
        if edits_dialog(record):
            return False
        _note_metadata(record, state)
        if is_message(record):
            item = item_in(record)
            added = None if item.kind == COMPRESSION else _added(record["id"], item, state.notes)
            if added is None:
                return False
            state.add(added)
    return True


def _added(message_id: str, item: Item, notes: Record) -> list[Entry] | None:
    recent = notes["recent"]
    if message_id not in recent:
        # A message keeps its time when it is written again.
        forgotten = notes["forgotten_until"]
        if forgotten is not None and (item.time or "") <= forgotten:
            return None
        _note_items([(message_id, item)], notes)
        return item.entries
    count, digest, _ = recent[message_id]
    added = item.entries[count:]
    later = [recent[key][0] for key in takewhile(lambda key: key != message_id, reversed(recent))]
    # An item with no entry that another follows may be a summary, which stays hidden.
    is_last = not any(later) if count else not later
    if _digest(item.entries[:count]) != digest or (added and not is_last):
        return None
    if added:
        _note_items([(message_id, item)], notes)
    return added


def _digest(entries: list[Entry]) -> int:
    return zlib.crc32(ascii(entries).encode())


def _note_dialog(dialog: Dialog, state: ReadState) -> None:
    state.summary.updated_at = dialog.latest or None
    state.notes |= {"recent": {}, "forgotten_until": None}
    _note_items(dialog.items.items(), state.notes)


def _note_items(items: Iterable[tuple[str, Item]], notes: Record) -> None:
    recent = notes["recent"]
    for message_id, item in items:
        entries = item.entries
        recent[message_id] = [len(entries), _digest(entries), item.time or ""]
        if len(recent) > _REMEMBERED:
            time = recent.pop(next(iter(recent)))[2]
            notes["forgotten_until"] = max(notes["forgotten_until"] or "", time)
        if item.message:
            notes["spoken"] = True


def _note_metadata(record: Record, state: ReadState) -> None:
    metadata, summary = metadata_in(record), state.summary
    summary.session_id = text_in(metadata, "sessionId") or summary.session_id
    summary.created_at = read_time(metadata.get("startTime")) or summary.created_at
    if "summary" in metadata:
        state.note_title(_summary_in(record))
    is_info = record.get("type") == "info"
    if is_info and (imported := _IMPORTED.fullmatch(str(record.get("content")))):
        state.note_fork(_session_id_in(Path(imported[1])), read_time(record.get("timestamp")))
    if "kind" in metadata:
        state.notes["subagent"] = metadata["kind"] == "subagent"


def _session_id_in(path: Path) -> str | None:
    with suppress(OSError, ValueError), Transcript(path) as transcript:
        found = _SESSION_ID.search(transcript.read(0, 1024))
        return found[1].decode() if found else None
    return None


def _summary_in(record: Record) -> Title | None:
    return read_title(metadata_in(record).get("summary"), "auto")


def _read_document(transcript: Transcript, state: ReadState) -> None:
    if state.offset:
        if state.offset != transcript.size:
            raise Rewritten
        return
    state.offset = transcript.size
    document, data = documents.load(transcript)
    dialog = Dialog()
    dialog.apply(document)
    _note_metadata(document, state)
    _note_dialog(dialog, state)
    earlier = documents.earlier_entries(transcript.path, document, dialog.entries())
    if earlier is None:
        state.notes["subagent"] = True
    state.summary.cwd = documents.hashed_folder(transcript.path, data)
    state.summary.title_entry = None  # A document does not say when it got its summary.
    state.add([*(earlier or []), *dialog.entries()])


class GeminiTitles(TranscriptTitles):
    def scan(self, transcript: Transcript) -> TitleScan:
        if is_document(transcript.path):
            return TitleScan(_summary_in(documents.load(transcript)[0]))
        return last_title(
            transcript, b'"summary"', lambda r: "summary" in metadata_in(r), _summary_in
        )

    def stored_form(self, title: Title, replacing: Title | None) -> Title:
        return Title(title.text, "auto")

    def write_blocker(self, session: Handle) -> str | None:
        return _SINGLE_DOCUMENT if is_document(Path(session.ref)) else None

    def append(self, transcript: Transcript, session: Handle, title: Title) -> None:
        # Anything after a whole document would make all of it unreadable.
        if is_document(transcript.path) or "sessionId" not in transcript.first_record():
            raise Unsafe(_SINGLE_DOCUMENT)
        # `--resume latest` goes by `lastUpdated`, so that is left as it is.
        transcript.append(encode_record({"$set": {"summary": title.text}}))
