"""Replays Gemini CLI's records, any of which may replace, remove or reorder earlier messages."""

import re
from collections import Counter
from typing import NamedTuple

from title_lsp.agents.fields import object_in, part_texts, text_in, visible_message
from title_lsp.agents.transcript import Record
from title_lsp.session import Message
from title_lsp.times import read_time

# Not a path: Gemini CLI would hide that too, but it is what the user typed.
_COMMAND = re.compile(r"\?|/[\w:.-]*(\s|$)")
# A compression writes its summary as a user's message, then this, then copies of the last turns.
_AFTER_SUMMARY = Message("assistant", "Got it. Thanks for the additional context!")
COMPRESSION = "compression"


class Entry(NamedTuple):
    kind: str | None
    message: Message | None
    time: str | None
    as_typed: bool
    """The text is what the screen showed, which no patch changes."""
    end: int
    """Where the record ends that first gave it visible text."""


def entry_in(record: Record, end: int) -> Entry:
    kind, shown = text_in(record, "type"), record.get("displayContent")
    message = _visible(kind, shown or record.get("content"))
    if message == _AFTER_SUMMARY:
        kind, message = COMPRESSION, None
    return Entry(kind, message, read_time(record.get("timestamp")), bool(shown), end)


def _visible(kind: str | None, content: object) -> Message | None:
    parts = content if isinstance(content, list) else [content]
    texts = part_texts([{"text": part} if isinstance(part, str) else part for part in parts])
    if kind == "gemini":
        return visible_message("assistant", texts)
    if kind != "user" or any(isinstance(p, dict) and "functionResponse" in p for p in parts):
        return None
    message = visible_message("user", texts)
    return None if message and _COMMAND.match(message.text) else message


def is_message(record: Record) -> bool:
    return isinstance(record.get("id"), str) and "$patch" not in record


def metadata_in(record: Record) -> Record:
    """What a header or a `$set` says of the whole session."""
    if is_message(record):
        return {}
    return object_in(record, "$set") or (record if "sessionId" in record else {})


def edits_dialog(record: Record) -> bool:
    return "$rewindTo" in record or "$patch" in record or "messages" in metadata_in(record)


class Dialog:
    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self._summaries: set[str] = set()

    def messages(self) -> list[Message]:
        return [entry.message for entry in self.entries.values() if entry.message]

    def apply(self, record: Record, end: int) -> None:
        if (target := record.get("$rewindTo")) is not None:
            self._rewind(target)
        elif patch := object_in(record, "$patch"):
            self._patch(patch, end)
        elif is_message(record):
            self._put(record["id"], entry_in(record, end))
        elif isinstance(listed := metadata_in(record).get("messages"), list):
            messages = [item for item in listed if isinstance(item, dict) and is_message(item)]
            for message in messages:
                self._put(message["id"], entry_in(message, end))
            if "$set" in record:
                self.entries = {message["id"]: self.entries[message["id"]] for message in messages}

    def _put(self, message_id: str, entry: Entry) -> None:
        earlier = self.entries.get(message_id)
        if message_id in self._summaries:
            entry = entry._replace(message=None)
        elif earlier and earlier.message:
            entry = entry._replace(end=earlier.end, time=earlier.time)
        if entry.kind == COMPRESSION and self.entries and not earlier:
            self._hide_summary(next(reversed(self.entries)))
        self.entries[message_id] = entry

    def _hide_summary(self, message_id: str) -> None:
        if (entry := self.entries[message_id]).kind == "user":
            self._summaries.add(message_id)
            self.entries[message_id] = entry._replace(message=None)

    def _rewind(self, target: object) -> None:
        # As in Gemini CLI, a target that is not there removes everything.
        if isinstance(target, str):
            while self.entries and self.entries.popitem()[0] != target:
                pass

    def _patch(self, patch: Record, end: int) -> None:
        updates = patch.get("updates")
        for update in [patch, *(updates if isinstance(updates, list) else [])]:
            if isinstance(update, dict) and "content" in update:
                entry = self.entries.get(message_id := text_in(update, "id") or "")
                if entry and not entry.as_typed:
                    message = _visible(entry.kind, update["content"])
                    self._put(message_id, entry._replace(message=message, end=end))
        if removed := set(self._known(patch.get("removeIds"))):
            for message_id in removed - self._summarised():
                del self.entries[message_id]
        for message_id in self._known(patch.get("orderIds")):
            self.entries[message_id] = self.entries.pop(message_id)

    def _summarised(self) -> set[str]:
        """What the last compression replaced and did not copy. It was said, so it stays."""
        copies: Counter[Message | None] = Counter()
        backward = reversed(self.entries.items())
        for _, entry in backward:
            if entry.kind == COMPRESSION:
                break
            copies[entry.message] += 1
        summarised = set()
        for message_id, entry in backward:
            if copies[entry.message]:
                copies[entry.message] -= 1
            elif entry.message:
                summarised.add(message_id)
        return summarised

    def _known(self, ids: object) -> list[str]:
        listed = ids if isinstance(ids, list) else []
        return [item for item in listed if isinstance(item, str) and item in self.entries]
