"""Parses the command line, runs a command, and turns failures into exit codes."""

import argparse
import io
import logging
import os
import sys
from importlib import import_module

from title_lsp import __version__
from title_lsp.app.listing import MOST_ROWS
from title_lsp.errors import Failure
from title_lsp.store.index import Damaged
from title_lsp.text import safe_text

FAILURE, USAGE = 1, 2


def run(arguments: list[str]) -> int:
    options = _parse(arguments)
    logging.basicConfig(format="title-lsp: %(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        code = _run_command(options)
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


def _run_command(options: argparse.Namespace) -> int:
    # Imported by name, so that `list` does not wait for what `title` needs.
    command = import_module(f"title_lsp.cli.{options.module}")
    try:
        return int(command.run(options))
    except Damaged:
        return int(command.run(options))


def _parse(arguments: list[str]) -> argparse.Namespace:
    model_flags = argparse.ArgumentParser(prog="title-lsp", add_help=False, allow_abbrev=False)
    model_flags.add_argument("--model", help="the fast model: builtin or PROVIDER:MODEL")
    model_flags.add_argument("--base-url", metavar="URL", help="its endpoint; goes with --model")
    end = arguments.index("--") if "--" in arguments else len(arguments)
    model, words = model_flags.parse_known_args(arguments[:end])
    words += arguments[end:]

    parser = _make_parser(model_flags)
    # What follows a rename's id has the grammar of /rename, which argparse would take apart.
    own = 2 if words[:1] == ["rename"] else len(words)
    options = parser.parse_args(words[:own])
    if model.base_url and not model.model:
        parser.error("--base-url needs --model, so that a key never meets another model's host")
    options.args = words[own:]
    options.flags = {"fastModel": model.model, "baseUrl": model.base_url}
    return options


def _make_parser(model_flags: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="title-lsp",
        description="Titles for coding-agent sessions, and one searchable list of them.",
        epilog="With no command, it speaks LSP on stdio. An ID may be any unique prefix.",
        parents=[model_flags],
    )
    parser.add_argument("--version", action="version", version=f"title-lsp {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, module: str, summary: str, *, one: bool = False) -> argparse.ArgumentParser:
        command = commands.add_parser(
            name, help=summary, description=summary, parents=[model_flags]
        )
        command.set_defaults(module=module, query=[])
        if one:
            command.add_argument("id", metavar="ID", help="a session's id, or a unique prefix")
        return command

    listing = add("list", "listing", "list this folder's sessions, newest first")
    search = add("search", "listing", "find sessions by words in their title or dialog")
    search.add_argument("query", nargs="+", metavar="QUERY")
    add("show", "show", "print a session's dialog", one=True)
    rename = add("rename", "rename", "name a session, or have the fast model do it", one=True)
    rename.usage = "title-lsp rename ID [TITLE... | --auto | -- TITLE...]"
    title = add("title", "title", "title the untitled sessions, newest first")
    add("resume", "resume", "open a session in its agent", one=True)
    add("doctor", "doctor", "check the agents, the settings, held titles and the model")
    add("demo", "demo", "watch a server at work in a temporary home")
    commands.add_parser("serve", help="speak LSP on stdio")

    for command in (listing, search, title):
        command.add_argument("--all", action="store_true", help="in every project")
        command.add_argument("--limit", type=_limit, metavar="N", help="the first N only")
    for command in (listing, search):
        command.add_argument("--json", action="store_true", help="print the result as JSON")
    title.add_argument("--redo", action="store_true", help="also replace our earlier guesses")
    title.add_argument("--dry-run", action="store_true", help="only count")
    title.add_argument("--yes", action="store_true", help="do not ask")
    return parser


def _limit(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= MOST_ROWS):
        raise argparse.ArgumentTypeError(f"must be a number from 1 to {MOST_ROWS}")
    return int(text)
