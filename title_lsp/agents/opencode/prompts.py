"""Finds what the user typed in a message. opencode, Kilo and their plugins all add text to it."""

import re

from title_lsp.agents.opencode.rows import MessageRow
from title_lsp.agents.parsing.entries import block_texts
from title_lsp.json_values import object_in, text_in

# Plugins put banners before the request, each followed by a `---` line.
_BANNERS = re.compile(
    r"""(?:\s*(?:
        <(\w+-mode|system-reminder|[\w-]+-(?:context|hook))> .*? </\1> (?:\s*\n---\n)+
      | <(\w+-mode)> .*? </\2>
      | (?:\[(?:search|analyze|team)-mode\]|MANDATORY\ delegate_task\ params:) .*? (?:\n---\n|\Z)
      | \[\w+-mode\]\n .*? \n---\n
      | \[Directory\ Context:\ (?: .*? \n\n\n---\n | .*? \n\n---\n )
    ))*+\s*""",
    re.VERBOSE | re.DOTALL,
)
_NOTICE = re.compile(
    r"""\[(?:SYSTEM\ (?:DIRECTIVE:|REMINDER\ -)\ [A-Z] | SYSTEM\]\ Background\ tasks
        | (?:ALL\ )?BACKGROUND\ TASKS?\ [A-Z ]+\] | COMPACTION\ CONTEXT\ INJECTION\]
        | RALPH\ LOOP\ - | OMO\ MONITOR\ OUTPUT\] | session\ recovered\ -
        | restore\ checkpointed\ session)
      | <(?:pty_exited|EXTREMELY_IMPORTANT|dcp-system-reminder)>
      | .*<!--\ \w{1,40}_INTERNAL_(?:INITIATOR|NOREPLY)\ -->\s*\Z""",
    re.VERBOSE | re.DOTALL,
)
_LOST_ATTACHMENT = re.compile(r"^\[Attachment unavailable after migration: .*\]$", re.MULTILINE)
# `opencode run` puts each argument that has a space in quotes.
_QUOTED_ARGUMENT = re.compile(r'"((?:\\"|[^"])*+)"(?!\S)')

# A command is stored as its filled template. Each pattern maps one back to what was typed.
_TEMPLATES = {
    r"Create or update `AGENTS.md` for this repository\.\n"
    r".{0,500}?\(honor these\):\n(.*?)\n\n## How to investigate\n": r"/init \1",
    r"Please analyze this codebase and create an AGENTS\.md file containing:\n": "/init",
    r"You are a code reviewer\..{0,500}?\nInput: (.*?)\n\n---\n": r"/review \1",
    r"You are Kilo Code, an expert code reviewer.{0,900}?## User Input\n\n(.*?)\n\n---\n": (
        r"/review \1"
    ),
    r"(Plan file: [^\n]+)\nRead this file first and treat it as the source of truth": r"\1",
    r"<auto-slash-command>\s*# (/\S+) Command\n"
    r"(?:.*\n## User Request\n\s*(.*)</auto-slash-command>)?": r"\1 \2",
    r"<(?:command|skill)-instruction>(?:.*<user-(request|task)>\n?(.*)</user-\1>)?": r"\2",
    r".*\n\nBase directory for this skill: [^\n]*[/\\]([^/\\\n]+)\n"
    r"Relative paths in this skill [^\n]*\s*(.*)": r"/\1 \2",
}


def typed_in(message: MessageRow, headless: bool) -> list[str]:
    texts = [text] if (text := text_in(message.data, "text")) else []
    for part in message.parts:
        if part.get("type") == "subtask" and (command := text_in(part, "command")):
            prompt = text_in(part, "prompt") or ""
            typed = _typed(prompt)
            return [typed if typed != prompt.lstrip() else f"/{command} {prompt}"]
        if not (part.get("synthetic") or part.get("ignored")):
            texts += block_texts([part])
        else:
            # The desktop app stores a comment on a file's lines inside a sentence of its own.
            comment = object_in(object_in(part, "metadata"), "opencodeComment")
            texts += block_texts(comment.get("comment"))
    return [_unquoted(typed) if headless else typed for typed in map(_typed, texts)]


def _typed(text: str) -> str:
    text = _BANNERS.sub("", text, count=1)
    if _NOTICE.match(text):
        return ""
    for pattern, typed in _TEMPLATES.items():
        if filled := re.match(pattern, text, re.DOTALL):
            return filled.expand(typed)
    return _LOST_ATTACHMENT.sub("", text)


def _unquoted(text: str) -> str:
    """Only the start is sure to be an argument, because text from a pipe may follow it."""
    quoted = _QUOTED_ARGUMENT.match(text)
    if not quoted or " " not in quoted[1]:
        return text
    return quoted[1].replace('\\"', '"') + text[quoted.end() :]
