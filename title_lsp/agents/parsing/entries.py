"""Makes messages and titles from the values in a transcript, which may have any type."""

import re

from title_lsp.agents.parsing.injected import accepted_plan, typed_text
from title_lsp.json_values import as_list, objects
from title_lsp.session import Entry, Role, Title
from title_lsp.text import safe_line

_MAX_TITLE_LENGTH = 1000
# What agents store as their own title when they have none, or when the call for one failed.
_NOT_A_TITLE = re.compile(
    r"Untitled(?: session)?|New (?:[Cc]hat|[Ss]ession|[Cc]onversation)|No prompt|\(session\)"
    r"|API Error: [\dA-Z].*[{.].*|.* · Please run /login|Credit balance is too low"
    r"|Prompt is too long|<[\w-]+>.*"
)
_TEXT_BLOCKS = ("text", "Text", "input_text", "output_text")


def read_title(text: object, source: object) -> Title | None:
    """None for an empty title or a placeholder. An unknown source becomes None."""
    if not isinstance(text, str) or not (line := safe_line(text)[:_MAX_TITLE_LENGTH]):
        return None
    if source == "auto" and _NOT_A_TITLE.fullmatch(line):
        return None
    return Title(line, "auto" if source == "auto" else "manual" if source == "manual" else None)


def title_unless_prompt(text: object, entries: list[Entry]) -> Title | None:
    """A title of unknown source. None for a placeholder, or for the first prompt cut short."""
    title = read_title(text, None)
    if not title or title.text in ("New Agent", "New Chat", "New Composer", "Untitled"):
        return None
    prompt = safe_line(next((entry.text[:2000] for entry in entries if entry.role == "user"), ""))
    is_cut = title.text.endswith(("...", "…")) and prompt.startswith(title.text.rstrip(".… "))
    return None if is_cut else title


def block_texts(content: object) -> list[str]:
    """The texts in content that is a string, or a list of blocks that each name their type."""
    if not isinstance(content, list):
        return [content] if isinstance(content, str) else []
    blocks = (block for block in objects(content) if block.get("type") in _TEXT_BLOCKS)
    return [block["text"] for block in blocks if isinstance(block.get("text"), str)]


def said(role: Role, text: object, time: str | None) -> list[Entry]:
    """The entry for a message, if any of it is visible. `text` is a string or a list of them.

    Whatever the agent added to the user's words is removed.
    """
    parts = [part for part in as_list(text) if isinstance(part, str)]
    visible = typed_text(parts) if role == "user" else "".join(parts).strip()
    if role == "user" and (plan := accepted_plan(visible)):
        return [Entry("user", plan[0], time), Entry("assistant", plan[1], time)]
    return [Entry(role, visible, time)] if visible else []


def answers_in(answers: object, time: str | None) -> list[Entry]:
    """The user's answers to an agent's questions, which may be nested in lists and objects."""
    return said("user", _answer_texts(answers, depth=3), time)


def _answer_texts(value: object, depth: int) -> list[str]:
    if isinstance(value, dict):
        value = [value["answer"]] if "answer" in value else list(value.values())
    if isinstance(value, list) and depth:
        return [text for item in value for text in _answer_texts(item, depth - 1)]
    return [value] if isinstance(value, str) else []


def version_of(text: object) -> tuple[int, ...]:
    """`2.1.358` as a tuple to compare. Empty if there is no version."""
    return (*map(int, re.findall(r"\d{1,9}", text)[:3]),) if isinstance(text, str) else ()
