"""How commands refuse, warn, inform and ask."""

import sys

from title_lsp.errors import Failure
from title_lsp.text import safe_line


class Refusal(Failure):
    """A failure of the command line alone, other than wrong usage."""

    def __init__(self, message: str) -> None:
        super().__init__("aborted", message)


def warn(message: str) -> None:
    print(f"title-lsp: warning: {safe_line(message)}", file=sys.stderr)


def inform(message: str) -> None:
    """Print a line to standard error, after all that was printed to standard output."""
    sys.stdout.flush()
    print(safe_line(message), file=sys.stderr)


def confirm(question: str) -> bool:
    try:
        return input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        print()
        return False


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
