"""Kills servers, `watch` and commands at random while they rename, undo, pin and title.

Meanwhile the files of pinned sessions are deleted, damaged and synced back, and then restored.
Fails if an acknowledged name or mark, or a line of history, is lost. Linux only. The seed fixes
what each lane (a thread) does, but not how the lanes interleave.
"""

import argparse
import json
import multiprocessing
import os
import random
import signal
import socket
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from soak_agents import StandIn

# Each process is forked with the product loaded, as starting Python would take most of the time.
_PROCESSES = multiprocessing.get_context("forkserver")
_LOADED = [
    "lsp.server",
    "app.status",
    *(f"cli.commands.titles.{name}" for name in ("rename", "title", "watch")),
    *(f"cli.commands.sessions.{name}" for name in ("marks", "show")),
]
_LANES, _SESSIONS_IN_A_LANE = 3, 12
_DAMAGES_OF_A_SESSION = 5
_TRIES = 3


def _become(arguments: list[str], channel: socket.socket) -> None:
    from title_lsp.__main__ import main

    os.setpgid(0, 0)
    for stream in (0, 1):
        os.dup2(channel.fileno(), stream)
    os.dup2(os.open(Path.home() / "log", os.O_WRONLY | os.O_APPEND | os.O_CREAT), 2)
    sys.stdout = open(1, "w", closefd=False)  # noqa: SIM115
    sys.argv = ["title-lsp", *arguments]
    sys.exit(main())


class Process:
    def __init__(self, *arguments: str) -> None:
        ours, theirs = socket.socketpair()
        self._process = _PROCESSES.Process(
            target=_become, args=(list(arguments), theirs), daemon=True
        )
        self._process.start()
        theirs.close()
        self._stream = ours.makefile("rwb")
        ours.close()

    @property
    def exit_code(self) -> int | None:
        return self._process.exitcode

    def kill(self) -> None:
        """Kills its indexer too."""
        if self._process.exitcode is None and self._process.pid:
            self._process.kill()
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def output(self) -> bytes:
        """Waits for the process to end."""
        printed = b""
        with suppress(OSError), self._stream:
            printed = self._stream.read()
        self._process.join()
        return printed

    def ask(self, method: str, **params: object) -> Any:
        """The result, or None for a refusal. Raises OSError once it is killed."""
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
        self._stream.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._stream.flush()
        while header := self._stream.readline():
            size = int(header.split()[1]) if header.endswith(b"\n") else 1
            while self._stream.readline().strip():
                pass
            if len(body := self._stream.read(size)) == size and "id" in (reply := json.loads(body)):
                return reply.get("result")
        raise BrokenPipeError


class Expected:
    """What a session may show, given what was acknowledged and what was cut off since."""

    def __init__(self, agent: StandIn) -> None:
        self.agent, self.id = agent, agent.id
        self.states: dict[str, set[object]] = {"name": {None}, "pinned": {False}, "hidden": {False}}

    def check(self, field: str, found: object) -> None:
        if found not in self.states[field]:
            raise AssertionError(f"{self.id}: {field} is {found!r}, not in {self.states[field]}")

    def change(self, field: str, value: object, act: Callable[[], Any]) -> Any:
        self.states[field].add(value)
        if result := act():
            if isinstance(result, dict) and field == "name" and "restored" not in result:
                self.check(field, _typed(result.get("previous", {})))
            self.states[field] = {value}
        return result


def _typed(row: dict[str, Any]) -> str | None:
    return row["title"] if row.get("titleSource") == "manual" else None


class Killer:
    def __init__(self, chance: random.Random, counts: Counter[str]) -> None:
        self._chance, self._counts = chance, counts
        self._command_seconds = 0.3

    @contextmanager
    def within(self, process: Process, seconds: float) -> Iterator[None]:
        (timer := threading.Timer(self._chance.uniform(0, seconds), process.kill)).start()
        with suppress(OSError):
            yield
        process.output()
        timer.cancel()
        self._counts["kills"] += process.exit_code == -signal.SIGKILL

    def command(self, *arguments: str) -> bool:
        """Returns whether the command succeeded before it was killed."""
        started, command = time.monotonic(), Process(*arguments)
        with self.within(command, 1.2 * self._command_seconds):
            pass
        ended = command.exit_code == 0
        # Follow the machine's speed, so that kills fall anywhere in a command.
        self._command_seconds = time.monotonic() - started if ended else 1.1 * self._command_seconds
        return ended


class KeptLane:
    """Damages pinned sessions and resumes them, while the other lanes' processes copy them too."""

    def __init__(self, home: Path, seed: str) -> None:
        self.counts = Counter[str]()
        self._home, self._chance = home, random.Random(seed)
        self._killer = Killer(self._chance, self.counts)

    def run(self, is_over: Callable[[], bool]) -> None:
        while not (is_over() and self.counts["restores"]):
            name, seed = self._chance.choice(["qwen", "claude"]), self._chance.random()
            agent = StandIn(self._home, name, random.Random(seed))
            for _ in range(_DAMAGES_OF_A_SESSION):
                self._round(agent)
                if is_over():
                    break

    def _round(self, agent: StandIn) -> None:
        agent.talk()
        self._killer.command("pin", agent.id)
        # Only what was there when a pin was acknowledged is sure to be in the copy.
        if not any(_succeeds("pin", agent.id) for _ in range(_TRIES)):
            raise AssertionError(f"{agent.id} cannot be pinned")
        kept, how = agent.stored(), agent.damage()
        if how in ("deleted", "emptied", "synced back") and self._chance.random() < 0.5:
            before, how = len(agent.said), f"{how} and continued"
            agent.talk(still_open=True)
            kept += agent.said[before:]
        if self._chance.random() < 0.3:
            self._killer.command("unpin", agent.id)
        self._resume(agent, killed_within=0.1)
        shown = Process("show", agent.id, "--json").output().decode()
        if lost := [text for text in kept if json.dumps(text) not in shown]:
            raise AssertionError(f"{agent.id} was {how}, and `show` lacks {lost}")
        if not any(self._resume(agent) for _ in range(_TRIES)):
            raise AssertionError(f"{agent.id} was {how}, and cannot be resumed")
        if lost := [text for text in kept if text not in agent.stored()]:
            raise AssertionError(f"{agent.id} was {how}, and the restored file lacks {lost}")
        self.counts["restores"] += 1

    def _resume(self, agent: StandIn, killed_within: float | None = None) -> bool:
        server = Process("serve", "--model", "builtin")
        server.ask("initialize", capabilities={})
        resume = partial(server.ask, "session/resume", sessionId=agent.id)
        result = None if killed_within else resume()
        with self._killer.within(server, killed_within or 0):
            if killed_within:
                resume()
        return bool(result)


def _succeeds(*arguments: str) -> bool:
    (command := Process(*arguments)).output()
    return command.exit_code == 0


class Lane:
    """Starts one process after another. Only it names and marks its sessions."""

    def __init__(self, home: Path, seed: str) -> None:
        self.counts = Counter[str]()
        self._chance, self._names = random.Random(seed), 0
        agents = ("qwen", "claude", "claude") * (_SESSIONS_IN_A_LANE // 3)
        self.sessions = [
            Expected(StandIn(home, agent, random.Random(f"{seed} {n}")))
            for n, agent in enumerate(agents)
        ]
        self._killer = Killer(self._chance, self.counts)

    def run(self, kills: int, renames: int) -> None:
        while self.counts["kills"] < kills or self.counts["renames"] < renames:
            is_behind = self.counts["renames"] * kills <= self.counts["kills"] * renames
            if is_behind:
                self._serve()
            else:
                self._chance.choices([self._command, self._watch], [15, 1])[0]()

    def _serve(self) -> None:
        server = Process("serve", "--model", "builtin")
        server.ask("initialize", capabilities={})
        for _ in range(self._chance.randrange(120)):
            self._request(server)
        with self._killer.within(server, 0.1):
            while True:
                self._request(server)

    def _request(self, server: Process) -> None:
        session, kind = self._chance.choice(self.sessions), self._chance.random()
        if kind < 0.85:
            name = self._new_name()
            result = session.change(
                "name", name, lambda: server.ask("session/rename", sessionId=session.id, title=name)
            )
            self.counts["renames" if result else "refusals"] += 1
            if result and kind < 0.08:
                previous = _typed(result.get("previous", {}))
                undone = session.change(
                    "name", previous, lambda: server.ask("session/undo", sessionId=session.id)
                )
                self.counts["undos" if undone else "refusals"] += 1
        elif kind < 0.98:
            field, value = self._chance.choice(["pinned", "hidden"]), self._chance.random() < 0.5
            row = session.change(
                field,
                value,
                lambda: server.ask("session/mark", sessionId=session.id, **{field: value}),
            )
            for mark in ("pinned", "hidden") if row else ():
                session.check(mark, row.get(mark, False))
            self.counts["marks" if row else "refusals"] += 1
        else:
            run = [{"scope": "all", "redo": True}]
            server.ask("workspace/executeCommand", command="title-lsp.titleAll", arguments=run)

    def _command(self) -> None:
        session, name = self._chance.choice(self.sessions), self._new_name()
        field, value, *arguments = self._chance.choice(
            [
                *[("name", name, "rename", session.id, name)] * 3,
                ("pinned", True, "pin", session.id),
                ("pinned", False, "unpin", session.id),
                ("", None, "title", "--all", "--yes", "--redo", "--model", "builtin"),
            ]
        )

        run = partial(self._killer.command, *map(str, arguments))
        if session.change(str(field), value, run) if field else run():
            self.counts["renames" if field == "name" else "marks" if field else "runs"] += 1

    def _watch(self) -> None:
        with self._killer.within(Process("watch", "--model", "builtin"), 3):
            pass

    def _new_name(self) -> str:
        self._names += 1
        return f"Name {self._names}"


def verify(sessions: list[Expected]) -> None:
    rows: dict[str, Any] = {}
    for flags in (["--hidden"], []):
        printed = Process("list", "--all", "--json", *flags).output()
        rows |= {row["sessionId"]: row for row in json.loads(printed)["sessions"]}
    for session in sessions:
        row, agent = rows[session.id], session.agent
        session.check("name", name := _typed(row))
        for mark in ("pinned", "hidden"):
            session.check(mark, row.get(mark, False))
        if agent.resumed() != agent.said:
            raise AssertionError(
                f"{session.id}: {len(agent.resumed())} of {len(agent.said)} resume"
            )
        if name and not row["held"] and agent.last_name() != name:
            raise AssertionError(f"{session.id}: the agent's file lacks {name}")


def soak(home: Path, seed: int, kills: int, renames: int) -> Counter[str]:
    lanes = [Lane(home, f"{seed} {number}") for number in range(_LANES)]
    sessions, chance = [s for lane in lanes for s in lane.sessions], random.Random(seed)
    counts, kept = Counter[str](), KeptLane(home, f"{seed} kept")
    with ThreadPoolExecutor(_LANES + 1) as threads:
        runs = [
            threads.submit(lane.run, -(-kills // _LANES), -(-renames // _LANES)) for lane in lanes
        ]
        keeping = threads.submit(kept.run, lambda: all(run.done() for run in runs))
        while not keeping.done():
            chance.choice(sessions).agent.act()
            counts["acts of agents"] += 1
            time.sleep(chance.uniform(0, 0.2))
            for run in [*runs, keeping]:
                if run.done() and (error := run.exception()):
                    for lane in lanes:
                        lane.counts.update(kills=kills, renames=renames)
                    raise error
        keeping.result()
    verify(sessions)
    if "Traceback" in (log := (home / "log").read_text()):
        raise AssertionError(log[log.index("Traceback") :][:3000])
    counts["lines of history"] = sum(len(session.agent.said) for session in sessions)
    return sum((lane.counts for lane in lanes), counts + kept.counts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", action="store_true", help="2,000 kills and 20,000 renames")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a new folder for the home, which then stays")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (home := (options.keep or Path(scratch)).absolute()).mkdir(exist_ok=True)
        os.environ.clear()
        os.environ.update(HOME=str(home), PATH=os.defpath, LANG="C.UTF-8")
        _PROCESSES.set_forkserver_preload(["__main__", *(f"title_lsp.{name}" for name in _LOADED)])
        counts = soak(home, options.seed, *((2000, 20_000) if options.long else (15, 90)))
    print("Nothing was lost:", ", ".join(f"{n} {what}" for what, n in sorted(counts.items())))


if __name__ == "__main__":
    main()
