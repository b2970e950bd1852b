"""Times title-lsp and its peers on one generated history, and prints ratios. Linux only."""

import argparse
import json
import runpy
import shutil
import statistics
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from history import (
    COMMON_WORD,
    FORMATS,
    RARE_WORDS,
    TURNS,
    History,
    project_folder,
    save,
)
from probe import (
    BARE_PYGLS,
    TITLE_LSP,
    Server,
    bytes_read,
    command_seconds,
    cpu_seconds,
    medians,
    peak_megabytes,
    seconds,
)

SESSIONS = 1000
MANY, MOST = 10 * SESSIONS, 50 * SESSIONS
LONG_SESSION = 10_000
APPENDS = 15
LARGE = 100 * 2**20
REQUEST_RUNS = 101
OTHER_HOMES = ("first-four-tools", "opencode", "copilot", "pi", "vscode", "cline", "cursor")
HEADING = "| Work | title-lsp | Compared with | Ratio | Budget |\n|---|---|---|---|---|"
AFTER_A_CHANGE = "the first ranked query after a change"
EXCHANGE = [{"role": "user", "text": "Add a retry"}, {"role": "assistant", "text": "Added."}]


def report(
    work: str, ours: str, peer: str = "", times: str = "", budget: str = "", met: bool = True
) -> None:
    verdict = budget if met else f"{budget}: missed"
    print(f"| {work} | {ours} | {peer} | {times} | {verdict} |".replace("|  ", "| "), flush=True)


def duration(taken: float) -> str:
    return f"{taken:.2f} s" if taken >= 1 else f"{taken * 1000:.3g} ms"


def ratio(work: str, ours: float, theirs: float, peer: str, budget: float | None = None) -> None:
    """The ratio is that of the figures as shown."""
    ours, theirs = float(f"{ours:.3g}"), float(f"{theirs:.3g}")
    figures = duration(ours), f"{peer}, {duration(theirs)}", f"{ours / theirs:.2f}x"
    report(work, *figures, f"{budget}x" if budget else "", not budget or ours / theirs <= budget)


def page_seconds(server: Server, **params: object) -> float:
    def ask() -> None:
        assert len(server.request("session/list", limit=50, **params)["sessions"]) == 50

    return medians(REQUEST_RUNS, partial(seconds, ask))[0]


def misspelled(words: list[str]) -> Iterator[str]:
    """Five words, one with two letters swapped. None is in the three queries before."""
    endless = cycle(words)
    while True:
        first, second, *rest = islice(endless, 5)
        yield " ".join([first, second[:2] + second[3] + second[2] + second[4:], *rest])


def ranked_seconds(server: Server, words: list[str], *, changing: bool = False) -> float:
    """With `changing`, the index changes before each query, so that no cache applies."""
    queries = misspelled(words)

    def ask() -> float:
        if changing:
            server.request("session/turn", sessionId="fed", messages=EXCHANGE)
            time.sleep(0.3)
        started = time.perf_counter()
        page = server.request("session/search", query=next(queries), scope="all", limit=20)
        taken = time.perf_counter() - started
        assert sum(bool(row["matches"]) for row in page["sessions"]) == 20
        return taken

    return medians(11 if changing else 41, ask)[0]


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
        self._vocabularies = {
            "20 ranked rows for five words with a typo": self._history.frequent,
            "the same, if nearly every session has each word": self._history.commonest,
        }

    def _home(
        self, agent: str = "claude", sessions: int = SESSIONS, projects: int = 0, turns: int = TURNS
    ) -> Path:
        home = self._scratch / f"{agent}-{sessions}-{turns}"
        if not home.exists():
            self._history.write(home, agent, sessions, projects or sessions // 50, turns)
            if sessions == MANY:
                homes = runpy.run_path(str(Path(__file__).parents[1] / "tests/support/homes.py"))
                for name in OTHER_HOMES:
                    homes["install_home"](home, name)
        return home

    def _fast_resume(self, *query: str, cold: bool = False, limit: int = 50) -> float:
        home = self._home()
        if cold:
            shutil.rmtree(home / ".cache", ignore_errors=True)
        command = [self._options.fast_resume, "--json", "--limit", str(limit), *query]
        return command_seconds(command, home, home, expect="claude")

    def cold(self) -> None:
        home = self._home()
        size = sum(path.stat().st_size for path in home.glob(".claude/**/*.jsonl"))
        report("The history", f"{SESSIONS} sessions, {size / 1e6:.0f} MB")
        peer = partial(self._fast_resume, COMMON_WORD, cold=True)
        ours, theirs = medians(self._runs, partial(first_search, home), peer)
        work = "No cache: start to a complete search"
        ratio(work, ours, theirs, "fast-resume's first run", 2.5)

    def formats(self) -> None:
        for agent in [name for name in FORMATS if name != "claude"]:
            taken = first_search(self._home(agent))
            report(f"No cache: start to a complete search, {agent}", duration(taken))

    def warm(self) -> None:
        def bare() -> float:
            with Server(home, home, [sys.executable, "-c", BARE_PYGLS]) as server:
                return server.age

        home = self._home()
        with start(home, cold=False) as server:
            server.settle()
        ours, theirs = medians(self._runs, partial(first_page, home, cold=False), bare)
        ratio("Warm: start to 50 rows", ours, theirs, "A bare pygls server", 1.8)

    def running(self) -> None:
        self._fast_resume()
        with start(self._home(), cold=False) as server:
            server.settle()
            for work, query, most in [
                ("50 rows", "", 0.2),
                ("a search that every session matches", COMMON_WORD, 0.3),
                ("a search for two words", RARE_WORDS, 0.3),
            ]:
                peer = partial(self._fast_resume, *filter(None, [query]))
                page = partial(page_seconds, server, scope="all", query=query)
                ours, theirs = medians(self._runs, page, peer)
                ratio(f"Running: {work}", ours, theirs, "fast-resume's warm command", most)
            for work, words in self._vocabularies.items():
                peer = partial(self._ranked_by_fast_resume, misspelled(words))
                ours, theirs = medians(self._runs, partial(ranked_seconds, server, words), peer)
                ratio(f"Running: {work}", ours, theirs, "fast-resume's warm command")
            changed = ranked_seconds(server, self._history.frequent, changing=True)
            report(f"Running: {AFTER_A_CHANGE}", duration(changed))

    def _ranked_by_fast_resume(self, queries: Iterator[str]) -> float:
        return self._fast_resume(next(queries), limit=20)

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
        ratio("`session/turn` on 100 MB", large, empty, "An empty session", 2)

    def append(self) -> None:
        home = Path(mkdtemp(dir=self._scratch))
        talk = self._history.conversation(project_folder(home), 0, turns=11_000)
        size = save(home, "claude", talk).stat().st_size

        def heard() -> float:
            time.sleep(0.5)
            title = f"Title at {time.time()}"
            save(home, "claude", talk.go_on(title))
            started = time.perf_counter()
            while title not in json.dumps(server.next_message()):
                pass
            return time.perf_counter() - started

        with start(home, cold=True) as server:
            server.settle()
            before = server.total(bytes_read)
            slowest = max(heard() for _ in range(self._runs))
            read = (server.total(bytes_read) - before) / self._runs
        figure = f"{duration(slowest)} at worst; {read / 1e3:.0f} kB read"
        work = f"An append to {size / 1e6:.0f} MB, until the editor hears"
        report(work, figure, budget="500 ms", met=slowest <= 0.5)

    def read(self) -> None:
        home = Path(mkdtemp(dir=self._scratch))
        talk = self._history.conversation(project_folder(home), 0, turns=LONG_SESSION // 2)
        save(home, "claude", talk)
        with start(home, cold=True) as server:
            server.settle()
            read = partial(server.request, "session/read", sessionId=talk.id, limit=100)
            opening = seconds(read)
            cursors = [None]
            while cursor := read(cursor=cursors[-1]).get("nextCursor"):
                cursors.append(cursor)
            assert len(cursors) == LONG_SESSION // 100
            pages = [partial(seconds, partial(read, cursor=cursors[place])) for place in (0, -1)]
            first, last = medians(21, *pages)
        report("Opening a session of 10,000 messages", duration(opening))
        ratio("Its last page of 100 messages", last, first, "Its first", 1.5)

    def scale(self) -> None:
        (append, page), (appends, pages) = map(self._at_scale, (SESSIONS, MOST))
        ratio("50,000 sessions: processor time of an append", appends, append, "At 1,000", 1.5)
        for work, taken in pages.items():
            ratio(f"50,000 sessions: {work}", taken, page[work], "At 1,000", 2)

    def _at_scale(self, sessions: int) -> tuple[float, dict[str, float]]:
        home = self._home(sessions=sessions, turns=1)
        talk = self._history.conversation(project_folder(home, 1), 0, turns=1)
        talk = talk._replace(id=str(uuid.uuid4()))

        def append() -> float:
            before, title = server.total(cpu_seconds), f"Title at {time.time()}"
            save(home, "claude", talk.go_on(title))
            while title not in json.dumps(server.next_message()):
                pass
            time.sleep(0.3)
            return server.total(cpu_seconds) - before

        def changed_page() -> float:
            append()
            return seconds(partial(server.request, "session/list", scope="all", limit=50))

        with Server(home, project_folder(home, 1)) as server:
            server.settle()
            return medians(APPENDS, append)[0], {
                "a page of all projects": page_seconds(server, scope="all"),
                "the same after an append": medians(APPENDS, changed_page)[0],
                "a page of the workspace": page_seconds(server, scope="workspace"),
            }

    def everything(self) -> None:
        home = self._home(sessions=MANY)
        shutil.rmtree(home / "title-lsp", ignore_errors=True)
        command = [TITLE_LSP, "list", "--all", "--json"]
        first, second = (command_seconds(command, home, home, expect="label") for _ in range(2))
        ratio("10,000 sessions: `list --all --json` again", second, first, "With no cache", 0.3)

    def large(self) -> None:
        small, large = self._home(), self._home(sessions=MANY)
        pages = [partial(first_page, home, cold=True) for home in (small, large)]
        few, many, whole = medians(3, *pages, partial(first_search, small))
        work, peer = "10,000 sessions, no cache: the first page", f"At 1,000, {duration(few)}"
        report(work, duration(many), peer, budget="No wait for the rest", met=many < whole)
        tenfold = first_search(large, MANY)
        ratio("10,000 sessions, no cache: a complete search", tenfold, whole, "At 1,000", 12)

        with start(small, cold=False) as server:
            server.settle()
            base = {scope: page_seconds(server, scope=scope) for scope in ("all", "workspace")}
            ranked = [ranked_seconds(server, words) for words in self._vocabularies.values()]
        with start(large, cold=True) as server:
            early_peak = self._while_indexing(server)
            server.settle()
            for scope, work in (("all", "all projects"), ("workspace", "the workspace")):
                taken = page_seconds(server, scope=scope)
                ratio(f"10,000 sessions: a page of {work}", taken, base[scope], "At 1,000", 2)
            search = page_seconds(server, scope="all", query=COMMON_WORD)
            report("10,000 sessions: a search that every session matches", duration(search))
            for (work, words), taken in zip(self._vocabularies.items(), ranked, strict=True):
                ours = ranked_seconds(server, words)
                budget = 5 if words is self._history.frequent else None
                ratio(f"10,000 sessions: {work}", ours, taken, "At 1,000", budget)
            changed = ranked_seconds(server, self._history.frequent, changing=True)
            report(f"10,000 sessions: {AFTER_A_CHANGE}", duration(changed))
            peak = max(early_peak, server.total(peak_megabytes))
            work = "10,000 sessions: peak memory, all processes"
            report(work, f"{peak:.0f} MB", budget="200 MB", met=peak < 200)
            self._idle(server)

    def _idle(self, server: Server) -> None:
        described = server.request("session/describe")["agents"]
        agents = sum(
            bool(server.request("session/list", scope="all", agents=[name], limit=1)["total"])
            for name in {agent["name"] for agent in described} - {"editor"}
        )
        server.settle()
        share = server.cpu_share(20)
        work = f"10,000 sessions: idle, with {agents} agents present"
        report(work, f"{share:.2%} of a core", budget="0.5%", met=share < 0.005)

    def _while_indexing(self, server: Server) -> float:
        """Returns the peak memory, including the helpers'."""
        requests: list[Callable[[], object]] = [
            partial(server.request, "session/list", scope="all", limit=50),
            partial(server.request, "session/list", scope="all", limit=50, query=RARE_WORDS),
            partial(server.request, "session/turn", sessionId="fed", messages=EXCHANGE),
            partial(server.request, "session/rename", sessionId="fed", title="Mine"),
            partial(server.request, "session/read", sessionId="fed"),
        ]
        times: list[float] = []
        peak = 0.0
        while server.request("session/list", limit=1)["indexing"]:
            for request in requests:
                times.append(seconds(request))
                time.sleep(0.01)
            peak = max(peak, server.total(peak_megabytes))
        slow = statistics.quantiles(times, n=100, method="inclusive")[98]
        figure = f"99% of {len(times)} within {slow * 1000:.0f} ms"
        report("10,000 sessions: requests while indexing", figure, budget="100 ms", met=slow <= 0.1)
        return peak


PARTS = (
    *("cold", "formats", "warm", "running", "command", "turn", "append", "read"),
    *("large", "everything", "scale"),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fast-resume", default="fr", help="fast-resume's `fr` executable")
    parser.add_argument("--qwen", default="qwen", help="Qwen Code's executable")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--keep", type=Path, help="keep the history here, to use it again")
    options = parser.parse_args()
    print(HEADING)
    with TemporaryDirectory() as scratch:
        benchmark = Benchmark((options.keep or Path(scratch)).absolute(), options)
        for part in options.only:
            getattr(benchmark, part)()


if __name__ == "__main__":
    main()
