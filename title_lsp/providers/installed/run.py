"""One run of an agent's program, in an empty folder, under the supervisor."""

import asyncio
import json
import sys
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from title_lsp.agents.table import AGENTS
from title_lsp.json_values import objects, parse_json


class AgentFailed(Exception):
    """The argument is the agent's own error message."""

    def __init__(self, words: object, status: object = None) -> None:
        super().__init__(words)
        self.status = status if isinstance(status, int) else None


class Unusable(Exception):
    """The agent cannot be a model as it is set up. The argument says why, and what to do."""


class Ended(NamedTuple):
    code: int
    output: str
    errors: str

    def last(self, kind: str) -> dict[str, Any]:
        """The last event of this type, or an empty one."""
        return next((event for event in self.events()[::-1] if event.get("type") == kind), {})

    def events(self) -> list[dict[str, Any]]:
        # Not splitlines: JSON may hold a raw U+2028. A verbose Claude Code prints one array.
        values = map(parse_json, self.output.split("\n"))
        return [event for value in values for event in objects(value)]

    def failure(self) -> AgentFailed:
        """For a run that ended without the event that it should give."""
        words = self.errors.strip() or self.output.strip() or f"it ended with code {self.code}"
        return AgentFailed(words.partition("\nUsage:")[0])


class Program(NamedTuple):
    path: str
    cwd: Path
    """Empty, and always the same, since agents keep notes on each folder that they run in."""
    env: Mapping[str, str]

    def home(self, agent: str) -> Path:
        row = AGENTS[agent]
        return Path(self.env.get(row.home_variables[0]) or f"~/{row.home}").expanduser()


class Run:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._files: dict[str, str] = {}
        self.folder = program.cwd.parent / uuid.uuid4().hex
        """Private to this run. It exists only while the program runs."""

    def file(self, name: str, text: str) -> str:
        """The path at which the program will find `text`."""
        self._files[name] = text
        return str(self.folder / name)

    async def finish(
        self, arguments: Sequence[str], given: str = "", env: Mapping[str, str] | None = None
    ) -> Ended:
        """Cancelling this ends the program, and waits until it has gone."""
        cwd = self._program.cwd
        # A home folder that is a repository must not be taken for the project.
        location = {"PWD": str(cwd), "GIT_CEILING_DIRECTORIES": str(cwd.parent)}
        job = {
            "argv": [self._program.path, *arguments],
            "cwd": str(cwd),
            "env": {**self._program.env, **location, **(env or {})},
            "folder": str(self.folder),
            "files": {**self._files, "input": given},
        }
        # -P keeps this folder off the import path. In a new session, it does not get our Ctrl-C.
        supervisor = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", str(Path(__file__).with_name("supervisor.py"))),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
            cwd=cwd,
            start_new_session=True,
        )
        assert supervisor.stdin
        assert supervisor.stdout
        try:
            supervisor.stdin.write(json.dumps(job).encode() + b"\n")
            outcome = parse_json(await supervisor.stdout.read())
        finally:
            supervisor.stdin.close()
            await supervisor.stdout.read()
            await supervisor.wait()
        match outcome:
            # A launcher exits with these when `node` is not on the editor's PATH.
            case [None | 126 | 127, _, cause]:
                raise OSError(cause)
            case [int(code), str(output), str(errors)]:
                return Ended(code, output, errors)
        raise AgentFailed("it was stopped from outside")
