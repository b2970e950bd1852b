"""Turns tool calls and their results into steps. A step's text is cut to a fixed length."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Literal, NamedTuple

from title_lsp.agents.parsing import shell
from title_lsp.json_values import as_list
from title_lsp.session import Entry, StepRole

MAX_LENGTH = 400
_ERROR_LINES = 5
# A call whose result has not come after this many more entries is taken to have none.
_MAX_WAIT = 100

Tools = Mapping[object, tuple[Literal["run", "read", "edit", "patch"], Sequence[str]]]
"""For each tool's name: what it does, and the arguments that may hold its command, path or patch.

The name `*` stands for any other tool.
"""


class Call(NamedTuple):
    """A tool call. Its steps assume that it succeeds, until a `Result` says otherwise."""

    steps: list[Entry]
    id: object = None
    command: str = ""
    """The whole command, if it may make a commit."""

    def finish(self, output: str, failed: bool, time: str | None) -> list[Entry]:
        """Its steps as they turned out, followed by the commits that it made."""
        steps = [step._replace(changed=False) for step in self.steps] if failed else self.steps
        commits = shell.commits_made(self.command, output, failed) if self.command else []
        return steps + [step for commit in commits for step in _step("commit", commit, time)]


class Result(NamedTuple):
    id: object
    output: str
    failed: bool
    """The call failed, or was refused or cancelled."""
    time: str | None


Event = Entry | Call | Result


class EntryLog:
    """Collects entries, and matches each result with its call."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self._open: list[tuple[int, Call]] = []
        """The calls that wait for a result, each with the end of its steps."""

    def add(self, events: Iterable[Event]) -> int:
        """Returns the number of entries added."""
        entries, before = self.entries, len(self.entries)
        for event in events:
            if isinstance(event, Entry):
                entries.append(event)
            elif isinstance(event, Result):
                self._finish(event)
            else:
                entries += event.steps
                if event.id and (event.command or any(step.changed for step in event.steps)):
                    self._open.append((len(entries), event))
            while self._open and len(entries) > self._open[0][0] + _MAX_WAIT:
                del self._open[0]
        return len(entries) - before

    @property
    def is_waiting(self) -> bool:
        """False if no result can change anything, so that a reader can skip them."""
        return bool(self._open)

    def _finish(self, result: Result) -> None:
        for index, (end, call) in enumerate(self._open):
            if call.id == result.id:
                steps = call.finish(result.output, result.failed, result.time)
                count = len(call.steps)
                self.entries[end - count : end] = steps[:count]
                self.entries += steps[count:]
                del self._open[index]
                return


def tool_call(
    tools: Tools, name: object, arguments: object, time: str | None, call_id: object = None
) -> Call:
    """`arguments` is an object, or the tool's only argument as text."""
    kind, keys = (isinstance(name, str) and tools.get(name)) or tools.get("*", ("read", ()))
    value = arguments if keys and kind == "patch" else None
    if isinstance(arguments, dict):
        value = next(filter(None, map(arguments.get, keys)), None)
    if kind == "run":
        return shell_call(value, time, call_id)
    paths = shell.patched_files(value) if kind == "patch" else as_list(value)
    return Call([step for path in paths for step in file_step(path, time, kind != "read")], call_id)


def shell_call(command: object, time: str | None, call_id: object = None) -> Call:
    if not isinstance(command, str):
        return Call([])
    steps = [] if command.startswith("apply_patch") else _step("command", command, time)
    for path in shell.written_files(command):
        steps += file_step(path, time, changed=True)
    return Call(steps, call_id, command if shell.may_commit(command) else "")


def command_step(command: object, time: str | None) -> list[Entry]:
    """For a command whose result is not recorded."""
    return shell_call(command, time).steps


def file_step(path: object, time: str | None, changed: bool = False) -> list[Entry]:
    return _step("file", path, time, changed)


def error_step(output: object, time: str | None) -> list[Entry]:
    """The first lines of a failed tool's or command's output."""
    lines = output[: 8 * MAX_LENGTH].splitlines() if isinstance(output, str) else []
    return _step("error", "\n".join(islice(filter(str.strip, lines), _ERROR_LINES)), time)


def _step(role: StepRole, text: object, time: str | None, changed: bool = False) -> list[Entry]:
    """No entry for a value that is missing or of the wrong type."""
    if not isinstance(text, str) or not (text := text.strip()):
        return []
    if len(text) > MAX_LENGTH:
        # Drop the cut word too, because masking would not recognise half a secret.
        head = text[:MAX_LENGTH].rsplit(maxsplit=1)
        text = (head[0] if len(head) > 1 else "") + "…"
    return [Entry(role, text, time, changed)]
