"""Times title-lsp and its peers on one generated history, and prints ratios. Linux only."""

import argparse
import json
import shutil
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from history import COMMON_WORD, FORMATS, RARE_WORDS, History, project_folder, save
from probe import (
    BARE_PYGLS,
    TITLE_LSP,
    Server,
    bytes_read,
    command_seconds,
    medians,
    peak_megabytes,
    seconds,
)

SESSIONS = 1000
LARGE = 100 * 2**20
REQUEST_RUNS = 101
EXCHANGE = [{"role": "user", "text": "Add a retry"}, {"role": "assistant", "text": "Added."}]


def report(work: str, figure: str, required: str = "", met: bool | None = None) -> None:
    verdict = {True: "met", False: "MISSED", None: ""}[met]
    print(f"| {work} | {figure} | {required} | {verdict} |", flush=True)


def ratio(work: str, ours: float, theirs: float, peer: str, most: float) -> None:
    figure = f"{ours / theirs:.2f}x: {ours * 1000:.1f} ms against {theirs * 1000:.1f} ms"
    report(work, figure, f"{most}x {peer}", ours / theirs <= most)


def page_seconds(server: Server, **params: object) -> float:
    def ask() -> None:
        assert len(server.request("session/list", limit=50, **params)["sessions"]) == 50

    return medians(REQUEST_RUNS, partial(seconds, ask))[0]


def start(home: Path, *, cold: bool) -> Server:
    if cold:
        shutil.rmtree(home / "title-lsp", ignore_errors=True)
    return Server(home, project_folder(home))


def first_search(home: Path, sessions: int = SESSIONS) -> float:
    with start(home, cold=True) as server:
        server.indexed()
        found = server.request("session/list", scope="all", query=COMMON_WORD, limit=50)
        age = server.age
        assert found["total"] > 0.9 * sessions
        return age


def first_page(home: Path, *, cold: bool) -> float:
    with start(home, cold=cold) as server:
        server.list_until(lambda page: len(page["sessions"]) == 50)
        return server.age


class Benchmark:
    def __init__(self, scratch: Path, options: argparse.Namespace) -> None:
        self._scratch, self._options, self._runs = scratch, options, options.runs
        self._history = History()

    def _home(self, agent: str = "claude", sessions: int = SESSIONS, projects: int = 0) -> Path:
        home = self._scratch / f"{agent}-{sessions}"
        if not home.exists():
            self._history.write(home, agent, sessions, projects=projects)
        return home

    def _fast_resume(self, *query: str, cold: bool = False) -> float:
        home = self._home()
        if cold:
            shutil.rmtree(home / ".cache", ignore_errors=True)
        command = [self._options.fast_resume, "--json", "--limit", "50", *query]
        return command_seconds(command, home, home, expect="claude")

    def cold(self) -> None:
        home = self._home()
        size = sum(path.stat().st_size for path in home.glob(".claude/**/*.jsonl"))
        report("The history", f"{SESSIONS} sessions, {size / 1e6:.0f} MB")
        peer = partial(self._fast_resume, COMMON_WORD, cold=True)
        ours, theirs = medians(self._runs, partial(first_search, home), peer)
        ratio("No cache: start to a complete search", ours, theirs, "fast-resume", 2.5)

    def formats(self) -> None:
        for agent in FORMATS:
            [taken] = medians(self._runs, partial(first_search, self._home(agent)))
            report(f"No cache: start to a complete search, {agent}", f"{taken * 1000:.0f} ms")

    def warm(self) -> None:
        def bare() -> float:
            with Server(home, home, [sys.executable, "-c", BARE_PYGLS]) as server:
                return server.age

        home = self._home()
        with start(home, cold=False) as server:
            server.settle()
        ours, theirs = medians(self._runs, partial(first_page, home, cold=False), bare)
        ratio("Warm: start to 50 rows", ours, theirs, "bare pygls", 1.8)

    def running(self) -> None:
        self._fast_resume()
        with start(self._home(), cold=False) as server:
            server.settle()
            for work, query, most in [
                ("50 rows", "", 0.2),
                ("a search that every session matches", COMMON_WORD, 0.3),
                ("a search for two words", RARE_WORDS, 0.3),
            ]:
                [theirs] = medians(self._runs, partial(self._fast_resume, *filter(None, [query])))
                ours = page_seconds(server, scope="all", query=query)
                ratio(f"Running: {work}", ours, theirs, "fast-resume", most)

    def command(self) -> None:
        home = self._home("qwen", 300, projects=1)
        quiet = {"privacy": {"usageStatisticsEnabled": False}, "telemetry": {"enabled": False}}
        (home / ".qwen" / "settings.json").write_text(json.dumps(quiet))
        run = partial(command_seconds, home=home, cwd=project_folder(home), expect="sessionId")
        ours = partial(run, [TITLE_LSP, "list", "--json"])
        ours()
        qwen = [self._options.qwen, "sessions", "list", "--json", "--limit", "300"]
        our_time, their_time = medians(self._runs, ours, partial(run, qwen))
        ratio("`list --json`, 300 sessions", our_time, their_time, "Qwen Code", 0.5)

    def turn(self) -> None:
        numbers = count()

        def timed_turn(name: str) -> float:
            messages = [{**message, "id": str(next(numbers))} for message in EXCHANGE]
            return seconds(
                lambda: server.request("session/turn", sessionId=name, messages=messages)
            )

        with start(self._scratch / "fed", cold=True) as server:
            filler = [*EXCHANGE, {"role": "tool", "text": "x" * (LARGE // 2000)}] * 100
            for _ in range(20):
                server.request("session/turn", sessionId="large", messages=filler)
            server.settle()
            large, empty = medians(
                REQUEST_RUNS, partial(timed_turn, "large"), partial(timed_turn, "empty")
            )
        ratio("`session/turn` on 100 MB", large, empty, "an empty session", 2)

    def append(self) -> None:
        home = self._scratch / "append"
        talk = self._history.conversation(project_folder(home), 0, turns=11_000)
        size = save(home, "claude", talk).stat().st_size

        def heard() -> float:
            time.sleep(0.5)
            title = f"Title at {time.time()}"
            save(home, "claude", talk._replace(title=title, turns=talk.turns[:1]))
            started = time.perf_counter()
            while title not in json.dumps(server.next_message()):
                pass
            return time.perf_counter() - started

        with start(home, cold=True) as server:
            server.settle()
            before = server.total(bytes_read)
            slowest = max(heard() for _ in range(self._runs))
            read = (server.total(bytes_read) - before) / self._runs
        figure = f"heard in {slowest * 1000:.0f} ms at worst; {read / 1e3:.0f} kB read"
        report(f"An append to {size / 1e6:.0f} MB", figure, "500 ms", slowest <= 0.5)

    def large(self) -> None:
        small, large = self._home(), self._home(sessions=10 * SESSIONS)
        pages = [partial(first_page, home, cold=True) for home in (small, large)]
        few, many, whole = medians(self._runs, *pages, partial(first_search, small))
        figure = f"{few * 1000:.0f} ms; {many * 1000:.0f} ms with ten times the history"
        report("No cache: the workspace's first page", figure, "no wait for the rest", many < whole)
        [tenfold] = medians(3, partial(first_search, large, 10 * SESSIONS))
        ratio("Ten times the history: indexing", tenfold, whole, "the base", 12)

        with start(small, cold=False) as server:
            server.settle()
            base = {scope: page_seconds(server, scope=scope) for scope in ("all", "workspace")}
        with start(large, cold=True) as server:
            self._while_indexing(server)
            server.settle()
            for scope, taken in base.items():
                work = f"Ten times the history: a page of {scope}"
                ratio(work, page_seconds(server, scope=scope), taken, "the base", 2)
            search = page_seconds(server, scope="all", query=COMMON_WORD)
            report("Ten times the history: a search", f"{search * 1000:.0f} ms")
            peak = server.total(peak_megabytes)
            report("Ten times the history: peak memory", f"{peak:.0f} MB", "200 MB", peak < 200)
            share = server.cpu_share(30)
            report("Idle, with 10,000 sessions", f"{share:.2%} of a core", "0.5%", share < 0.005)

    def _while_indexing(self, server: Server) -> None:
        requests: list[Callable[[], object]] = [
            partial(server.request, "session/list", scope="all", limit=50),
            partial(server.request, "session/list", scope="all", limit=50, query=RARE_WORDS),
            partial(server.request, "session/turn", sessionId="fed", messages=EXCHANGE),
            partial(server.request, "session/rename", sessionId="fed", title="Mine"),
            partial(server.request, "session/read", sessionId="fed"),
        ]
        times: list[float] = []
        while server.request("session/list", limit=1)["indexing"]:
            for request in requests:
                times.append(seconds(request))
                time.sleep(0.01)
        slow = statistics.quantiles(times, n=100, method="inclusive")[98]
        figure = f"99% of {len(times)} within {slow * 1000:.0f} ms"
        report("Requests while indexing 10,000", figure, "100 ms", slow <= 0.1)


PARTS = ("cold", "warm", "running", "command", "turn", "append", "large", "formats")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fast-resume", default="fr", help="fast-resume's `fr` executable")
    parser.add_argument("--qwen", default="qwen", help="Qwen Code's executable")
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--keep", type=Path, help="keep the history here, to use it again")
    options = parser.parse_args()
    print("| Work | Measured | At most | |\n|---|---|---|---|")
    with TemporaryDirectory() as scratch:
        benchmark = Benchmark((options.keep or Path(scratch)).absolute(), options)
        for part in options.only:
            getattr(benchmark, part)()


if __name__ == "__main__":
    main()
