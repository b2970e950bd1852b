"""Finds what the user typed in a message, which opencode and its plugins add to."""

import re

from title_lsp.agents.opencode.rows import MessageRow
from title_lsp.agents.parsing.entries import block_texts
from title_lsp.json_values import text_in

_LOST_ATTACHMENT = re.compile(r"^\[Attachment unavailable after migration: .*\]$", re.MULTILINE)
_PLUGIN_MARK = re.compile(r"<!-- \w{1,40}_INTERNAL_INITIATOR -->\s*\Z")
# `opencode run` puts each argument that has a space in quotes.
_QUOTED_ARGUMENT = re.compile(r'"((?:\\"|[^"])*+)"(?!\S)')

# A command is stored as its filled template. These are the templates that can be told.
_TEMPLATES = {
    "init": re.compile(
        r"Create or update `AGENTS.md` for this repository\.\n"
        r".{0,500}?\(honor these\):\n(?P<words>.*?)\n\n## How to investigate\n",
        re.DOTALL,
    ),
    "review": re.compile(
        r"You are a code reviewer\..{0,500}?\nInput: (?P<words>.*?)\n\n---\n", re.DOTALL
    ),
}
_SKILL_END = re.compile(
    r"\n\nBase directory for this skill: .*[/\\](?P<name>[^/\\\n]+)\n"
    r"Relative paths in this skill .*(?P<words>(?s:.*))"
)


def typed_in(message: MessageRow, headless: bool) -> list[str]:
    texts = [text] if (text := text_in(message.data, "text")) else []
    for part in message.parts:
        if part.get("type") == "subtask" and (command := text_in(part, "command")):
            prompt = text_in(part, "prompt") or ""
            return [_as_command(prompt) or f"/{command} {prompt}"]
        if not (part.get("synthetic") or part.get("ignored")):
            texts += block_texts([part])
    texts = [text for text in texts if not _PLUGIN_MARK.search(text)]
    texts = [_as_command(text) or _LOST_ATTACHMENT.sub("", text) for text in texts]
    return [*map(_unquoted, texts)] if headless else texts


def _as_command(text: str) -> str | None:
    for name, template in _TEMPLATES.items():
        if filled := template.match(text):
            return f"/{name} {filled['words'].strip()}"
    skill = _SKILL_END.search(text)
    return f"/{skill['name']} {skill['words'].strip()}" if skill else None


def _unquoted(text: str) -> str:
    """Only a first argument is sure to be one. Text from a pipe follows it."""
    quoted = _QUOTED_ARGUMENT.match(text)
    if not quoted or " " not in quoted[1]:
        return text
    return quoted[1].replace('\\"', '"') + text[quoted.end() :]
