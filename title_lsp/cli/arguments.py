"""Parses the command line."""

import argparse
import re

from title_lsp import __version__
from title_lsp.protocol.results import MAX_ROWS

_MODEL_FLAGS = ("--model", "--base-url")


def parse(arguments: list[str], default: str) -> argparse.Namespace:
    """`default` is the command if none is given."""
    model_flags = argparse.ArgumentParser(prog="title-lsp", add_help=False, allow_abbrev=False)
    model_flags.add_argument(
        "--model", help="the fast model: builtin, agent:NAME or PROVIDER:MODEL"
    )
    model_flags.add_argument("--base-url", metavar="URL", help="its endpoint; goes with --model")
    end = arguments.index("--") if "--" in arguments else len(arguments)
    model, words = model_flags.parse_known_args(arguments[: _name_start(arguments[:end])])
    words += arguments[_name_start(arguments[:end]) :]

    parser = _make_parser(model_flags)
    own, rest = words or [default], []
    if words[:1] == ["rename"]:
        # What follows the id has the grammar of /rename, which argparse would take apart.
        own, rest = words[:2], words[2:]
        if rest[:1] in (["-h"], ["--help"]):
            own += rest[:1]
        elif rest and re.fullmatch(r"-[A-Za-z]\S*", rest[0]):
            parser.error(
                f"a name that starts with a dash needs -- before it: rename ID -- {rest[0]!a}"
            )
    elif words[:1] == ["resume"] and "--" in words:
        own, rest = words[: words.index("--")], words[words.index("--") + 1 :]
    options = parser.parse_args(own)
    if model.base_url and not model.model:
        parser.error("--base-url needs --model, so that a key never meets another model's host")
    options.args = rest
    options.flags = {"fastModel": model.model, "baseUrl": model.base_url}
    return options


def _name_start(arguments: list[str]) -> int:
    """Where a rename's typed name begins. From there on, `--model` is a word of the name."""
    places = [
        place
        for place, word in enumerate(arguments)
        if not word.startswith("-") and not (place and arguments[place - 1] in _MODEL_FLAGS)
    ]
    return places[2] if len(places) > 2 and arguments[places[0]] == "rename" else len(arguments)


def _make_parser(model_flags: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="title-lsp",
        description="Titles for coding-agent sessions, and one searchable list of them.",
        epilog="With no command it opens the picker, or in a pipe speaks LSP. An ID may be any "
        "unique prefix, or . for the session that the command runs in.",
        parents=[model_flags],
    )
    parser.add_argument("--version", action="version", version=f"title-lsp {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, module: str, summary: str, *, one: bool = False) -> argparse.ArgumentParser:
        command = commands.add_parser(
            name, help=summary, description=summary, parents=[model_flags]
        )
        command.set_defaults(command=name, module=module, query=[])
        if one:
            command.add_argument("id", metavar="ID", help="a session's id, or a unique prefix")
        return command

    find = add("find", "listing", "find a half-remembered session, in the picker or a pipe")
    find.add_argument("query", nargs="*", metavar="QUERY")
    listing = add("list", "listing", "list this folder's sessions, newest first")
    search = add("search", "listing", "list the sessions that have all of these words")
    search.add_argument("query", nargs="+", metavar="QUERY")
    show = add("show", "show", "print a session's dialog", one=True)
    show.add_argument("--steps", action="store_true", help="with commands, files and errors")
    resume = add("resume", "resume", "open a session in its agent")
    resume.usage = "title-lsp resume [ID | TITLE] [--cwd DIR] [-- ARGS...]"
    resume.add_argument("id", nargs="*", metavar="ID", help="an id, a unique prefix or a title")
    resume.add_argument("--cwd", metavar="DIR", help="in this folder, and not the session's")
    rename = add("rename", "rename", "name a session, or have the fast model do it", one=True)
    rename.usage = "title-lsp rename ID [TITLE... | --auto | -- TITLE...]"
    add("clear", "rename", "take a session's title away", one=True)
    title = add("title", "title", "title the untitled sessions, newest first")
    undo = add("undo", "undo", "take back the last rename, clear or title run")
    undo.add_argument("id", nargs="?", metavar="ID", help="only this session's last title")
    history = add("history", "undo", "list a session's past titles, newest first", one=True)
    add("pin", "marks", "list a session first, and keep a copy of it", one=True)
    add("unpin", "marks", "take the pin away", one=True)
    add("hide", "marks", "leave a session out of lists", one=True)
    add("unhide", "marks", "list it again", one=True)
    forget = add("forget", "marks", "delete our kept copy of a session", one=True)
    export = add("export", "export", "write a session to standard output", one=True)
    export.add_argument("--format", choices=("markdown", "html", "json"), default="markdown")
    export.add_argument("--unmasked", action="store_true", help="leave secrets in the dialog")
    add("setup", "setup", "choose the fast model, try it, and save it")
    add("watch", "watch", "title new replies in every project, with no editor")
    current = add("current", "current", "print the label of the session that this runs in")
    current.add_argument("--tmux", action="store_true", help="escaped for tmux's status line")
    add("doctor", "doctor", "check the agents, the settings, held titles and the model")
    add("demo", "demo", "watch titles arrive in a temporary home")
    add("serve", "", "speak LSP on stdio")

    for command in (find, listing, search, title):
        _add_filters(command)
    for command in (find, listing, search, show, history, current):
        command.add_argument("--json", action="store_true", help="print the result as JSON")
    for command in (title, forget):
        command.add_argument("--yes", action="store_true", help="do not ask")
    title.add_argument("--redo", action="store_true", help="also replace our earlier guesses")
    title.add_argument("--dry-run", action="store_true", help="count, and show builtin's titles")
    return parser


def _add_filters(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--all", action="store_true", help="in every project")
    add("--limit", type=_limit, metavar="N", help="the first N only")
    add("--agent", action="append", default=[], metavar="NAME", help="of this agent; repeatable")
    add("--folder", metavar="DIR", help="in this folder, or in any whose path has this text")
    add("--branch", metavar="NAME", help="on this git branch")
    add("--since", metavar="WHEN", help="last used since 2026-03-02, yesterday, 2w, ...")
    add("--until", metavar="WHEN", help="last used until then")
    add("--hidden", action="store_true", help="the hidden sessions instead")


def _limit(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= MAX_ROWS):
        raise argparse.ArgumentTypeError(f"must be a number from 1 to {MAX_ROWS}")
    return int(text)
