"""Reads a session's database. Each row is a protocol buffer, whose schema is not published."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path

from title_lsp.agents.antigravity.log import TOOLS, result_events
from title_lsp.agents.base.foreign_database import read_only
from title_lsp.agents.host.editor_storage import uri_path
from title_lsp.agents.parsing.entries import read_title, said
from title_lsp.agents.parsing.protobuf import Message
from title_lsp.agents.parsing.steps import EntryLog, Event, tool_call
from title_lsp.agents.source import SUBAGENT
from title_lsp.json_values import as_object
from title_lsp.session import Entry, Summary
from title_lsp.times import read_milliseconds

# The paths to the fields of a session's metadata, and of its reference to a parent.
_FOLDER, _BRANCH, _SPAWNED_BY = (1, 1), (1, 4), 5
_LAST_STEP, _REFERENCE_TYPE, _PARENT = 2, 5, 6
_FORK = 2

# The paths to the fields of a step.
_STATUS, _METADATA, _COMMAND, _CHECKPOINT = 4, 5, 28, 30
_PROMPT, _PROMPT_PARTS, _REPLY, _QUESTIONS = (19, 2), (19, 3, 1), (20, 1), (154, 1)
_COMMENTS = ((19, 7, 4), (19, 10, 3, 3), (19, 11, 2, 1))
_OUTPUTS = ((_COMMAND, 21, 1), (140, 2, 1), (31, 2), (31, 1))
_CANCELED, _ERROR = 6, 7
_BY_USER = (0, 4)


def read_database(path: Path, summary: Summary) -> list[Entry]:
    """Fills in `summary` too. Raises Gone or Busy."""
    log = EntryLog()
    with read_only(path) as connection:
        metadata = dict(_rows(connection, "trajectory_metadata_blob", "data"))
        session = next(iter(metadata.values()), Message(b""))
        if session.text(_SPAWNED_BY):
            summary.session_id, summary.skipped = None, SUBAGENT
            return []
        summary.cwd = uri_path(session.text(*_FOLDER))
        summary.git_branch = session.text(*_BRANCH) or None
        last_inherited = -1
        for _, reference in _rows(connection, "parent_references", "data"):
            parent = reference.text(_PARENT)
            # A rewind refers to the session itself.
            if reference.number(_REFERENCE_TYPE) == _FORK and parent not in ("", path.stem):
                summary.fork_of, last_inherited = parent, reference.number(_LAST_STEP)
        for index, step in _rows(connection, "steps", "step_payload"):
            log.add(_events_in(step))
            if index <= last_inherited:
                summary.fork_start = len(log.entries)
            title = step.text(_CHECKPOINT, 10) or step.text(_CHECKPOINT, 4).partition("\n")[0]
            summary.title = summary.title or read_title(title, "auto")
    return log.entries


def _rows(connection: sqlite3.Connection, table: str, column: str) -> Iterator[tuple[int, Message]]:
    """Each with its index. A new database has no tables yet."""
    if connection.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchone():
        index = "rowid" if table != "steps" else "CAST(idx AS INTEGER)"
        query = f"SELECT {index}, CAST({column} AS BLOB) FROM {table} ORDER BY 1"
        for number, data in connection.execute(query):
            yield number or 0, Message(data or b"")


def _events_in(step: Message) -> Iterator[Event]:
    metadata = step.message(_METADATA)
    created, source, call = metadata.message(1), metadata.number(3), metadata.message(4)
    time = read_milliseconds(created.number(1) * 1000 + created.number(2) // 10**6)
    if source in _BY_USER:
        prompt = step.text(*_PROMPT) or "".join(step.texts(*_PROMPT_PARTS))
        yield from said("user", [prompt, *(t for p in _COMMENTS for t in step.texts(*p))], time)
    yield from said("assistant", step.text(*_REPLY), time)
    if name := call.text(2):
        yield tool_call(TOOLS, name, as_object(call.text(3)), time, name)
        output = next(filter(None, (step.text(*path) for path in _OUTPUTS)), "")
        exit_code = step.message(_COMMAND).number(6)
        failed = step.number(_STATUS) in (_CANCELED, _ERROR) or exit_code != 0
        yield from result_events(name, output, failed, time)
    for question in map(Message, step.values(*_QUESTIONS)):
        options = {each.text(1): each.text(2) for each in map(Message, question.values(2))}
        yield from said("user", [*map(options.get, question.texts(4)), question.text(5)], time)
