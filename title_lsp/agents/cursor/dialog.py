"""Reads messages in the form sent to the model, which Cursor's CLI and transcripts store."""

import re
from collections.abc import Iterable, Iterator

from title_lsp.agents.cursor import prompts
from title_lsp.agents.parsing.entries import block_texts, said
from title_lsp.agents.parsing.steps import EntryLog, Event, Result, Tools, error_step, tool_call
from title_lsp.json_values import Record, as_list, as_object, object_in, objects, text_in
from title_lsp.session import Entry

_PATH = (
    *("path", "file_path", "filePath", "targetFile", "target_file", "target_notebook"),
    "relativeWorkspacePath",
)
_EDITS = (
    *("Write", "Edit", "MultiEdit", "StrReplace", "MultiStrReplace", "EditNotebook", "Delete"),
    *("write", "edit_file", "edit_file_v2", "search_replace", "edit_notebook", "delete_file"),
    "reapply",
)
TOOLS: Tools = {
    **dict.fromkeys(("Read", "ReadFile", "read_file", "read_file_v2"), ("read", _PATH)),
    **dict.fromkeys(_EDITS, ("edit", _PATH)),
    **dict.fromkeys(("ApplyPatch", "apply_patch"), ("patch", ("patch", "input"))),
    "*": ("run", ("command",)),
}
QUESTION_TOOLS = ("AskQuestion", "ask_question")
_EXIT_CODE = re.compile(r"Exit code: (?!0\b)")
_ANSWER = re.compile(
    r"^Question (\S+): (?:No answer provided|Selected option\(s\) ([^\n]*?)(?:, freeform: |$))?"
    r"(.*?)(?=\nQuestion \S+: |\Z)",
    re.MULTILINE | re.DOTALL,
)


def message_entries(messages: Iterable[Record]) -> list[Entry]:
    """Only some prompts have a time, to the minute. What follows a prompt gets the same time."""
    log, time, queries = EntryLog(), None, []
    questions: dict[str | None, Record] = {}
    for message in messages:
        role, content = message.get("role"), message.get("content")
        options = object_in(object_in(message, "providerOptions"), "cursor")
        texts = [] if options.get("isSummary") else block_texts(content)
        if role == "user":
            time = next(filter(None, map(prompts.time_sent, texts)), time)
            # Where one block has the query, the others are instructions that Cursor added.
            own = [*map(prompts.query_in, [t for t in texts if "<user_query>" in t] or texts)]
            log.add(said("user", [*map(prompts.typed_words, own)], time))
            queries += own
        elif role == "assistant":
            log.add(said("assistant", "\n\n".join(texts).replace("[REDACTED]", ""), time))
        failed = bool(object_in(options, "highLevelToolCallResult").get("isError"))
        for block in objects(content):
            log.add(_tool_events(block, failed, questions, time))
    return with_opening(log.entries, queries)


def _tool_events(
    block: Record, failed: bool, questions: dict[str | None, Record], time: str | None
) -> Iterator[Event]:
    tool, call_id = block.get("name") or block.get("toolName"), text_in(block, "toolCallId")
    if block.get("type") in ("tool_use", "tool-call"):
        given = block.get("input") or block.get("args")
        yield tool_call(TOOLS, tool, as_object(given) or given, time, call_id)
        if tool in QUESTION_TOOLS:
            questions[call_id] = as_object(given)
    elif block.get("type") == "tool-result":
        output = text_in(block, "result") or ""
        failed = failed or bool(block.get("isError") or _EXIT_CODE.match(output))
        yield Result(call_id, output, failed, time)
        yield from error_step(output, time) if failed else ()
        if call_id in questions and output.startswith("User questions responses:"):
            answers = [
                {"questionId": key, "selectedOptionIds": ids.split(", "), "freeformText": typed}
                for key, ids, typed in _ANSWER.findall(output)
            ]
            yield from answer_entries(questions[call_id], answers, time)


def answer_entries(asked: Record, answers: list[Record], time: str | None) -> Iterator[Entry]:
    """Each question that was answered, and then the options chosen and the words typed."""
    for question in objects(asked.get("questions")):
        for answer in (each for each in answers if each.get("questionId") == question.get("id")):
            chosen = as_list(answer.get("selectedOptionIds") or answer.get("selectedOptionId"))
            labels = [
                o.get("label") for o in objects(question.get("options")) if o.get("id") in chosen
            ]
            if reply := said("user", [*labels, answer.get("freeformText")], time):
                yield from said("assistant", question.get("prompt"), time) + reply


def with_opening(entries: list[Entry], queries: list[str]) -> list[Entry]:
    """A chat in which the user only pressed buttons gets the first as its prompt, to be listed."""
    if not entries or any(entry.role == "user" for entry in entries):
        return entries
    action = next(filter(None, map(prompts.button_action, queries)), None)
    return said("user", action, entries[0].time) + entries


def is_delegated(entries: list[Entry]) -> bool:
    """A forked subagent repeats its parent's turns, and then gets its task."""
    last = next((entry.text for entry in reversed(entries) if entry.role == "user"), "")
    return last.startswith(prompts.DELEGATION)
