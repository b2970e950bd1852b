"""Reads the dialog and the steps from the event log of Kimi Code's main agent."""

import re
from collections.abc import Iterator

from title_lsp.agents.parsing.entries import answers_in, block_texts, said
from title_lsp.agents.parsing.state import ReadState
from title_lsp.agents.parsing.steps import Event, Result, Tools, command_step, error_step, tool_call
from title_lsp.agents.parsing.transcript import Transcript, parse_records
from title_lsp.agents.parsing.undone import Span, Undone
from title_lsp.json_values import Record, as_list, as_object, object_in, objects, text_in
from title_lsp.times import read_milliseconds

_USED = re.compile(rb'"(?:context\.append_\w+|interaction\.resolved|forked)"')
_TURN = re.compile(rb'"context\.(?:append_message|undo)"')
# The second name of each tool is in sessions that were imported from kimi-cli.
_TOOLS: Tools = {
    **dict.fromkeys(("Bash", "Shell"), ("run", ["command"])),
    **dict.fromkeys(("Write", "WriteFile", "Edit", "StrReplaceFile"), ("edit", ["path"])),
    **dict.fromkeys(("Read", "ReadFile"), ("read", ["path"])),
}
_INJECTED = re.compile(r"\A<system>.*?</system>|\A<(image|video|audio) path=[^>]*>(?:</\1>)?", re.S)
_SHELL = re.compile(r"<bash-input>(.*)</bash-input>", re.DOTALL)


def read_entries(transcript: Transcript, state: ReadState, stop: int) -> None:
    undos = _Undos(transcript, state)
    for record in transcript.records(state, undos.limit(stop), _USED.search):
        kind, time = record.get("type"), read_milliseconds(record.get("time"))
        events: list[Event] = []
        if kind == "context.append_message":
            events += _message_events(object_in(record, "message"), time)
        elif kind == "context.append_loop_event":
            events += _loop_events(object_in(record, "event"), time)
        elif kind == "interaction.resolved":
            response = object_in(record, "response")
            events += answers_in(response.get("answers") or response.get("feedback"), time)
        elif kind == "forked":
            state.notes["inherited"] = state.count
        state.add(events, undos.covers_record())


class _Undos(Undone):
    def only_adds(self) -> bool:
        return not any(b'"context.undo"' in block for block in self.blocks())

    def find(self) -> Iterator[Span]:
        turns: list[int] = []
        for line in filter(_TURN.search, self.lines()):
            for record in parse_records(line):
                end, count = self.progress.offset, record.get("count")
                message = object_in(record, "message")
                if _is_typed(message) and not object_in(message, "origin").get("inTurn"):
                    turns.append(end - len(line))
                elif record.get("type") == "context.undo" and type(count) is int and count > 0:
                    yield from ((start, end) for start in turns[-count:])
                    del turns[-count:]


def _is_typed(message: Record) -> bool:
    origin = object_in(message, "origin")
    by_user = origin.get("kind", "user") == "user" or origin.get("trigger") == "user-slash"
    return message.get("role") == "user" and by_user


def _typed_parts(origin: Record, texts: list[str]) -> list[str]:
    """A command is stored as its template, and the text of each skill comes before a prompt."""
    if skill := text_in(origin, "skillName"):
        return [f"/skill:{skill} {text_in(origin, 'skillArgs') or ''}"]
    if command := text_in(origin, "commandName"):
        return [f"/{origin.get('pluginId')}:{command} {text_in(origin, 'commandArgs') or ''}"]
    skills = len(as_list(origin.get("skillActivations")))
    return [_INJECTED.sub("", text) for text in texts[skills:]]


def _message_events(message: Record, time: str | None) -> Iterator[Event]:
    origin, texts = object_in(message, "origin"), block_texts(message.get("content"))
    if _is_typed(message):
        yield from said("user", _typed_parts(origin, texts), time)
    elif origin.get("kind") == "shell_command" and (command := _SHELL.match("".join(texts))):
        yield from command_step(command[1], time)
    elif message.get("role") == "assistant":
        yield from said("assistant", texts, time)
        for call in objects(message.get("toolCalls")):
            called = object_in(call, "function") or call
            arguments = as_object(called.get("arguments"))
            yield tool_call(_TOOLS, called.get("name"), arguments, time, call.get("id"))
    elif message.get("role") == "tool":
        yield from _result_events(message.get("toolCallId"), texts, message, time)


def _loop_events(event: Record, time: str | None) -> Iterator[Event]:
    kind, call_id = event.get("type"), event.get("toolCallId")
    if kind == "content.part":
        yield from said("assistant", block_texts([event.get("part")]), time)
    elif kind == "tool.call":
        yield tool_call(_TOOLS, event.get("name"), event.get("args"), time, call_id)
    elif kind == "tool.result":
        result = object_in(event, "result")
        yield from _result_events(call_id, block_texts(result.get("output")), result, time)


def _result_events(
    call_id: object, texts: list[str], result: Record, time: str | None
) -> list[Event]:
    output, failed = "\n".join(texts), bool(result.get("isError"))
    return [Result(call_id, output, failed, time), *(error_step(output, time) if failed else [])]
