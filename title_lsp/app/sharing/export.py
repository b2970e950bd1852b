"""Writes sessions as Markdown, JSON, or one HTML page that runs nothing and loads nothing."""

import json
from collections.abc import Iterator, Sequence
from html import escape

from markdown_it import MarkdownIt

from title_lsp.app.sharing import markdown
from title_lsp.app.sharing.blocks import SPEAKERS, blocks, pieces, step_line
from title_lsp.app.sharing.transcript import Transcript
from title_lsp.masking import mask_secrets
from title_lsp.protocol.results import DialogMessage

JSON_VERSION = 1

_FACTS = ("sessionId", "agent", "cwd", "gitBranch", "createdAt", "updatedAt", "titleSource")
_STYLE = """
:root { color-scheme: light dark }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 48rem; margin: 2rem auto; padding: 0 1rem;
  overflow-wrap: anywhere }
section, details { margin: 1rem 0; padding: 0 1rem; border-left: 3px solid #8886 }
section.user { border-color: #38c; background: #3388cc14; padding: .1rem 1rem }
header p, summary, .speaker { color: #888; font-size: .875rem }
.typed { white-space: pre-wrap; tab-size: 4 }
pre { background: #8882; padding: .75rem; overflow-x: auto }
th, td { border: 1px solid #8886; padding: .25rem .5rem } table { border-collapse: collapse }
"""
# Without these rules, a transcript cannot name an address that the page would load or follow.
_RENDERER = MarkdownIt("js-default", {"breaks": True})
_RENDERER.disable(["image", "link", "autolink", "reference"])


def render(transcript: Transcript) -> str:
    """Markdown for the user's own editor, where ids and hashes stay readable."""
    return export([transcript.masked(mask_secrets)], "markdown", masked=False)


def export(transcripts: Sequence[Transcript], form: str, *, masked: bool) -> str:
    """Several sessions make one document, which in JSON is an array."""
    transcripts = [each.strictly_masked() if masked else each for each in transcripts]
    if form == "json":
        documents = [_json(each) for each in transcripts]
        whole = documents[0] if len(documents) == 1 else documents
        return json.dumps(whole, ensure_ascii=False, indent=2) + "\n"
    if form == "html":
        return "\n".join(_page(transcripts)) + "\n"
    return "\n\n".join(part for each in transcripts for part in _markdown(each)) + "\n"


def _json(transcript: Transcript) -> dict[str, object]:
    row = transcript.row
    facts = {name: value for name, value in row.items() if name in _FACTS}
    names: dict[str, object] = {name: row["label"] for name in ("label", "title") if name in row}
    return {"format": JSON_VERSION, **facts, **names, "messages": transcript.entries}


def _markdown(transcript: Transcript) -> Iterator[str]:
    yield f"# {markdown.escaped(transcript.row['label'])}"
    yield markdown.escaped(transcript.facts)
    for block in blocks(transcript.entries):
        role, text = block[0]["role"], block[0]["text"]
        if role in SPEAKERS:
            yield f"## {SPEAKERS[role]}"
            yield markdown.typed(text) if role == "user" else markdown.reply(text)
        else:
            yield markdown.fenced("\n".join(map(step_line, block)))


def _page(transcripts: Sequence[Transcript]) -> Iterator[str]:
    title = transcripts[0].row["label"] if len(transcripts) == 1 else f"{len(transcripts)} sessions"
    yield '<!doctype html>\n<html>\n<head>\n<meta charset="utf-8">'
    yield (
        '<meta http-equiv="Content-Security-Policy" '
        """content="default-src 'none'; style-src 'unsafe-inline'">"""
    )
    yield '<meta name="viewport" content="width=device-width, initial-scale=1">'
    yield f"<title>{escape(title)}</title>\n<style>{_STYLE}</style>\n</head>\n<body>"
    for each in transcripts:
        yield f"<header><h1>{escape(each.row['label'])}</h1><p>{escape(each.facts)}</p></header>"
        yield from map(_html, blocks(each.entries))
    yield "</body>\n</html>"


def _html(block: list[DialogMessage]) -> str:
    role, text = block[0]["role"], block[0]["text"]
    if role not in SPEAKERS:
        steps = escape("\n".join(map(step_line, block)))
        return f"<details><summary>Steps</summary><pre>{steps}</pre></details>"
    body = _typed_html(text) if role == "user" else _RENDERER.render(text)
    return f'<section class="{role}"><p class="speaker">{SPEAKERS[role]}</p>\n{body}</section>'


def _typed_html(text: str) -> str:
    return "".join(
        f'<p class="typed">{escape(piece.text)}</p>\n'
        if piece.language is None
        else f"<pre><code>{escape(piece.text)}</code></pre>\n"
        for piece in pieces(text)
    )
