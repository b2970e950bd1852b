"""Appends to the chain of records.

Qwen Code resumes by walking `parentUuid` back from the last record, so a record with the wrong
parent drops history.
"""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from title_lsp.agents.parsing.transcript import Transcript, Unscanned, encode_record
from title_lsp.agents.qwen.records import is_title, title_in
from title_lsp.agents.source import Changed, Unsafe
from title_lsp.json_values import Record, text_in
from title_lsp.session import Handle, Title
from title_lsp.times import format_time

_TYPES = ("user", "assistant", "tool_result", "system")
_SIDE_SUBTYPES = (
    "session_artifact_event",
    "session_artifact_snapshot",
    "session_sources_snapshot",
    "managed_session_header_v1",
    "managed_session_event_v1",
    "managed_session_commit_v1",
)
_MAX_RELINKS = 8


def chain_backward(transcript: Transcript) -> Iterator[Record]:
    """The records that Qwen Code would take as links, last first."""
    for record in transcript.records_backward(strict=True):
        if (
            text_in(record, "uuid")
            and text_in(record, "sessionId")
            and isinstance(record.get("parentUuid", 0), str | None)
            and record.get("subtype") not in _SIDE_SUBTYPES
        ):
            yield record


def find_leaf(transcript: Transcript, skip_unknown: bool) -> Record | None:
    links = chain_backward(transcript)
    try:
        leaf = next((r for r in links if not skip_unknown or r.get("type") in _TYPES), None)
    except Unscanned:
        raise Unsafe("the transcript's last record is too large or too far back to read") from None
    if leaf and leaf.get("type") not in _TYPES:
        # Some versions would follow a link to it and others would not.
        raise Unsafe("the transcript ends in a kind of record that title-lsp does not know")
    return leaf


def link(leaf: Record | None, session: Handle, fields: Record) -> Record:
    """A new record that follows `leaf`."""
    leaf = leaf or {}
    return {
        "uuid": str(uuid4()),
        "parentUuid": leaf.get("uuid"),
        "sessionId": leaf.get("sessionId", session.id),
        "timestamp": format_time(datetime.now(UTC)),
        "type": fields["type"],
        "cwd": session.cwd,
        **{key: value for key in ("version", "gitBranch") if (value := text_in(leaf, key))},
        **fields,
    }


def title_fields(title: Title) -> Record:
    source = {"titleSource": title.source} if title.source else {}
    payload = {"customTitle": title.text, **source}
    return {"type": "system", "subtype": "custom_title", "systemPayload": payload}


def append_title(
    transcript: Transcript, session: Handle, title: Title, skip_unknown: bool = False
) -> None:
    record = link(find_leaf(transcript, skip_unknown), session, title_fields(title))
    if not transcript.append(encode_record(record)):
        _relink(session, record, title)


def _relink(session: Handle, ours: Record, title: Title) -> None:
    """Another writer appended at the same moment. If our record is last, it hides theirs."""
    own_links = {ours["uuid"]}
    for _ in range(_MAX_RELINKS):
        with Transcript(Path(session.ref)) as transcript, suppress(Changed):
            theirs = []
            for record in chain_backward(transcript):
                if record["uuid"] == ours["parentUuid"]:
                    break
                theirs.append(record)
            if not theirs or theirs[0]["uuid"] not in own_links:
                return
            last = theirs[0]
            theirs = [record for record in theirs if record["uuid"] not in own_links]
            if not theirs or last["parentUuid"] == theirs[0]["uuid"]:
                return
            their_title = next((title_in(record) for record in theirs if is_title(record)), None)
            if their_title and (their_title.source != "auto" or title.source == "auto"):
                title = their_title
            relinked = link(theirs[0], session, title_fields(title))
            own_links.add(relinked["uuid"])
            transcript.append(encode_record(relinked), keep_mtime=False)
