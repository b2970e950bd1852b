"""Reads dialog and steps from Claude Code's records."""

import re

from title_lsp.agents.agent import COPY, NO_PROMPT, SUBAGENT, UNKNOWN_FORMAT, Facts, pass_over
from title_lsp.agents.claude import titles
from title_lsp.agents.claude.lines import LINE, Block, Content, Line, Origin, Outcome
from title_lsp.agents.parsing.branches import Branches
from title_lsp.agents.parsing.fields import (
    answers_in,
    block_texts,
    decoded,
    note_entries,
    note_folder,
    said,
)
from title_lsp.agents.parsing.steps import SHELL_TOOLS, command_step, error_step, file_step
from title_lsp.agents.parsing.transcript import Progress, Transcript
from title_lsp.session import Entry
from title_lsp.times import read_time

_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_REFUSED = ("The user doesn't want to", "[Request interrupted", "Interrupted by user")
_USER_SAID = re.compile(r"(?!Exit code )[^\n]{0,400}?\b[Tt]he user said:\s")
_AFTER_WORDS = "\n\nNote: The user's next message"


class _Branches(Branches):
    drops_repeats = True
    marks_rewinds = False


def read_entries(transcript: Transcript, facts: Facts, stop: int) -> list[Entry]:
    name, project, start = transcript.path.stem, transcript.path.parent.name, facts.offset
    if name.startswith("agent-") or facts.skipped == COPY:
        return pass_over(transcript, facts, COPY if facts.skipped == COPY else SUBAGENT)
    facts.session_id, facts.titles = name, facts.titles or []
    reached = Progress(start, facts.in_long_line)
    records = LINE.read(transcript, reached, stop)
    undone = _Branches(transcript, facts, (records, reached))
    kept: list[Entry] = []
    notes = facts.notes
    for record, facts.offset in records:
        if facts.skipped == UNKNOWN_FORMAT and (
            record.session_id or record.leaf_uuid or record.uuid
        ):
            facts.skipped = NO_PROMPT
        # Claude Code names a file by its id, so a sync tool or a person gave this one its name.
        if (record.session_id or name) != name and not _ID.fullmatch(name):
            return pass_over(transcript, facts, COPY)
        if record.type in titles.KINDS:
            titles.note(facts, record)
        elif record.type == "relocated":
            facts.cwd, notes["relocated"] = record.relocated_cwd or facts.cwd, True
        else:
            if record.cwd and not facts.created_at:
                facts.created_at = read_time(record.timestamp)
            if record.cwd != facts.cwd and not notes.get("relocated"):
                note_folder(facts, record.cwd, project)
            if entries := _entries_in(record, facts):
                facts.git_branch = record.git_branch or facts.git_branch
                notes["version"] = record.version or ""
                if not facts.interactive and record.entrypoint:
                    facts.interactive = not record.entrypoint.startswith("sdk-")
                note_entries(facts, entries)
                if not undone.covers_record():
                    kept += entries
    facts.offset, facts.in_long_line = reached.offset, reached.in_long_line
    titles.note_summary(transcript, facts, start)
    return kept


def _entries_in(record: Line, facts: Facts) -> list[Entry]:
    if (
        record.is_sidechain
        or record.is_meta
        or record.is_compact_summary
        or record.is_visible_in_transcript_only
        or record.is_api_error_message
    ):
        return []
    if record.type == "assistant":
        return _replied(record, facts)
    if record.type == "user":
        content, entries = record.message.content if record.message else None, []
        for block in content if isinstance(content, list) else ():
            if block.is_error and block.type == "tool_result":
                entries += _error_entries(block, read_time(record.timestamp))
        if isinstance(outcome := record.tool_use_result, Outcome) and outcome.questions is not None:
            entries += answers_in(outcome.answers, read_time(record.timestamp))
        return entries + _typed(record.origin, content, record.timestamp, facts)
    # What the user types while a turn is under way.
    queued = record.attachment if record.type == "attachment" else None
    is_queued = queued and queued.type == "queued_command" and not queued.is_meta
    if queued and is_queued and queued.command_mode in (None, "prompt"):
        return _typed(queued.origin, queued.prompt, record.timestamp, facts)
    return []


def _replied(record: Line, facts: Facts) -> list[Entry]:
    command, message = facts.notes.pop("command", None), record.message
    if message and message.model == "<synthetic>":
        return []
    entries = [Entry("user", *command)] if command else []
    content, time = message.content if message else None, read_time(record.timestamp)
    if texts := _texts(content):
        entries += said("assistant", texts, time)
    for block in content if isinstance(content, list) else ():
        if block.type == "tool_use" and (arguments := block.input):
            if block.name in SHELL_TOOLS:
                entries += command_step(arguments.command, time)
            else:
                entries += file_step(arguments.file_path or arguments.notebook_path, time)
    return entries


def _texts(content: Content) -> list[str]:
    if isinstance(content, list):
        return [block.text for block in content if block.type == "text" and block.text is not None]
    return [] if content is None else [content]


def _error_entries(result: Block, time: str | None) -> list[Entry]:
    text = "\n".join(block_texts(decoded(str(result.content, errors="replace"))))
    if refusal := _USER_SAID.match(text):
        return said("user", [text[refusal.end() :].partition(_AFTER_WORDS)[0]], time)
    if text.startswith(_REFUSED):
        return []
    return error_step(_inside(text, "tool_use_error") or text, time)


def _typed(origin: Origin | None, content: Content, stamp: str | None, facts: Facts) -> list[Entry]:
    """A command counts once it is known to go to the model, which a settings command never does."""
    texts = _texts(content)
    if not texts:
        return []
    time, waiting = read_time(stamp), facts.notes.pop("command", None)
    if origin and origin.kind not in (None, "human"):
        return []
    if entries := said("user", texts, time):
        return entries
    text = "\n".join(texts).lstrip()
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
