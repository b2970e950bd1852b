"""The grammar of `/rename`."""

from typing import Literal, NamedTuple

from title_lsp.errors import Failure
from title_lsp.text import safe_line, shorten

USAGE = "Usage: /rename [TITLE | --auto | -- TITLE]"


class Typed(NamedTuple):
    text: str


RenameRequest = Typed | Literal["sentence", "kebab", "clear"]
"""A typed name, the style of a title for the fast model to make, or a clear."""


def parse_args(args: str) -> RenameRequest:
    args = args.strip()
    if not args:
        return "kebab"
    if not args.startswith("--"):
        return Typed(args)
    flag = args.split(maxsplit=1)[0]
    if flag == "--":
        return Typed(args.removeprefix(flag))
    if args == "--auto":
        return "sentence"
    if flag == "--auto":
        raise Failure("unknown_flag", f"--auto takes no title. {USAGE}")
    raise Failure("unknown_flag", f"Unknown flag {shorten(safe_line(flag), 40)}. {USAGE}")
