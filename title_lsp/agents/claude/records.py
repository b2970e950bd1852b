"""Reads dialog and steps from Claude Code's records."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from zlib import crc32

from msgspec.structs import asdict

from title_lsp.agents.claude import titles
from title_lsp.agents.claude.lines import LINE, Block, Content, Line, Origin, Outcome
from title_lsp.agents.claude.retention import DESKTOP, DESKTOP_ENTRYPOINTS
from title_lsp.agents.parsing.branches import Branches
from title_lsp.agents.parsing.entries import answers_in, block_texts, said
from title_lsp.agents.parsing.state import ReadState
from title_lsp.agents.parsing.steps import (
    Call,
    EntryLog,
    Event,
    Result,
    Tools,
    command_step,
    error_step,
    tool_call,
)
from title_lsp.agents.parsing.transcript import Progress, Transcript
from title_lsp.agents.source import COPY, NO_PROMPT, SUBAGENT, UNKNOWN_FORMAT
from title_lsp.json_values import Record, as_object, parse_json
from title_lsp.session import SESSION_ID, Entry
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
_ANSWER = re.compile(r"^  Answer: (.*)", re.MULTILINE)
_NOT_A_PROMPT = re.compile(r'/[\w:.-]+(?: |$)|\{"task_id":')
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
                if record.entrypoint:
                    _note_entrypoint(record.entrypoint, state)
                state.add(events, undone.covers_record())
            if (origin := _written_by(record)) and origin != name:
                state.note_inherited(origin)
    state.offset, state.in_long_line = reached.offset, reached.in_long_line
    titles.note_summary(transcript, state, start)


def _note_entrypoint(entrypoint: str, state: ReadState) -> None:
    summary, first = state.summary, state.notes.setdefault("entrypoint", entrypoint)
    summary.interactive = summary.interactive or not entrypoint.startswith("sdk-")
    is_desktop = first in DESKTOP_ENTRYPOINTS or entrypoint in DESKTOP_ENTRYPOINTS
    summary.retention = DESKTOP if is_desktop else ""


def _written_by(record: Line) -> str | None:
    """The session that a record came from. `/branch` marks all copies, a fork only the replies."""
    if record.forked_from:
        return record.forked_from.session_id
    return (record.request_session_id or record.session_id) if record.type == "assistant" else None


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
        return _assistant_events(record, state.pending)
    if record.type == "user":
        return _user_events(record, state)
    if record.type == "queue-operation":
        return _queue_entries(record, state)
    queued = record.attachment if record.type == "attachment" else None
    is_queued = queued and queued.type == "queued_command" and not queued.is_meta
    if queued and is_queued and queued.command_mode in (None, "prompt"):
        typed = _typed(queued.origin, queued.prompt, record.timestamp, state.pending)
        return _unless_repeated(typed, record.type, state.notes)
    return []


def _user_events(record: Line, state: ReadState) -> list[Event]:
    content, time = _content(record), read_time(record.timestamp)
    events = _results(content, time, state.log)
    agent = None
    if isinstance(outcome := record.tool_use_result, Outcome):
        if outcome.answers:
            annotations = as_object(outcome.annotations).values()
            added = [as_object(each).get("notes") for each in annotations]
            events += answers_in([outcome.answers, added], time)
        agent = outcome.agent_id if outcome.status == "completed" else None
    elif isinstance(content, str) and content.startswith("<task-notification>"):
        agent = _inside(content, "task-id")
    if agent and SESSION_ID.fullmatch(agent):
        folder = state.summary.path.removesuffix(".jsonl")
        events += _subagent_work(Path(folder, "subagents", f"agent-{agent}.jsonl"), time)
    if typed := _typed(record.origin, content, record.timestamp, state.pending):
        state.pending["queue"] = []
    return [*events, *typed]


def _subagent_work(path: Path, time: str | None) -> list[Entry]:
    """The changed files and the commits of a subagent, which count as its session's."""
    log = EntryLog()
    with suppress(OSError), Transcript(path) as transcript:
        for record, _ in LINE.read(transcript, Progress(), transcript.size):
            content = _content(record)
            log.add([*_calls(content, time), *_results(content, time, log)])
    return [
        entry for entry in dict.fromkeys(log.entries) if entry.changed or entry.role == "commit"
    ]


def _queue_entries(record: Line, state: ReadState) -> list[Entry]:
    """What the user types during a turn is queued. `remove` gives it to that turn."""
    queue, texts = state.pending.setdefault("queue", []), _texts(record.content)
    if record.operation == "enqueue":
        queue.append(texts)
    elif record.operation == "popAll":
        queue.clear()
    elif queue:
        first = queue.pop(queue.index(texts) if texts in queue else 0)
        # Commands and notices of finished tasks pass through the queue too.
        if record.operation == "remove" and not _NOT_A_PROMPT.match("".join(first)):
            entries = said("user", first, read_time(record.timestamp))
            return _unless_repeated(entries, record.type, state.notes)
    return []


def _unless_repeated(entries: list[Entry], kind: str | None, notes: Record) -> list[Entry]:
    """Newer versions record a queued prompt both in the queue and as an attachment."""
    if not entries:
        return []
    seen, key = notes.setdefault("queued", {}), str(crc32(ascii(entries[0].text).encode()))
    if seen.pop(key, kind) != kind:
        return []
    seen[key] = kind
    return entries


def _assistant_events(record: Line, pending: Record) -> list[Event]:
    command, message = pending.pop("command", None), record.message
    if message and message.model == "<synthetic>":
        return []
    events: list[Event] = [Entry("user", *command)] if command else []
    content, time = _content(record), read_time(record.timestamp)
    if texts := _texts(content):
        events += said("assistant", texts, time)
    return [*events, *_calls(content, time)]


def _calls(content: Content, time: str | None) -> list[Call]:
    return [
        tool_call(_TOOLS, block.name, asdict(block.input), time, block.id)
        for block in (content if isinstance(content, list) else ())
        if block.type == "tool_use" and block.input
    ]


def _results(content: Content, time: str | None, log: EntryLog) -> list[Event]:
    return [
        event
        for block in (content if isinstance(content, list) else ())
        if block.type == "tool_result" and (block.is_error or log.is_waiting)
        for event in _result_events(block, time)
    ]


def _content(record: Line) -> Content:
    return record.message.content if record.message else None


def _texts(content: Content) -> list[str]:
    if isinstance(content, list):
        return [block.text for block in content if block.type == "text" and block.text is not None]
    return [] if content is None else [content]


def _result_events(block: Block, time: str | None) -> list[Event]:
    text = "\n".join(block_texts(parse_json(bytes(block.content))))
    result = Result(block.tool_use_id, text, bool(block.is_error), time)
    if not block.is_error:
        return [result]
    if refusal := _USER_SAID.match(text):
        words = text[refusal.end() :].partition(_AFTER_WORDS)[0]
        return [result, *(said("user", words, time) or said("user", _ANSWER.findall(words), time))]
    if text.startswith(_REFUSED):
        return [result]
    return [result, *error_step(_inside(text, "tool_use_error") or text, time)]


def _typed(
    origin: Origin | None, content: Content, stamp: str | None, pending: Record
) -> list[Entry]:
    """A slash command counts only once it has gone to the model, so settings commands do not."""
    texts = _texts(content)
    if not texts:
        return []
    time, waiting = read_time(stamp), pending.pop("command", None)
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
        pending["command"] = [entries[0].text, time] if entries else None
    elif waiting and " " in waiting[0] and text.startswith("<local-command-stdout>"):
        # A command such as `/plan WORDS` prints a line, and then asks the model.
        pending["command"] = waiting
    return command_step(_inside(text, "bash-input"), time)


def _inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()
