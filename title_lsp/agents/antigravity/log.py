"""Reads a session's logs. They have a line for most steps, and the short one cuts long texts."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from title_lsp.agents.base.document import read_bytes
from title_lsp.agents.parsing.entries import said
from title_lsp.agents.parsing.steps import EntryLog, Event, Result, Tools, error_step, tool_call
from title_lsp.agents.parsing.transcript import parse_records
from title_lsp.json_values import Record, object_in, objects, parse_json, text_in
from title_lsp.session import Entry
from title_lsp.times import read_time

_EDITS = ("write_to_file", "replace_file_content", "multi_replace_file_content")
TOOLS: Tools = {
    **dict.fromkeys(_EDITS, ("edit", ["TargetFile"])),
    "run_command": ("run", ["CommandLine"]),
    "view_file": ("read", ["AbsolutePath"]),
}
_REQUEST = re.compile(r"<USER_REQUEST>(.*?)(?:</USER_REQUEST>|\Z)", re.DOTALL)
_COMMENT = re.compile(r'^Comment: "(.*?)"$', re.DOTALL | re.MULTILINE)
_TIMES = re.compile(r"\A(?:(?:Created|Completed) At: .*\n)+")
_ENDING = re.compile(r"\s*The command (?:\D{1,30}code:? (-?\d+)|completed successfully)\.?\s*")
_LABEL = re.compile(r"^\t*(?:Output|Stdout|Stderr):\n\t*", re.MULTILINE)
_ANSWER = re.compile(r"^A\d+: ", re.MULTILINE)


def log_entries(paths: Iterable[Path]) -> list[Entry]:
    """Each log may lack what another has. Where both have a step, the later one counts."""
    steps = {index: step for path in paths for index, step in _steps_in(path).items()}
    log = EntryLog()
    for index in sorted(steps):
        log.add(_events_in(index, steps[index]))
    return log.entries


def _steps_in(path: Path) -> dict[int, Record]:
    steps: dict[int, Record] = {}
    for line in read_bytes(path).split(b"\n"):
        for step in parse_records(line):
            if isinstance(index := step.get("step_index"), int):
                # After a rewind, the next prompt has the index of the first undone step.
                if index in steps and step.get("type") == "USER_INPUT":
                    steps = {n: earlier for n, earlier in steps.items() if n < index}
                steps[index] = step
    return steps


def result_events(call_id: object, output: str, failed: bool, time: str | None) -> Iterator[Event]:
    """`output` is in the form that the model is given."""
    if ending := _ENDING.match(output := _TIMES.sub("", output)):
        failed = failed or ending[1] not in (None, "0")
        output = _LABEL.sub("", output[ending.end() :])
    yield Result(call_id, output, failed, time)
    if failed:
        yield from error_step(output, time)
    elif output.startswith("A1: ") and not ending:
        yield from said("user", _ANSWER.split(output), time)


def _events_in(index: int, step: Record) -> Iterator[Event]:
    kind, content = step.get("type"), text_in(step, "content") or ""
    time = read_time(step.get("created_at"))
    if kind == "USER_INPUT" and step.get("source") == "USER_EXPLICIT":
        # Comments on a plan come before the request.
        request = _REQUEST.search(content)
        comments = _COMMENT.findall(content[: request.start()]) if request else []
        yield from said("user", [request[1] if request else content, *comments], time)
    elif kind == "PLANNER_RESPONSE":
        yield from said("assistant", content, time)
        # Each call is carried out by one of the next steps, in order.
        for result_index, call in enumerate(objects(step.get("tool_calls")), index + 1):
            arguments = {key: _unquoted(value) for key, value in object_in(call, "args").items()}
            yield tool_call(TOOLS, call.get("name"), arguments, time, result_index)
    elif step.get("source") == "MODEL":
        yield from result_events(index, content, step.get("status") == "ERROR", time)


def _unquoted(argument: object) -> object:
    """The short log has each argument as JSON text."""
    return text if isinstance(text := parse_json(argument), str) else argument
