"""Reads the values that transcripts have in common. Any of them may be of the wrong type."""

import re

from title_lsp.agents.agent import Facts
from title_lsp.agents.transcript import Record
from title_lsp.session import Message, Role, Title
from title_lsp.text import safe_line
from title_lsp.times import read_time

_LONGEST_TITLE = 1000
_MOST_TITLES = 500


# Blocks that agents and their editor plugins add to what the user typed.
_INJECTED_TAGS = """
    system-reminder qwen:user-prompt-submit-context task-notification persisted-output
    command-name command-message command-args command-contents
    local-command-caveat local-command-stdout local-command-stderr
    bash-input bash-stdout bash-stderr ide_opened_file ide_selection ide_diagnostics
    session-start-hook user-prompt-submit-hook tick goal
    environment_context user_instructions turn_aborted user_shell_command subagent_notification
    session_context hook_context state_snapshot
""".split()  # noqa: SIM905
_INJECTED_START = re.compile(rf"<({'|'.join(_INJECTED_TAGS)})(?: [^<>\n]{{0,200}})?>")

# Passages that they add without a tag. Each starts a line and is told by its exact wording.
_INJECTED_PASSAGE = re.compile(
    r"""\n(?:
        \[Request\ interrupted\ by\ user[^\]\n]{0,80}\]
      | \#\ AGENTS\.md\ instructions(?:\ for\ [^\n]*)?\r?\n .*? (?:</INSTRUCTIONS>|\Z)
      | ---\ Content\ from\ referenced\ files\ --- .*? (?:\n---\ End\ of\ content\ ---|\Z)
      | Here\ is\ (?:a\ summary\ of\ changes\ in\ )?the\ user's\ editor\ context
        [^\n]{0,80} information\ only\.\n```json\n .*? (?:\n```|\Z)
      | I\ ran\ the\ following\ shell\ command:\n```sh\n .*?
        (?:\nThis\ produced\ the\ following\ result:\n```\n .*? (?:\n```|\Z) | \Z)
      | System:\ Please\ continue\.
    )""",
    re.VERBOSE | re.DOTALL,
)
# Codex's editor plugin puts the open files and the selection before this heading.
_REQUEST_HEADING = "\n## My request for Codex"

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


def part_texts(parts: object) -> list[str]:
    """The visible texts among parts in the Gemini API's form, which Qwen Code uses too."""
    if not isinstance(parts, list):
        return []
    return [
        part["text"]
        for part in parts
        if isinstance(part, dict)
        and isinstance(part.get("text"), str)
        and not part.get("thought")
        and not part.get("thoughtSignature")
    ]


def block_texts(content: object) -> list[str]:
    """The texts in content that is a string, or a list of blocks that each name their type."""
    if not isinstance(content, list):
        return [content] if isinstance(content, str) else []
    return [
        block["text"]
        for block in content
        if isinstance(block, dict)
        and block.get("type") in ("text", "Text")
        and isinstance(block.get("text"), str)
    ]


def _without_passages(text: str) -> str:
    text = _INJECTED_PASSAGE.sub("", "\n" + text)
    _, heading, request = text.rpartition(_REQUEST_HEADING)
    return request.removeprefix(":") if heading else text


def _without_tagged(text: str) -> str:
    kept = []
    position = search_from = 0
    unclosed: set[str] = set()
    while start := _INJECTED_START.search(text, search_from):
        closing = f"</{start[1]}>"
        end = -1 if closing in unclosed else text.find(closing, start.end())
        if end >= 0:
            kept.append(text[position : start.start()])
            position = search_from = end + len(closing)
        elif start.start() == 0 or text[start.start() - 1] == "\n":
            # A block that was cut short. In mid-line it is a person talking about the tag.
            return "".join([*kept, text[position : start.start()]])
        else:
            unclosed.add(closing)
            search_from = start.end()
    return "".join([*kept, text[position:]])


def visible_message(role: Role, texts: list[str]) -> Message | None:
    if role == "user":
        # A tagged block stays within its part, but a passage can span several.
        parts = (kept for part in texts if (kept := _without_tagged(part).strip()))
        text = _without_passages("\n".join(parts)).strip()
    else:
        text = "".join(texts).strip()
    return Message(role, text) if text else None


def note_message(facts: Facts, message: Message, timestamp: object) -> None:
    """Call this while `facts.offset` is at the end of the message's record."""
    if moment := read_time(timestamp):
        facts.created_at = facts.created_at or moment
        facts.updated_at = moment
    if message.role == "assistant":
        facts.reply_end = facts.offset


def note_title(facts: Facts, title: Title | None) -> None:
    """Call this for each record that sets or clears the title that the agent shows."""
    facts.title, shown = title, title or Title("", None)
    titles = facts.titles = facts.titles or []
    if titles[-1:] != [shown] and len(titles) < _MOST_TITLES:
        titles.append(shown)
