"""Writes messages as Markdown that loads nothing and cannot hide what follows it."""

import re

from markdown_it import MarkdownIt

from title_lsp.app.sharing.blocks import pieces

_MARKUP = (
    r"(?m)[<\\|]|&#?\w+;|!\[|\][(:]|```|~~|\*[^\s*]|(?<!\w)_\S|\$[^\s$][^$\n]{0,200}+\$"
    r"|^(?:[ \t#>=*_]|--|-$)"
)
_CLOSED_CODE = r"(?m)^```\w*+\n(?:(?! {0,3}```).*+\n)*+```$"
# The start of an HTML tag or an image.
_ACTIVE = r"<(?=[A-Za-z!/?])|!(?=\[)"
_PARSER = MarkdownIt("commonmark").enable("table")


def fenced(text: str, language: str = "text") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def escaped(line: str) -> str:
    return re.sub(r"[\\`*\[\]<>&!#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", line)


def typed(text: str) -> str:
    """Text that Markdown would change goes in a fence, so it reads the same raw and rendered."""
    return "\n\n".join(
        fenced(piece.text, piece.language or "text")
        if piece.language is not None or re.search(_MARKUP, piece.text)
        else piece.text
        for piece in pieces(text)
    )


def reply(text: str) -> str:
    """The assistant's own Markdown, with HTML and images escaped and its last fence closed."""
    if not re.search(f"{_ACTIVE}|```|~~~", re.sub(_CLOSED_CODE, "", text)):
        return text
    lines = text.split("\n")
    ending = ""
    for token in MarkdownIt("js-default").disable("inline").parse(f"{text}\n\n#"):
        start, end = token.map or (0, 0)
        if token.type == "fence" and end > len(lines) + 1:
            ending = f"\n{token.markup}"
        elif token.type == "inline":
            lines[start:end] = map(_escape_active, lines[start:end])
    safe = "\n".join(lines) + ending
    return safe if _is_safe(safe) else fenced(text)


def _escape_active(line: str) -> str:
    code_or_escape = r"(?<!`)(`++)[^\n]{0,1000}?(?<!`)\1(?!`)|\\."
    return re.sub(
        f"{code_or_escape}|(?P<active>{_ACTIVE})",
        lambda found: f"\\{found[0]}" if found["active"] else found[0],
        line,
    )


def _is_safe(text: str) -> bool:
    # `![name]` is an image as soon as any other message defines that name.
    tokens = _PARSER.parse(text.replace("![", "![](x)[") + "\n\n#")
    kinds = {each.type for token in tokens for each in (token, *(token.children or ()))}
    is_active = kinds & {"html_block", "html_inline", "image"}
    return tokens[-1].type == "heading_close" and not is_active
