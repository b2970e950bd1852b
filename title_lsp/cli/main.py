"""Runs a command, and turns failures into exit codes."""

import io
import logging
import os
import sys
from importlib import import_module

from title_lsp.cli.arguments import parse
from title_lsp.errors import Failure
from title_lsp.text import safe_text

FAILURE, USAGE = 1, 2


def run(arguments: list[str]) -> int:
    options = parse(arguments)
    logging.basicConfig(format="title-lsp: %(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows would write a pipe in its legacy code page.
        sys.stdout.reconfigure(errors="replace", encoding="utf-8" if os.name == "nt" else None)
    try:
        # Imported by name, so that `list` does not wait for what `title` needs.
        code = int(import_module(f"title_lsp.cli.{options.module}").run(options))
        sys.stdout.flush()
    except Failure as failure:
        print(f"title-lsp: {safe_text(str(failure))}", file=sys.stderr)
        return USAGE if failure.reason in ("unknown_flag", "invalid_params") else FAILURE
    except KeyboardInterrupt:
        print("\ntitle-lsp: Cancelled.", file=sys.stderr)
        return FAILURE
    except BrokenPipeError:
        # The reader has what it wanted. Python would complain of the pipe again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return code
