"""`completion`, and the answers that its script asks for when the user presses Tab."""

import os
from argparse import Namespace
from collections.abc import Mapping
from functools import cache

import argcomplete
from argcomplete.completers import DirectoriesCompleter, FilesCompleter, SuppressCompleter

from title_lsp.app.library import Library
from title_lsp.app.sessions.filters import KINDS, Filters
from title_lsp.cli.arguments import make_parser
from title_lsp.errors import Failure
from title_lsp.text import safe_line, shorten

_MAX_IDS = 50
_BASH_IS_LISTING = str(ord("?"))


def run(options: Namespace) -> int:
    print(argcomplete.shellcode(["title-lsp"], use_defaults=False, shell=options.shell))
    return 0


def complete() -> None:
    """Writes the completions to the shell, and exits."""
    parser, commands = make_parser()
    finder = _Finder()
    completers = {
        "id": finder.ids,
        "ids": finder.ids,
        "agent": _agents,
        "agents": _agents,
        "into": _agents,
        "kinds": lambda **_: list(KINDS),
        "file": FilesCompleter(),
        "folder": DirectoriesCompleter(),
        "cwd": DirectoriesCompleter(),
    }
    for command in commands.values():
        for action in command._actions:  # argparse has no public list of them.
            if action.dest in completers:
                vars(action)["completer"] = completers[action.dest]
    finder(parser, always_complete_options=False, default_completer=SuppressCompleter())


class _Finder(argcomplete.CompletionFinder):
    _labels: Mapping[str, str] = {}

    def ids(self, prefix: str, parsed_args: Namespace, **_: object) -> Mapping[str, str]:
        """The newest ids with that prefix: this project's, or else those of all projects."""
        hidden = parsed_args.command == "unhide"
        try:
            _library().scan(lambda problem: None)
            for filters in Filters(hidden=hidden), Filters("all", hidden=hidden):
                rows = _library().list_sessions(filters)["sessions"]
                if found := [row for row in rows if row["sessionId"].startswith(prefix)]:
                    break
        except Failure:
            return {}
        self._labels = {
            row["sessionId"]: shorten(safe_line(row["label"]), 60) for row in found[:_MAX_IDS]
        }
        return self._labels

    def quote_completions(
        self, completions: list[str], cword_prequote: str, last_wordbreak_pos: int | None
    ) -> list[str]:
        # Bash has no descriptions, but inserts nothing while it only lists the choices.
        if os.environ.get("COMP_TYPE") == _BASH_IS_LISTING and len(self._labels) > 1:
            return [f"{each}  {self._labels.get(each, '')}" for each in completions]
        return super().quote_completions(completions, cword_prequote, last_wordbreak_pos)


@cache
def _library() -> Library:
    return Library(folders=[os.getcwd()])


def _agents(**_: object) -> dict[str, str]:
    return {agent["name"]: agent["displayName"] for agent in _library().describe()["agents"]}
