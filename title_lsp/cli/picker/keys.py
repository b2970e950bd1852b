"""The picker's commands. The bindings, help screen and command list come from this table."""

import re
from typing import NamedTuple

from rich.table import Table
from rich.text import Text
from textual.binding import Binding, BindingType

from title_lsp.cli.table import MARKS


class Command(NamedTuple):
    keys: str
    action: str
    description: str

    @property
    def shown_keys(self) -> str:
        return re.sub(r"Ctrl\+(?=.$)", "^", self.keys.partition(",")[0].title())


COMMANDS = (
    Command("enter", "act('resume')", "Resume the session"),
    Command("ctrl+d", "act('continue_in')", "Continue it in a different agent"),
    Command("", "act('fork')", "Resume it as a fork"),
    Command("tab", "read", "Read it on the whole screen"),
    Command("ctrl+n", "match(1)", "Next match"),
    Command("ctrl+p", "match(-1)", "Previous match"),
    Command("ctrl+o", "steps", "Unfold or fold steps"),
    Command("ctrl+a", "scope", "All projects, or this one"),
    Command("ctrl+f", "reword", "Also find in other words, from the model"),
    Command("", "hidden", "Show the hidden sessions, or the others"),
    Command("", "recap", "Recap of the last 7 days"),
    Command("ctrl+s", "select(1)", "Select the row, to pin, hide, title or export several"),
    Command("ctrl+l", "select_all", "Select all results, or none"),
    Command("ctrl+r", "act('rename')", "Rename"),
    Command("ctrl+g", "act('auto')", "Make an auto title"),
    Command("", "act('title_all')", "Title all untitled sessions"),
    Command("", "act('renew')", "Title all untitled and stale sessions"),
    Command("ctrl+t", "act('pin')", "Pin and keep a copy, or unpin"),
    Command("ctrl+x", "act('hide')", "Hide, or unhide"),
    Command("ctrl+z", "act('undo')", "Undo"),
    Command("ctrl+shift+z", "act('redo')", "Redo"),
    Command("ctrl+e", "act('export')", "Export to a file"),
    Command("ctrl+y", "act('copy')", "Copy the resume command"),
    Command("ctrl+k", "commands", "List the commands"),
    Command("f1", "help", "Help"),
    Command("escape", "leave", "Cancel, go back or leave"),
)
_OTHER_KEYS = {
    "ctrl+c": "quit",
    "up": "move(-1)",
    "down": "move(1)",
    "shift+up": "select(-1)",
    "shift+down": "select(1)",
    "pageup": "page(-1)",
    "pagedown": "page(1)",
}
_FOOTER = (
    "Enter resume  ^D other agent  Tab read  ^A all or this project  ^N ^P match",
    "^R rename  ^G title  ^T pin  ^X hide  ^S select  ^Z undo  ^K commands  F1 help",
)
_FILTERS = {
    "agent:codex": "One agent's sessions",
    "in:shop": "In a folder with this in its path",
    "branch:main": "On a git branch",
    "since:2w": "Also until:, with dates, monday, 3h or 5m",
    "file:cart.py": "Sessions that changed a file",
    "commit:3f9c2ab": "The session that made a commit",
    "is:short": "Also untitled, stale, waiting, pinned and hidden",
    '"a phrase"': "Exactly these words",
}


def bindings() -> list[BindingType]:
    actions = {command.keys: command.action for command in COMMANDS if command.keys}
    return [Binding(key, action, priority=True) for key, action in (actions | _OTHER_KEYS).items()]


def footer() -> Text:
    text = Text("\n".join(_FOOTER), "dim")
    text.highlight_regex(r"\^[A-Z]|Enter|Tab|F1", "not dim bold")
    return text


def command_labels() -> dict[str, str]:
    return {each.action: f"{each.description:56}{each.shown_keys}" for each in COMMANDS}


def help_page() -> Table:
    keys = {each.shown_keys: each.description for each in COMMANDS if each.keys}
    marks = {mark.sign: mark.meaning.capitalize() for mark in MARKS.values()}
    table = Table.grid(padding=(0, 2))
    for section in (
        {**keys, "Page Up, Down": "Scroll the preview"},
        _FILTERS,
        {"✓": "Selected", "★": "Pinned", **marks, "12t": "Twelve turns"},
    ):
        for name, meaning in section.items():
            table.add_row(Text(name, "bold"), Text(meaning))
        table.add_row()
    return table
