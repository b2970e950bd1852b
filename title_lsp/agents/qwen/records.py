"""Reads dialog, steps and titles from Qwen Code's records."""

import re
from collections.abc import Iterator

from title_lsp.agents.agent import Facts, TitleScan
from title_lsp.agents.fed.regenerated import OWN_FIELD, Regenerated
from title_lsp.agents.parsing.branches import Branches
from title_lsp.agents.parsing.fields import (
    folder_slug,
    note_entries,
    note_folder,
    note_title,
    object_in,
    part_texts,
    read_title,
    said,
    text_in,
)
from title_lsp.agents.parsing.gemini_parts import QWEN_ANSWERS, objects_under, result_entries
from title_lsp.agents.parsing.steps import tool_steps
from title_lsp.agents.parsing.transcript import Record, Transcript, Unscanned
from title_lsp.agents.qwen import commands
from title_lsp.session import Entry, Title
from title_lsp.times import read_time

# With no brace before it, the key is the record's own and not one inside a tool's output.
_NOISE = re.compile(
    rb"""\{"uuid":(?:"[\w-]*"|null),(?:"\w+":(?:"[^"]*"|null),)*?
        (?: (?P<result> "type":"tool_ ) | "subtype":"(?:ui_telemetry|attribution_snapshot)" )""",
    re.VERBOSE,
)
_FAILED = re.compile(rb"Exit Code: -?[1-9]")
_ANSWERS = QWEN_ANSWERS.encode()
_WORKTREE = re.compile(r"(.+)[/\\]\.qwen[/\\]worktrees[/\\].+")
_TYPED = (None, "mid_turn_user_message", "realtime_message")


def read_entries(
    transcript: Transcript, facts: Facts, stop: int, is_fed: bool = False
) -> Iterator[Entry]:
    def matters(line: bytes) -> object:
        noise = facts.cwd is not None and _NOISE.match(line, 0, 600)
        if not noise:
            return True
        return noise["result"] and (
            b'"error":"' in line or _FAILED.search(line) or _ANSWERS in line
        )

    facts.titles = facts.titles or []
    project = transcript.path.parts[-4 if facts.archived else -3]
    undone = (Regenerated if is_fed else Branches)(transcript, facts)
    for record in transcript.records(facts, undone.limit(stop), matters):
        time = read_time(record.get("timestamp"))
        if facts.cwd is None:
            facts.created_at = time
            facts.notes["version"] = text_in(record, "version") or ""
        note_folder(facts, _folder_in(record, project), project)
        facts.git_branch = text_in(record, "gitBranch") or facts.git_branch
        if is_title(record):
            note_title(facts, title_in(record))
            commands.note_title(facts)
        elif record.get("subtype") == "file_history_snapshot":
            facts.interactive = True
        elif record.get("subtype") == "slash_command":
            commands.note_command(facts, object_in(record, "systemPayload"), time)
        else:
            if OWN_FIELD in record:
                facts.interactive = object_in(record, OWN_FIELD).get("interactive") is not False
            entries = _entries_in(record, time, facts)
            note_entries(facts, entries)
            if not undone.covers_record():
                yield from entries


def _folder_in(record: Record, project: str) -> str | None:
    """A session in one of Qwen Code's own worktrees is kept, and resumed, in the main folder."""
    folder = text_in(record, "cwd")
    worktree = _WORKTREE.fullmatch(folder) if folder and ".qwen" in folder else None
    is_under = worktree and folder_slug(worktree[1]).lower() == project.lower()
    return worktree[1] if worktree and is_under else folder


def _entries_in(record: Record, time: str | None, facts: Facts) -> list[Entry]:
    kind, parts = record.get("type"), object_in(record, "message").get("parts")
    # An editor may feed a thought that has nothing but its signature to show for it.
    texts = part_texts(parts, signed=OWN_FIELD not in record)
    if kind == "assistant":
        entries = said("assistant", texts, time)
        for call in objects_under(parts, "functionCall"):
            entries += tool_steps(call.get("name"), call.get("args"), time)
        return entries
    if kind == "tool_result":
        return result_entries(parts, time)
    if kind == "user":
        command = commands.expanded_in(texts, time, facts)
        if record.get("subtype") in _TYPED:
            typed = command or text_in(object_in(record, "systemPayload"), "displayText")
            return said("user", [typed] if typed else texts, time)
    return []


def is_fed_reply(record: Record) -> bool:
    return any(entry.role == "assistant" for entry in _entries_in(record, None, Facts()))


def is_title(record: Record) -> bool:
    return record.get("type") == "system" and record.get("subtype") == "custom_title"


def title_in(record: Record) -> Title | None:
    payload = object_in(record, "systemPayload")
    return read_title(payload.get("customTitle"), payload.get("titleSource"))


def last_title(transcript: Transcript) -> TitleScan:
    try:
        for record in transcript.records_backward(b'"custom_title"'):
            if is_title(record):
                return TitleScan(title_in(record))
    except Unscanned:
        return TitleScan(None, complete=False)
    return TitleScan(None)
