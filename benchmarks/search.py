"""Counts how often a half-remembered query finds its session, here and in fast-resume.

DATA is JSONL, one conversation a line:
{"id", "source": {"repo"}, "reference", "messages": [{"role", "text"}]}.
The queries are in search_queries.tsv.
"""

import argparse
import csv
import json
import subprocess
import uuid
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from history import Conversation, Turn, project_folder, save
from probe import Server, environment

TOP = 5


class Query(NamedTuple):
    kind: str
    half: str
    session: str
    text: str


def read_queries(path: Path) -> list[Query]:
    lines = [line for line in path.read_text("utf-8").splitlines() if not line.startswith("#")]
    return [Query(*row) for row in csv.reader(lines[1:], delimiter="\t", quoting=csv.QUOTE_NONE)]


def session_id(name: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, name))


def write_home(home: Path, data: Path, *, titled: bool) -> None:
    """As Claude Code sessions, a project to a repository, in an order that says nothing."""
    rows = [json.loads(line) for line in data.read_text("utf-8").split("\n") if line.strip()]
    repositories = sorted({row["source"]["repo"] for row in rows})
    for day, row in enumerate(sorted(rows, key=lambda row: session_id(row["id"]))):
        time = f"{datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=day):%FT%T}.000Z"
        turns = [
            Turn(time, text * (role == "user"), None, text * (role != "user"))
            for role, text in ((each["role"], each["text"]) for each in row["messages"])
        ]
        folder = project_folder(home, repositories.index(row["source"]["repo"]))
        title = row["reference"] if titled else None
        save(home, "claude", Conversation(session_id(row["id"]), str(folder), title, turns))


def groups(queries: list[Query]) -> Iterator[tuple[str, list[Query]]]:
    yield "all", queries
    for half in dict.fromkeys(query.half for query in queries):
        yield half, [query for query in queries if query.half == half]
    for kind in dict.fromkeys(query.kind for query in queries):
        yield kind, [query for query in queries if query.kind == kind]


def figures(queries: list[Query], found: dict[Query, list[str]]) -> str:
    counts = (sum(session_id(q.session) in found[q][:top] for q in queries) for top in (1, TOP))
    return " | ".join(f"{count} ({count / len(queries):.0%})" for count in counts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--fast-resume", default="fr", help="fast-resume's `fr` executable")
    parser.add_argument("--titled", action="store_true", help="give each its reference title")
    parser.add_argument("--misses", action="store_true", help="list the tuning half's misses")
    options = parser.parse_args()
    queries = read_queries(Path(__file__).with_name("search_queries.tsv"))

    def ours(text: str) -> list[str]:
        page = server.request("session/search", query=text, scope="all", limit=TOP)
        return [row["sessionId"] for row in page["sessions"]]

    def theirs(text: str) -> list[str]:
        command = [options.fast_resume, "--json", "--limit", str(TOP), "--", text]
        output = subprocess.check_output(command, cwd=home, env=environment(home))
        return [row["id"] for row in json.loads(output)["sessions"]]

    def ask(search: Callable[[str], list[str]]) -> dict[Query, list[str]]:
        return {query: search(query.text) for query in queries}

    with TemporaryDirectory() as scratch:
        write_home(home := Path(scratch), options.data, titled=options.titled)
        with Server(home, home) as server:
            server.settle()
            found = ask(ours), ask(theirs)

    print("| Queries | First | Top five | fast-resume: first | Top five |\n|---|---|---|---|---|")
    for name, some in groups(queries):
        cells = " | ".join(figures(some, each) for each in found)
        print(f"| {name.capitalize()}, {len(some)} | {cells} |")
    for query in queries if options.misses else ():
        if query.half == "tuning" and found[0][query][:1] != [session_id(query.session)]:
            print(query.session, query.text)


if __name__ == "__main__":
    main()
