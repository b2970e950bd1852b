"""Runs a command, and turns failures into exit codes."""

import errno
import gc
import io
import logging
import os
import sys
from argparse import Namespace
from importlib import import_module

from title_lsp.errors import Failure
from title_lsp.text import safe_text

FAILURE, USAGE = 1, 2


def run(options: Namespace) -> int:
    logging.basicConfig(format="title-lsp: %(message)s")
    try:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")
        # Imported by name, so that `list` does not wait for what `title` needs.
        command = import_module(f"title_lsp.cli.{_module_for(options)}")
        gc.freeze()  # Collecting the loaded modules at exit is a twentieth of a warm command.
        code = int(command.run(options))
        sys.stdout.flush()
    except Failure as failure:
        print(f"title-lsp: {safe_text(str(failure))}", file=sys.stderr)
        return USAGE if failure.reason in ("unknown_flag", "invalid_params") else FAILURE
    except KeyboardInterrupt:
        print("\ntitle-lsp: Cancelled.", file=sys.stderr)
        return FAILURE
    except OSError as error:
        # Windows reports a closed pipe as an invalid argument.
        is_closed_pipe = os.name == "nt" and error.errno == errno.EINVAL and not error.filename
        if not (is_closed_pipe or isinstance(error, BrokenPipeError)):
            print(f"title-lsp: {safe_text(str(error))}", file=sys.stderr)
            return FAILURE
        # A closed pipe is no error, as with `| head`. Python would flush to it again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return code


def _module_for(options: Namespace) -> str:
    is_at_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    if options.command == "find" and is_at_terminal and not options.json:
        return "picker"
    return (
        "picker" if options.command == "resume" and not options.id else f"commands.{options.module}"
    )
