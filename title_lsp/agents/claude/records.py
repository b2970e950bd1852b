"""Reads dialog and steps from Claude Code's records."""

import re
from collections.abc import Iterator

from title_lsp.agents.agent import COPY, NO_PROMPT, SUBAGENT, UNKNOWN_FORMAT, Facts, pass_over
from title_lsp.agents.branches import Branches
from title_lsp.agents.claude import titles
from title_lsp.agents.fields import (
    PLAIN_MEMBERS,
    answers_in,
    block_texts,
    note_entries,
    note_folder,
    object_in,
    said,
    text_in,
)
from title_lsp.agents.steps import command_step, error_step, tool_steps
from title_lsp.agents.transcript import Record, Transcript
from title_lsp.session import Entry
from title_lsp.times import read_time

_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_HIDING_FLAGS = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isApiErrorMessage")
_REFUSED = ("The user doesn't want to", "[Request interrupted", "Interrupted by user")
_USER_SAID = re.compile(r"(?!Exit code )[^\n]{0,400}?\b[Tt]he user said:\s")
_AFTER_WORDS = "\n\nNote: The user's next message"

# Nine tenths of a file are records that their first bytes give away.
_NOISE = re.compile(
    rb"""\{%(plain)s (?:
        "message":\{%(plain)s "content":\[\{%(plain)s "type":"
            (?: (?P<result> tool_result" ) | (?P<thought> thinking" ) )
      | "attachment":\ ?\{%(plain)s "type":\ ?"(?!queued_command")
      | "type":\ ?"(?!(?:user|assistant|attachment|custom-title|ai-title|summary|relocated)")
    )"""
    % {b"plain": PLAIN_MEMBERS},
    re.VERBOSE,
)


class _Branches(Branches):
    drops_repeats = True
    marks_rewinds = False


def read_entries(transcript: Transcript, facts: Facts, stop: int) -> Iterator[Entry]:
    def matters(line: bytes) -> bool:
        noise = _NOISE.match(line, 0, 1024)
        if noise is None or facts.skipped == UNKNOWN_FORMAT:
            return True
        if facts.created_at is None:
            return b'"cwd"' in line
        if noise.lastgroup == "result":
            return b'"is_error":t' in line or b'},{"t' in line or b'"answers":{' in line
        # Older versions put all of a reply's blocks in one record.
        return noise.lastgroup == "thought" and b"},{" in line

    name, project, start = transcript.path.stem, transcript.path.parent.name, facts.offset
    if name.startswith("agent-") or facts.skipped == COPY:
        yield from pass_over(transcript, facts, COPY if facts.skipped == COPY else SUBAGENT)
        return
    facts.session_id, facts.titles = name, facts.titles or []
    undone = _Branches(transcript, facts)
    for record in transcript.records(facts, undone.limit(stop), matters):
        kind = text_in(record, "type")
        if facts.skipped == UNKNOWN_FORMAT and record.keys() & {"sessionId", "leafUuid", "uuid"}:
            facts.skipped = NO_PROMPT
        # Claude Code names a file by its id, so a sync tool or a person gave this one its name.
        if (text_in(record, "sessionId") or name) != name and not _ID.fullmatch(name):
            yield from pass_over(transcript, facts, COPY)
            return
        if kind in titles.KINDS:
            titles.note(facts, kind, record)
        elif kind == "relocated":
            facts.cwd = text_in(record, "relocatedCwd") or facts.cwd
            facts.notes["relocated"] = True
        else:
            time = read_time(record.get("timestamp"))
            if cwd := text_in(record, "cwd"):
                facts.created_at = facts.created_at or time
                if not facts.notes.get("relocated"):
                    note_folder(facts, cwd, project)
            if entries := _entries_in(record, kind, time, facts):
                facts.git_branch = text_in(record, "gitBranch") or facts.git_branch
                facts.notes["version"] = text_in(record, "version") or ""
                if not facts.interactive and (entrypoint := text_in(record, "entrypoint")):
                    facts.interactive = not entrypoint.startswith("sdk-")
                note_entries(facts, entries)
                if not undone.covers_record():
                    yield from entries
    titles.note_summary(transcript, facts, start)


def _entries_in(record: Record, kind: str | None, time: str | None, facts: Facts) -> list[Entry]:
    if record.get("isSidechain") or any(map(record.get, _HIDING_FLAGS)):
        return []
    message = object_in(record, "message")
    content = message.get("content")
    if kind == "assistant":
        command = facts.notes.pop("command", None)
        if message.get("model") == "<synthetic>":
            return []
        entries = [Entry("user", *command)] if command else []
        entries += said("assistant", block_texts(content), time)
        for call in _blocks(content, "tool_use"):
            entries += tool_steps(call.get("name"), call.get("input"), time)
        return entries
    if kind == "user":
        results = _blocks(content, "tool_result")
        entries = [entry for result in results for entry in _result_entries(result, time)]
        if "questions" in (outcome := object_in(record, "toolUseResult")):
            entries += answers_in(outcome.get("answers"), time)
        return entries + _typed(record, content, time, facts)
    if kind == "attachment":
        # What the user types while a turn is under way.
        queued = object_in(record, "attachment")
        is_prompt = queued.get("commandMode") in (None, "prompt") and not queued.get("isMeta")
        if queued.get("type") == "queued_command" and is_prompt:
            return _typed(queued, queued.get("prompt"), time, facts)
    return []


def _blocks(content: object, kind: str) -> list[Record]:
    listed = content if isinstance(content, list) else []
    return [block for block in listed if isinstance(block, dict) and block.get("type") == kind]


def _result_entries(result: Record, time: str | None) -> list[Entry]:
    if not result.get("is_error"):
        return []
    text = "\n".join(block_texts(result.get("content")))
    if refusal := _USER_SAID.match(text):
        return said("user", [text[refusal.end() :].partition(_AFTER_WORDS)[0]], time)
    if text.startswith(_REFUSED):
        return []
    return error_step(_inside(text, "tool_use_error") or text, time)


def _typed(holder: Record, content: object, time: str | None, facts: Facts) -> list[Entry]:
    """A command counts once it is known to go to the model, which a settings command never does."""
    texts = block_texts(content)
    if not texts:
        return []
    text, waiting = "\n".join(texts).lstrip(), facts.notes.pop("command", None)
    if object_in(holder, "origin").get("kind") not in (None, "human"):
        return []
    if entries := said("user", texts, time):
        return entries
    name, words = _inside(text, "command-name"), _inside(text, "command-args")
    if name and not _inside(text, "command-message").startswith('The "'):
        entries = said("user", [f"/{name.removeprefix('/')} {words}"], time)
        # Only a command that expands to a prompt has its tags in this order.
        if text.startswith("<command-message>") and name.startswith("/"):
            return entries
        facts.notes["command"] = [entries[0].text, time] if entries else None
    elif waiting and " " in waiting[0] and text.startswith("<local-command-stdout>"):
        # One such as `/plan WORDS` prints a line, and then asks the model.
        facts.notes["command"] = waiting
    return command_step(_inside(text, "bash-input"), time)


def _inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()
