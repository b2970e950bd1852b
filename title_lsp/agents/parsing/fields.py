"""Reads the values that transcripts have in common. Any of them may be of the wrong type."""

import json
import os
import re

from title_lsp.agents.agent import Facts
from title_lsp.agents.parsing.injected import typed_text
from title_lsp.agents.parsing.transcript import Record
from title_lsp.session import Entry, Message, Role, Title
from title_lsp.text import safe_line
from title_lsp.times import read_time
from title_lsp.workspace import plain_path

_LONGEST_TITLE = 1000
_MOST_TITLES = 500


PLAIN_MEMBERS = rb'(?:"\w++":\ ?(?:"[^"\\]*+"|[\w.]++),\ ?)*?'
"""A pattern for an object's leading members that hold no object, list or escape.

What follows a match is a key of that same object, so no text in a message can pose as it.
"""


def text_in(record: Record, key: str) -> str | None:
    value = record.get(key)
    return value if isinstance(value, str) and value else None


def object_in(record: Record, key: str) -> Record:
    value = record.get(key)
    return value if isinstance(value, dict) else {}


def read_title(text: object, source: object) -> Title | None:
    """An empty title is none, and a source that is not known is missing."""
    if not isinstance(text, str) or not (line := safe_line(text)[:_LONGEST_TITLE]):
        return None
    return Title(line, "auto" if source == "auto" else "manual" if source == "manual" else None)


def part_texts(parts: object, *, signed: bool = True) -> list[str]:
    """The visible texts among parts in the Gemini API's form, which Qwen Code uses too.

    A part with a `thoughtSignature` is `signed`. Models sign plain replies as well as thoughts.
    """
    if not isinstance(parts, list):
        return []
    return [
        part["text"]
        for part in parts
        if isinstance(part, dict)
        and isinstance(part.get("text"), str)
        and not part.get("thought")
        and (signed or not part.get("thoughtSignature"))
    ]


def block_texts(content: object) -> list[str]:
    """The texts in content that is a string, or a list of blocks that each name their type."""
    if not isinstance(content, list):
        return [content] if isinstance(content, str) else []
    return [
        block["text"]
        for block in content
        if isinstance(block, dict)
        and block.get("type") in ("text", "Text", "input_text", "output_text")
        and isinstance(block.get("text"), str)
    ]


def said(role: Role, texts: list[str], time: str | None) -> list[Entry]:
    """The entry for a message, unless nothing of it is visible."""
    text = typed_text(texts) if role == "user" and texts else "".join(texts).strip()
    return [Entry(role, text, time)] if text else []


def visible_message(role: Role, texts: list[str]) -> Message | None:
    entries = said(role, texts, None)
    return Message(role, entries[0].text) if entries else None


def answers_in(answers: object, time: str | None) -> list[Entry]:
    """What the user answered to an agent's questions: texts, in lists and objects."""
    return said("user", _answer_texts(answers, depth=3), time)


def _answer_texts(value: object, depth: int) -> list[str]:
    if isinstance(value, dict):
        value = [value["answer"]] if "answer" in value else list(value.values())
    if isinstance(value, list) and depth:
        return [text for item in value for text in _answer_texts(item, depth - 1)]
    return [value] if isinstance(value, str) else []


def decoded(text: object) -> object:
    """The value of JSON that is stored as a string, else None."""
    try:
        return json.loads(text) if isinstance(text, str) else None
    except (ValueError, RecursionError):
        return None


def note_message(facts: Facts, message: Message, timestamp: object) -> None:
    note_entries(facts, [Entry(*message, read_time(timestamp))])


def note_entries(facts: Facts, entries: list[Entry]) -> None:
    """Call this for undone entries too, so that a session's time never goes back."""
    for role, _, time, _ in entries:
        if role == "assistant":
            facts.reply_end = facts.offset
        if time and (role == "user" or role == "assistant") and time > (facts.updated_at or ""):
            facts.created_at, facts.updated_at = facts.created_at or time, time


def folder_slug(folder: str) -> str:
    """How Qwen Code and Claude Code name a project: a dash for each other UTF-16 unit."""
    return re.sub("[^a-zA-Z0-9]", lambda c: "--" if ord(c[0]) > 0xFFFF else "-", folder)


def folder_key(folder: str) -> str:
    """The same for every spelling of a folder, such as `c:\\` and `\\\\?\\C:\\` on Windows."""
    return os.path.normcase(plain_path(os.path.realpath(folder)))


def note_folder(facts: Facts, folder: str | None, project: str) -> None:
    """A session stays where it began, unless its file was moved to a later folder's project."""
    if folder and folder != facts.cwd:
        slugs = [folder_slug(each).lower() for each in (folder, facts.cwd or "")]
        if facts.cwd is None or slugs[0] == project.lower() != slugs[1]:
            facts.cwd = folder


def note_title(facts: Facts, title: Title | None) -> None:
    """Call this for each record that sets or clears the title that the agent shows."""
    facts.title, shown = title, title or Title("", None)
    titles = facts.titles = facts.titles or []
    if titles[-1:] != [shown] and len(titles) < _MOST_TITLES:
        titles.append(shown)
