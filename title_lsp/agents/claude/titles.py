"""Claude Code's three kinds of title record. None is in the chain of messages."""

import os
import re
from pathlib import Path

from title_lsp.agents.base.titles import TranscriptTitles
from title_lsp.agents.claude.lines import LINE, Line
from title_lsp.agents.host.small_files import read_json_file
from title_lsp.agents.parsing.entries import read_title
from title_lsp.agents.parsing.state import ReadState
from title_lsp.agents.parsing.transcript import Progress, Transcript, Unscanned, encode_record
from title_lsp.agents.source import TitleScan
from title_lsp.json_values import Record, text_in
from title_lsp.session import Handle, Title

_FIELDS = {"custom-title": "customTitle", "ai-title": "aiTitle"}
KINDS = (*_FIELDS, "summary")
_UUID = re.compile(rb'"uuid": ?"([\w-]{1,64})"')
_MAX_SUMMARIES = 1000
SIDECAR = "custom-title.json"


def note(state: ReadState, record: Line) -> None:
    notes = state.notes
    if (kind := record.type) in _FIELDS:
        notes[kind] = (record.ai_title if kind == "ai-title" else record.custom_title) or ""
        if kind == "custom-title" and not notes[kind]:
            state.note_title(None)  # The auto title that now shows again did not replace a name.
        state.note_title(_titled(notes, notes.get("custom-title"), None))
    elif (leaf := record.leaf_uuid) and (text := record.summary):
        summaries = notes.setdefault("summaries", {})
        if len(summaries) < _MAX_SUMMARIES:
            summaries[leaf], notes["has_new_summary"] = text[:1000], True


def note_summary(transcript: Transcript, state: ReadState, start: int) -> None:
    """Older versions store a summary in any session. It belongs to the record that it names."""
    if summaries := state.notes.get("summaries"):
        start = 0 if state.notes.pop("has_new_summary", False) else start
        for line in transcript.lines(Progress(start), state.offset):
            for uuid in map(bytes.decode, _UUID.findall(line)):
                if uuid in summaries:
                    state.notes["summary"] = summaries[uuid]


def sidecar_title(transcript: Path) -> str | None:
    sidecar = os.path.join(str(transcript).removesuffix(".jsonl"), SIDECAR)
    exists = os.access(sidecar, os.F_OK)
    return text_in(read_json_file(Path(sidecar)), "customTitle") if exists else None


def shown_title(notes: Record, sidecar: str | None) -> Title | None:
    """The last record of each kind counts, and an empty one clears those before it."""
    return _titled(notes, notes.get("custom-title", sidecar), notes.get("summary"))


def _titled(notes: Record, manual: str | None, summary: str | None) -> Title | None:
    return read_title(manual, "manual") or read_title(notes.get("ai-title", summary), "auto")


class ClaudeTitles(TranscriptTitles):
    def scan(self, transcript: Transcript) -> TitleScan:
        """Reads back past auto titles, since an earlier manual one wins."""
        found, sidecar = ReadState(transcript.size), sidecar_title(transcript.path)
        try:
            for record in transcript.records_backward(b'-title"'):
                if (kind := text_in(record, "type")) in _FIELDS:
                    found.notes.setdefault(kind, text_in(record, _FIELDS[kind]) or "")
                    if found.notes.get("custom-title"):
                        break
            if not shown_title(found.notes, sidecar):
                for record in reversed(list(transcript.records_backward(b'"summary"'))):
                    if record.get("type") == "summary":
                        note(found, LINE.fitted(record))
                note_summary(transcript, found, 0)
        except Unscanned:
            return TitleScan(shown_title(found.notes, sidecar), complete=False)
        return TitleScan(shown_title(found.notes, sidecar))

    def stored_form(self, title: Title, replacing: Title | None) -> Title:
        # Claude Code would keep showing a manual title over a new auto one.
        stays_auto = title.source == "auto" and (replacing is None or replacing.source == "auto")
        return Title(title.text, "auto" if stays_auto else "manual")

    def append(self, transcript: Transcript, session: Handle, title: Title) -> None:
        own_kind = "ai-title" if title.source == "auto" else "custom-title"
        # A clear empties both kinds, or an earlier auto title would show again.
        kinds = [own_kind] if title.text else _FIELDS
        records = ({"type": k, _FIELDS[k]: title.text, "sessionId": session.id} for k in kinds)
        transcript.append(b"".join(map(encode_record, records)))
