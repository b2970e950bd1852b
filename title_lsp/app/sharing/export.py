"""Writes a session as Markdown, JSON, or one HTML page that runs nothing and loads nothing."""

import json
import re
from html import escape
from itertools import groupby

from title_lsp.masking import mask_each, mask_secrets
from title_lsp.protocol.results import DialogMessage, SessionRow

FORMATS = ("markdown", "html", "json")
JSON_VERSION = 1

_SPEAKERS = {"user": "User", "assistant": "Assistant"}
_STEP_SIGNS = {"command": "$", "file": "file:", "error": "error:", "commit": "commit:"}
_FACTS = ("sessionId", "agent", "cwd", "gitBranch", "createdAt", "updatedAt", "titleSource")
_STYLE = """
:root { color-scheme: light dark }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 48rem; margin: 2rem auto; padding: 0 1rem;
  overflow-wrap: anywhere }
section, details { margin: 1rem 0; padding: 0 1rem; border-left: 3px solid #8886 }
section.user { border-color: #38c; background: #3388cc14; padding: .1rem 1rem }
header p, summary, .speaker { color: #888; font-size: .875rem }
pre { background: #8882; padding: .75rem; overflow-x: auto }
th, td { border: 1px solid #8886; padding: .25rem .5rem } table { border-collapse: collapse }
"""


def export(
    row: SessionRow, agent: str, entries: list[DialogMessage], form: str, masked: bool
) -> str:
    label = row["label"]
    if masked:
        label, texts = mask_secrets(label), mask_each([entry["text"] for entry in entries])
        entries = [{**entry, "text": text} for entry, text in zip(entries, texts, strict=True)]
    if form == "json":
        facts = {name: value for name, value in row.items() if name in _FACTS}
        names = {"label": label, **({"title": label} if "title" in row else {})}
        document = {"format": JSON_VERSION, **facts, **names, "messages": entries}
        return json.dumps(document, ensure_ascii=False, indent=2) + "\n"
    facts_line = " · ".join(
        filter(None, [agent, row["cwd"], row.get("gitBranch"), row["updatedAt"], row["sessionId"]])
    )
    return (_html if form == "html" else _markdown)(label, facts_line, _blocks(entries))


def _blocks(entries: list[DialogMessage]) -> list[tuple[str, str]]:
    """Each message with its role, and each run of steps as one text with the role `steps`."""
    blocks: list[tuple[str, str]] = []
    for is_said, run in groupby(entries, lambda entry: entry["role"] in _SPEAKERS):
        if is_said:
            blocks += [(entry["role"], entry["text"]) for entry in run]
        else:
            blocks.append(
                ("steps", "\n".join(f"{_STEP_SIGNS[e['role']]} {e['text']}" for e in run))
            )
    return blocks


def _markdown(label: str, facts: str, blocks: list[tuple[str, str]]) -> str:
    def literal(text: str) -> str:
        return re.sub(r"[\\`*\[\]<>&!#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)

    parts = [f"# {literal(label)}", literal(facts)]
    for role, text in blocks:
        if role == "steps":
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            parts.append(f"{fence}text\n{text}\n{fence}")
        else:
            parts += [f"## {_SPEAKERS[role]}", text + _fence_left_open(text)]
    return "\n\n".join(parts) + "\n"


def _fence_left_open(text: str) -> str:
    """What closes a code block that would otherwise take in all later messages."""
    fence = ""
    for marks, rest in re.findall(r"(?m)^ {0,3}(`{3,}+(?!.*`)|~{3,}+)(.*)", text):
        if not fence:
            fence = marks
        elif marks.startswith(fence) and not rest.strip():
            fence = ""
    return f"\n{fence}" if fence else ""


def _html(label: str, facts: str, blocks: list[tuple[str, str]]) -> str:
    from markdown_it import MarkdownIt

    # Without these rules a transcript can name no address that the page would load or follow.
    markdown = MarkdownIt("js-default", {"breaks": True})
    markdown.disable(["image", "link", "autolink", "reference"])
    parts = [
        '<!doctype html>\n<html>\n<head>\n<meta charset="utf-8">',
        '<meta http-equiv="Content-Security-Policy" '
        """content="default-src 'none'; style-src 'unsafe-inline'">""",
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(label)}</title>\n<style>{_STYLE}</style>\n</head>\n<body>",
        f"<header><h1>{escape(label)}</h1><p>{escape(facts)}</p></header>",
    ]
    for role, text in blocks:
        if role == "steps":
            parts.append(f"<details><summary>Steps</summary><pre>{escape(text)}</pre></details>")
        else:
            speaker = f'<p class="speaker">{_SPEAKERS[role]}</p>'
            parts.append(f'<section class="{role}">{speaker}\n{markdown.render(text)}</section>')
    return "\n".join([*parts, "</body>\n</html>\n"])
