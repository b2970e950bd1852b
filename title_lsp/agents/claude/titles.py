"""Claude Code's three kinds of title record. None is in the chain of messages."""

import re

from title_lsp.agents.agent import Facts, TitleScan
from title_lsp.agents.claude.lines import LINE, Line
from title_lsp.agents.parsing.fields import note_title, read_title, text_in
from title_lsp.agents.parsing.transcript import Progress, Record, Transcript, Unscanned
from title_lsp.session import Title

_FIELDS = {"custom-title": "customTitle", "ai-title": "aiTitle"}
KINDS = (*_FIELDS, "summary")
_UUID = re.compile(rb'"uuid": ?"([\w-]{1,64})"')
_MOST_SUMMARIES = 1000


def note(facts: Facts, record: Line) -> None:
    if (kind := record.type) in _FIELDS:
        facts.notes[kind] = (record.ai_title if kind == "ai-title" else record.custom_title) or ""
        if kind == "custom-title" and not facts.notes[kind]:
            note_title(facts, None)  # The auto title that this uncovers replaced no name.
        note_title(facts, _titled(facts, facts.notes.get("custom-title"), None))
    elif (leaf := record.leaf_uuid) and (text := record.summary):
        summaries = facts.notes.setdefault("summaries", {})
        if len(summaries) < _MOST_SUMMARIES:
            summaries[leaf], facts.notes["has_new_summary"] = text[:1000], True


def note_summary(transcript: Transcript, facts: Facts, start: int) -> None:
    """Older versions file a summary under any session. It is that of the record that it names."""
    if summaries := facts.notes.get("summaries"):
        start = 0 if facts.notes.pop("has_new_summary", False) else start
        for line in transcript.lines(Progress(start), facts.offset):
            for uuid in map(bytes.decode, _UUID.findall(line)):
                if uuid in summaries:
                    facts.notes["summary"] = summaries[uuid]


def shown(facts: Facts, sidecar: str | None) -> Title | None:
    """The last record of each kind counts, and an empty one takes back those before it."""
    return _titled(facts, facts.notes.get("custom-title", sidecar), facts.notes.get("summary"))


def _titled(facts: Facts, manual: str | None, summary: str | None) -> Title | None:
    return read_title(manual, "manual") or read_title(facts.notes.get("ai-title", summary), "auto")


def last_title(transcript: Transcript, sidecar: str | None) -> TitleScan:
    """Goes back past auto titles for a manual one."""
    found = Facts(transcript.size)
    try:
        for record in transcript.records_backward(b'-title"'):
            if (kind := text_in(record, "type")) in _FIELDS:
                found.notes.setdefault(kind, text_in(record, _FIELDS[kind]) or "")
                if found.notes.get("custom-title"):
                    break
        if not shown(found, sidecar):
            for record in reversed(list(transcript.records_backward(b'"summary"'))):
                if record.get("type") == "summary":
                    note(found, LINE.fitted(record))
            note_summary(transcript, found, 0)
    except Unscanned:
        return TitleScan(shown(found, sidecar), complete=False)
    return TitleScan(shown(found, sidecar))


def title_record(session_id: str, title: Title) -> Record:
    kind = "ai-title" if title.source == "auto" else "custom-title"
    return {"type": kind, _FIELDS[kind]: title.text, "sessionId": session_id}
