"""Reads dialog and steps from Claude Code's records."""

import re
from collections.abc import Sequence

from msgspec.structs import asdict

from title_lsp.agents.claude import titles
from title_lsp.agents.claude.lines import LINE, Block, Content, Line, Origin, Outcome
from title_lsp.agents.parsing.branches import Branches
from title_lsp.agents.parsing.entries import answers_in, block_texts, said
from title_lsp.agents.parsing.state import ReadState
from title_lsp.agents.parsing.steps import (
    Event,
    Result,
    Tools,
    command_step,
    error_step,
    tool_call,
)
from title_lsp.agents.parsing.transcript import Progress, Transcript
from title_lsp.agents.source import COPY, NO_PROMPT, SUBAGENT, UNKNOWN_FORMAT
from title_lsp.json_values import Record, parse_json
from title_lsp.session import Entry
from title_lsp.times import read_time

_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_PATH = ("file_path", "notebook_path")
_TOOLS: Tools = {
    **dict.fromkeys(("Bash", "PowerShell"), ("run", ["command"])),
    **dict.fromkeys(("Edit", "MultiEdit", "Write", "NotebookEdit"), ("edit", _PATH)),
    "*": ("read", _PATH),
}
_REFUSED = ("The user doesn't want to", "[Request interrupted", "Interrupted by user")
_USER_SAID = re.compile(r"(?!Exit code )[^\n]{0,400}?\b[Tt]he user said:\s")
_AFTER_WORDS = "\n\nNote: The user's next message"


class _Branches(Branches):
    drops_repeats = True
    marks_rewinds = False


def read_entries(transcript: Transcript, state: ReadState, stop: int) -> None:
    name, project, start = transcript.path.stem, transcript.path.parent.name, state.offset
    summary, notes = state.summary, state.notes
    if name.startswith("agent-") or summary.skipped == COPY:
        state.skip(transcript, COPY if summary.skipped == COPY else SUBAGENT)
        return
    summary.session_id, summary.titles = name, summary.titles or ()
    reached = Progress(start, state.in_long_line)
    records = LINE.read(transcript, reached, stop)
    undone = _Branches(transcript, state, (records, reached))
    for record, state.offset in records:
        has_id = record.session_id or record.leaf_uuid or record.uuid
        if has_id and summary.skipped == UNKNOWN_FORMAT:
            summary.skipped = NO_PROMPT
        # Claude Code names a file by its id, so a sync tool or a person gave this one its name.
        if (record.session_id or name) != name and not _ID.fullmatch(name):
            state.skip(transcript, COPY)
            return
        if record.type in titles.KINDS:
            titles.note(state, record)
        elif record.type == "relocated":
            summary.cwd, notes["relocated"] = record.relocated_cwd or summary.cwd, True
        else:
            if record.cwd and not summary.created_at:
                summary.created_at = read_time(record.timestamp)
            if record.cwd != summary.cwd and not notes.get("relocated"):
                state.note_folder(record.cwd, project)
            if events := _events_in(record, state):
                summary.git_branch = record.git_branch or summary.git_branch
                notes["version"] = record.version or ""
                if not summary.interactive and record.entrypoint:
                    summary.interactive = not record.entrypoint.startswith("sdk-")
                state.add(events, undone.covers_record())
            if record.forked_from and record.forked_from.session_id:
                state.note_inherited(record.forked_from.session_id)
    state.offset, state.in_long_line = reached.offset, reached.in_long_line
    titles.note_summary(transcript, state, start)


def _events_in(record: Line, state: ReadState) -> Sequence[Event]:
    if (
        record.is_sidechain
        or record.is_meta
        or record.is_compact_summary
        or record.is_visible_in_transcript_only
        or record.is_api_error_message
    ):
        return []
    if record.type == "assistant":
        return _replied(record, state.notes)
    if record.type == "user":
        content = record.message.content if record.message else None
        events: list[Event] = []
        for block in content if isinstance(content, list) else ():
            if block.type == "tool_result" and (block.is_error or state.log.is_waiting):
                events += _result_events(block, read_time(record.timestamp))
        if isinstance(outcome := record.tool_use_result, Outcome):
            events += answers_in(outcome.answers, read_time(record.timestamp))
        return [*events, *_typed(record.origin, content, record.timestamp, state.notes)]
    # What the user types while a turn is under way.
    queued = record.attachment if record.type == "attachment" else None
    is_queued = queued and queued.type == "queued_command" and not queued.is_meta
    if queued and is_queued and queued.command_mode in (None, "prompt"):
        return _typed(queued.origin, queued.prompt, record.timestamp, state.notes)
    return []


def _replied(record: Line, notes: Record) -> list[Event]:
    command, message = notes.pop("command", None), record.message
    if message and message.model == "<synthetic>":
        return []
    events: list[Event] = [Entry("user", *command)] if command else []
    content, time = message.content if message else None, read_time(record.timestamp)
    if texts := _texts(content):
        events += said("assistant", texts, time)
    for block in content if isinstance(content, list) else ():
        if block.type == "tool_use" and block.input:
            events.append(tool_call(_TOOLS, block.name, asdict(block.input), time, block.id))
    return events


def _texts(content: Content) -> list[str]:
    if isinstance(content, list):
        return [block.text for block in content if block.type == "text" and block.text is not None]
    return [] if content is None else [content]


def _result_events(block: Block, time: str | None) -> list[Event]:
    text = "\n".join(block_texts(parse_json(bytes(block.content))))
    result = Result(block.tool_use_id, text, bool(block.is_error), time)
    if not block.is_error or (text.startswith(_REFUSED) and not _USER_SAID.match(text)):
        return [result]
    if refusal := _USER_SAID.match(text):
        return [result, *said("user", text[refusal.end() :].partition(_AFTER_WORDS)[0], time)]
    return [result, *error_step(_inside(text, "tool_use_error") or text, time)]


def _typed(
    origin: Origin | None, content: Content, stamp: str | None, notes: Record
) -> list[Entry]:
    """A command counts once it is known to go to the model, which a settings command never does."""
    texts = _texts(content)
    if not texts:
        return []
    time, waiting = read_time(stamp), notes.pop("command", None)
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
        notes["command"] = [entries[0].text, time] if entries else None
    elif waiting and " " in waiting[0] and text.startswith("<local-command-stdout>"):
        # One such as `/plan WORDS` prints a line, and then asks the model.
        notes["command"] = waiting
    return command_step(_inside(text, "bash-input"), time)


def _inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()
