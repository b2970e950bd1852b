"""Replays Gemini CLI's records, any of which may replace, remove or reorder earlier messages."""

import re
from collections import Counter
from typing import NamedTuple

from title_lsp.agents.parsing.entries import said
from title_lsp.agents.parsing.gemini_parts import TOOLS, part_texts, parts_of_kind, result_events
from title_lsp.agents.parsing.steps import EntryLog, Result, tool_call
from title_lsp.json_values import Record, as_list, object_in, objects, text_in
from title_lsp.session import Entry, Message, Role
from title_lsp.times import read_time

_BARE_COMMAND = re.compile(r"\?|/[\w:.-]*")
# What the user types while a turn runs, inside an instruction to the model.
_HINT = re.compile(r"User (?:hints|steering update):\n<user_input>\n(.*)\n</user_input>", re.DOTALL)
_RETRY = "System: Please continue."
# A compression writes its summary as a user's message, then this, then copies of the last turns.
_AFTER_SUMMARY = Message("assistant", "Got it. Thanks for the additional context!")
_UNDER_WAY = ("validating", "scheduled", "awaiting_approval", "executing")
COMPRESSION = "compression"


class Item(NamedTuple):
    """The record that has one id."""

    kind: str | None
    message: Message | None
    steps: list[Entry]
    time: str | None
    as_typed: bool
    """The text is what the screen showed, which no patch changes."""

    @property
    def entries(self) -> list[Entry]:
        return [Entry(*self.message, self.time), *self.steps] if self.message else self.steps


def item_in(record: Record) -> Item:
    kind, time = text_in(record, "type"), read_time(record.get("timestamp"))
    content, shown = record.get("content"), record.get("displayContent")
    message = _visible(kind, content)
    if shown and kind == "user":
        # A retry shows the prompt again, and a bare command counts if it expanded to one.
        typed = _texts(shown)
        if _texts(content) == [_RETRY]:
            message = None
        elif typed != _texts(content):
            message = _message("user", typed)
    if message == _AFTER_SUMMARY:
        kind, message = COMPRESSION, None
    return Item(kind, message, _steps(record.get("toolCalls"), time), time, bool(shown))


def _texts(content: object) -> list[str]:
    return part_texts([{"text": p} if isinstance(p, str) else p for p in as_list(content)])


def _message(role: Role, texts: list[str]) -> Message | None:
    return next((entry.message for entry in said(role, texts, None)), None)


def _visible(kind: str | None, content: object) -> Message | None:
    texts = _texts(content)
    if kind in ("gemini", "qwen"):
        return _message("assistant", texts)
    if kind != "user":
        return None
    hints = [hint[1] for hint in map(_HINT.match, texts) if hint]
    # Any other text next to a tool's result also came from the tool.
    typed = hints if hints or parts_of_kind(content, "functionResponse") else texts
    return None if _BARE_COMMAND.fullmatch("".join(typed).strip()) else _message("user", typed)


def _steps(calls: object, time: str | None) -> list[Entry]:
    """A call is written again when it ends, and only then counts."""
    log = EntryLog()
    for call in objects(calls):
        if (status := call.get("status")) not in _UNDER_WAY:
            ended = read_time(call.get("timestamp")) or time
            events = result_events(call.get("result"), status, ended)
            results = [event for event in events if isinstance(event, Result)]
            output = "".join(result.output for result in results)
            failed = status in ("error", "cancelled") or any(result.failed for result in results)
            started = tool_call(TOOLS, call.get("name"), call.get("args"), ended)
            log.add([*started.finish(output, failed, ended), *events])
    return log.entries


def is_message(record: Record) -> bool:
    return isinstance(record.get("id"), str) and "$patch" not in record


def metadata_in(record: Record) -> Record:
    """The session's fields in a header or a `$set`."""
    if is_message(record):
        return {}
    return object_in(record, "$set") or (record if "sessionId" in record else {})


def edits_dialog(record: Record) -> bool:
    return "$rewindTo" in record or "$patch" in record or "messages" in metadata_in(record)


class Dialog:
    def __init__(self) -> None:
        self.items: dict[str, Item] = {}
        self.latest = ""
        """The time of the newest message, even if it was undone."""
        self._summaries: set[str] = set()

    def entries(self) -> list[Entry]:
        return [entry for item in self.items.values() for entry in item.entries]

    def apply(self, record: Record) -> None:
        if (target := record.get("$rewindTo")) is not None:
            self._rewind(target)
        elif patch := object_in(record, "$patch"):
            self._patch(patch)
        elif is_message(record):
            self._put(record["id"], item_in(record))
        elif isinstance(listed := metadata_in(record).get("messages"), list):
            messages = [item for item in objects(listed) if is_message(item)]
            for message in messages:
                self._put(message["id"], item_in(message))
            ids = [message["id"] for message in messages]
            # Loading a session from an editor can empty its list, which is not an undo.
            if "$set" in record and any(self.items[key].entries for key in ids):
                self._remove(self.items.keys() - set(ids))
                self._move_last(ids)

    def _put(self, message_id: str, item: Item) -> None:
        earlier = self.items.get(message_id)
        if message_id in self._summaries:
            item = item._replace(message=None)
        elif earlier and earlier.message:
            item = item._replace(time=earlier.time)
        if earlier and not item.steps:
            item = item._replace(steps=earlier.steps)
        if item.kind == COMPRESSION and self.items and not earlier:
            self._hide_summary(next(reversed(self.items)))
        self.items[message_id] = item
        if item.message:
            self.latest = max(self.latest, item.time or "")

    def _hide_summary(self, message_id: str) -> None:
        if (item := self.items[message_id]).kind == "user":
            self._summaries.add(message_id)
            self.items[message_id] = item._replace(message=None)

    def _rewind(self, target: object) -> None:
        # As in Gemini CLI, a target that is not there removes everything.
        if isinstance(target, str):
            while self.items and self.items.popitem()[0] != target:
                pass

    def _patch(self, patch: Record) -> None:
        updates = patch.get("updates")
        for update in [patch, *(updates if isinstance(updates, list) else [])]:
            if isinstance(update, dict) and "content" in update:
                item = self.items.get(message_id := text_in(update, "id") or "")
                if item and not item.as_typed:
                    message = _visible(item.kind, update["content"])
                    self._put(message_id, item._replace(message=message))
        self._remove(set(self._known(patch.get("removeIds"))))
        self._move_last(self._known(patch.get("orderIds")))

    def _remove(self, ids: set[str]) -> None:
        summarised = self._summarised() if ids else {}
        for message_id in ids:
            if message_id in summarised:
                self.items[message_id] = summarised[message_id]
            else:
                del self.items[message_id]

    def _move_last(self, ids: list[str]) -> None:
        for message_id in ids:
            self.items[message_id] = self.items.pop(message_id)

    def _summarised(self) -> dict[str, Item]:
        """What the last compression replaced and did not copy. It stays in the dialog."""
        copies: Counter[Message | None] = Counter()
        backward = reversed(self.items.items())
        for _, item in backward:
            if item.kind == COMPRESSION:
                break
            copies[item.message] += 1
        summarised = {}
        for message_id, item in backward:
            if copies[item.message]:
                copies[item.message] -= 1
                item = item._replace(message=None)
            if item.entries:
                summarised[message_id] = item
        return summarised

    def _known(self, ids: object) -> list[str]:
        listed = ids if isinstance(ids, list) else []
        return [key for key in listed if isinstance(key, str) and key in self.items]
