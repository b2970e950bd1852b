"""Parses the command line."""

import argparse
import re
import shlex
from collections.abc import Callable, Collection
from typing import Any

from title_lsp import __version__
from title_lsp.protocol.results import MAX_ROWS

_MODEL_FLAGS = ("--model", "--base-url")
_USE_A_MODEL = ("find", "rename", "title", "setup", "watch", "doctor", "serve")
_TAKE_WORDS = ("find", "search", "title", "export", "mcp")
_EXAMPLES = """\
With no command it opens the picker, or in a pipe speaks LSP.
An ID is any unique prefix of one, or . for the session that the command runs in.

examples:
  title-lsp find invoice pdf blank     search, and resume with Enter
  title-lsp find --all --file cart.py  the sessions that changed a file
  title-lsp recap --since monday       what was done this week
  title-lsp title --all                title the backlog; `undo` takes it back
  title-lsp continue 3f2a --into codex carry on in another agent
  title-lsp help find                  a command's options
"""
_QUERY_SYNTAX = """\
query syntax:
  invoice pdf        words, in any order and form; typos are allowed
  "cart total"       this exact phrase
  agent:codex  in:billing  branch:main  since:2w  until:monday
  file:cart.py  commit:3f2a9c1  is:untitled  is:stale  is:short  is:waiting
"""


def parse(arguments: list[str], default: str) -> argparse.Namespace:
    """`default` is the command if none is given."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    flags_end = _name_start(arguments[:end])
    model, words = _model_flags().parse_known_args(arguments[:flags_end])
    words += arguments[flags_end:]

    parser, commands = make_parser()
    if words[:1] == ["help"]:
        words = [*words[1:2], "--help"] if commands.keys() & words[1:2] else ["--help"]
    own, rest = words or [default], []
    if not own[0].startswith("-") and own[0] not in commands:
        parser.error(_unknown_command(own, commands))
    if own[0] == "rename":
        # What follows the id has the grammar of /rename, which argparse would take apart.
        own, rest = words[:2], words[2:]
        if rest[:1] in (["-h"], ["--help"]):
            own += rest[:1]
        elif rest and re.fullmatch(r"-[A-Za-z]\S*", rest[0]):
            parser.error(
                f"a name that starts with a dash needs -- before it: rename ID -- {rest[0]!a}"
            )
    elif own[0] == "resume" and "--" in words:
        own, rest = words[: words.index("--")], words[words.index("--") + 1 :]
    if own[0] in _TAKE_WORDS and "--" not in own:
        # Otherwise argparse refuses the words that follow a flag, as in `find pdf --all blank`.
        options = commands[own[0]].parse_intermixed_args(own[1:])
    else:
        options = parser.parse_args(own)
    if model.base_url and not model.model:
        parser.error("--base-url needs --model, so that a key is never sent to the wrong host")
    options.args, options.query = rest, getattr(options, "query", [])
    options.flags = {"fastModel": model.model, "baseUrl": model.base_url}
    return options


def _unknown_command(words: list[str], commands: Collection[str]) -> str:
    from difflib import get_close_matches

    message = f"{words[0]!r} is not a command."
    if close := get_close_matches(words[0], commands, 1, 0.75):
        message += f" Did you mean {close[0]}?"
    query = shlex.join(word if word.isprintable() else ascii(word) for word in words)
    return f"{message} To search, run: title-lsp find {query}"


def _name_start(arguments: list[str]) -> int:
    """Where a rename's typed name begins. From there on, `--model` is a word of the name."""
    places = [
        place
        for place, word in enumerate(arguments)
        if not word.startswith("-") and not (place and arguments[place - 1] in _MODEL_FLAGS)
    ]
    return places[2] if len(places) > 2 and arguments[places[0]] == "rename" else len(arguments)


def _model_flags() -> argparse.ArgumentParser:
    flags = argparse.ArgumentParser(prog="title-lsp", add_help=False, allow_abbrev=False)
    flags.add_argument("--model", help="the fast model: builtin, agent:NAME or PROVIDER:MODEL")
    flags.add_argument("--base-url", metavar="URL", help="its endpoint; goes with --model")
    return flags


def make_parser() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    """The parser, and the parser of each command."""
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        prog="title-lsp",
        description="Titles for coding-agent sessions, and one searchable list of them.",
        epilog=f"{_EXAMPLES}\n{_QUERY_SYNTAX}",
        formatter_class=layout,
    )
    parser.add_argument("--version", action="version", version=f"title-lsp {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    model_flags = _model_flags()

    def add(name: str, module: str, summary: str, **session: Any) -> Callable[..., object]:
        """Returns the command's `add_argument`. `session` describes its ID argument."""
        parents = [model_flags] if name in _USE_A_MODEL else []
        command = commands.add_parser(
            name, help=summary, description=summary, parents=parents, formatter_class=layout
        )
        command.set_defaults(command=name, module=module)
        if session:
            command.add_argument(metavar="ID", **session)
        return command.add_argument

    one = {"dest": "id", "help": "a session's id, or a unique prefix"}
    many = {"dest": "ids", "nargs": "+", "help": "ids or unique prefixes, or - for standard input"}

    summary = "find a half-remembered session, in the picker or a pipe"
    option = add("find", "sessions.listing", summary)
    option("query", nargs="*", metavar="QUERY")
    option("--reword", action="store_true", help="also search the fast model's wordings")
    commands.choices["find"].epilog = _QUERY_SYNTAX
    add("list", "sessions.listing", "list this folder's sessions, newest first")
    option = add("search", "sessions.listing", "list the sessions that have all of these words")
    option("query", nargs="+", metavar="QUERY")
    summary = "say what was done, by day and project; the last 7 days by default"
    add("recap", "sessions.recap", summary)

    option = add("show", "sessions.show", "print a session's dialog", **one)
    option("--steps", action="store_true", help="with commands, files and errors")
    option("--from", dest="start", type=_number, metavar="N", help="from entry N on")
    option("--last", type=_number, metavar="N", help="the last N messages only")
    named = {"dest": "id", "nargs": "*", "help": "an id, a unique prefix or a title"}
    option = add("resume", "sessions.resume", "open a session in its agent", **named)
    option("--cwd", metavar="DIR", help="in this folder, and not the session's")
    option("--fork", action="store_true", help="as a new session, by the agent's own fork")
    option = add("continue", "sessions.resume", "carry on with a session in another agent", **one)
    option("--into", type=str.lower, metavar="AGENT", help="the agent to start with a brief")
    option("--cwd", metavar="DIR", help="in this folder, and not the session's")
    option("--print", action="store_true", help="only print the brief")
    option = add("export", "sessions.export", "write sessions to standard output", **many)
    option("--format", choices=("markdown", "html", "json"), default="markdown")
    option("--unmasked", action="store_true", help="leave secrets in the dialog")

    add("rename", "titles.rename", "name a session, or have the fast model do it", **one)
    add("clear", "titles.rename", "take a session's title away", **one)
    some = {**many, "nargs": "*", "help": "only these, in place of the filters; - reads the ids"}
    option = add("title", "titles.title", "title the untitled sessions, newest first", **some)
    option("--stale", action="store_true", help="also replace stale auto titles")
    option("--redo", action="store_true", help="also replace our earlier auto titles")
    option("--dry-run", action="store_true", help="count, and show builtin's titles")
    last = {"dest": "id", "nargs": "?", "help": "only this session's last title"}
    add("undo", "titles.undo", "take back the last rename, clear, pin, hide or title run", **last)
    add("redo", "titles.undo", "take back the last undo")
    add("history", "titles.undo", "list a session's past titles, newest first", **one)
    add("pin", "sessions.marks", "list sessions first, and keep a copy of each", **many)
    add("unpin", "sessions.marks", "take the pin away", **many)
    add("hide", "sessions.marks", "leave sessions out of lists", **many)
    add("unhide", "sessions.marks", "list them again", **many)
    add("forget", "sessions.marks", "delete our kept copy of a session", **one)

    add("setup", "admin.setup", "choose the fast model, try it, and save it")
    add("watch", "titles.watch", "title new replies in every project, with no editor")
    option = add("current", "sessions.current", "print the label of the session that this runs in")
    option("--tmux", action="store_true", help="escaped for tmux's status line")
    option = add("mcp", "admin.mcp", "serve MCP on stdio, or register that with your agents")
    option("action", nargs="?", choices=("install", "uninstall"))
    option("agents", nargs="*", metavar="AGENT", help="default: every installed agent")
    add("doctor", "admin.doctor", "check the agents, the settings, held titles and the model")
    option = add("completion", "admin.completion", "print a shell's completion script")
    option("shell", choices=("bash", "zsh", "fish"))
    add("demo", "admin.demo", "watch titles arrive in a temporary home")
    add("serve", "", "speak LSP on stdio")
    add("help", "", "show this help, or a command's")

    by_name = commands.choices
    by_name["resume"].usage = "title-lsp resume [ID | TITLE] [--cwd DIR] [--fork] [-- ARGS...]"
    by_name["rename"].usage = "title-lsp rename ID [TITLE... | --auto | -- TITLE...]"
    for name in ("find", "list", "search", "recap", "title"):
        _add_filters(by_name[name])
    for name in ("find", "list", "search", "recap", "show", "history", "current"):
        by_name[name].add_argument("--json", action="store_true", help="print the result as JSON")
    for name in ("title", "forget", "mcp"):
        by_name[name].add_argument("--yes", action="store_true", help="do not ask")
    return parser, by_name


def _add_filters(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("filters").add_argument
    add("--all", action="store_true", help="in every project")
    add("--limit", type=_limit, metavar="N", help="the first N only")
    add("--agent", action="append", default=[], metavar="NAME", help="of this agent; repeatable")
    add("--folder", metavar="DIR", help="in this folder, or in any whose path has this text")
    add("--branch", metavar="NAME", help="on this git branch")
    add("--since", metavar="WHEN", help="used since 2026-03-02, monday, last week, 5m, 2w, ...")
    add("--until", metavar="WHEN", help="used until then")
    add("--file", metavar="PATH", help="that changed this file: a path, or its last parts")
    add("--commit", metavar="HASH", help="that made this commit")
    kinds = "untitled, stale, short or waiting; repeatable"
    add("--is", dest="kinds", action="append", default=[], metavar="KIND", help=kinds)
    add("--hidden", action="store_true", help="the hidden sessions instead")


def _number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("must be a whole number")
    return int(text)


def _limit(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= MAX_ROWS):
        raise argparse.ArgumentTypeError(f"must be a number from 1 to {MAX_ROWS}")
    return int(text)
