"""Counts how often a query finds its session among 150 real ones, with and without rewording.

HOME is a scratch home that holds the sessions of search_real_sessions.tsv, each where its agent
keeps it. The written queries are in search_real_queries.tsv. Remembered sentences are drawn from
the sessions by a seeded rule. A model on loopback answers with the wordings in the queries' file.
"""

import argparse
import csv
import json
import random
import re
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import NamedTuple

from probe import Server

TOP = 5
LONG_SESSION = 60
SENTENCES_PER_SESSION = 4
HEEDS_SCRIPTS = threading.Event()
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_PROSE = re.compile(r"(?:[^\W\d_]+(?:['’-][^\W\d_]+)*[,.!?]?(?: |$)){8,16}")


class Query(NamedTuple):
    kind: str
    part: str
    half: str
    session: str
    text: str
    wordings: str = ""


def read_table(name: str) -> list[list[str]]:
    lines = Path(__file__).with_name(name).read_text("utf-8").splitlines()
    rows = (line for line in lines if not line.startswith("#"))
    return list(csv.reader(rows, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]


def dialog(server: Server, session: str) -> Iterator[str]:
    cursor = None
    while True:
        page = server.request("session/read", sessionId=session, limit=1000, cursor=cursor)
        yield from (message["text"] for message in page["messages"])
        if not (cursor := page.get("nextCursor")):
            return


def remembered_sentences(
    dialogs: dict[str, list[str]], halves: dict[str, str], seed: int
) -> Iterator[Query]:
    """Of 8 to 16 words, from a long session's second half, in no other session, less one letter."""
    draw, whole = random.Random(seed), {name: "\n".join(each) for name, each in dialogs.items()}
    for name, messages in sorted(dialogs.items()):
        later = messages[len(messages) // 2 :] if len(messages) >= LONG_SESSION else []
        pieces = (piece.strip() for text in later for piece in _SENTENCE_END.split(text))
        unique = [
            sentence
            for sentence in sorted(set(filter(_PROSE.fullmatch, pieces)))
            if re.search(r"\w{5}", sentence)
            and sum(sentence in text for text in whole.values()) == 1
        ]
        for sentence in draw.sample(unique, min(len(unique), SENTENCES_PER_SESSION)):
            word = draw.choice(list(re.finditer(r"\w{5,}", sentence)))
            gap = draw.randrange(word.start(), word.end())
            typed = sentence[:gap] + sentence[gap + 1 :]
            yield Query("sentence", "middle", halves[name], name, typed)


def shuffled_sentences(sentences: list[Query], seed: int) -> Iterator[Query]:
    """The same sentences as remembered less well: in another order, and with one word missing."""
    draw = random.Random(seed)
    for sentence in sentences:
        words = sentence.text.split()
        yield sentence._replace(kind="shuffled", text=" ".join(draw.sample(words, len(words) - 1)))


def start_model(queries: list[Query]) -> HTTPServer:
    wordings = {query.text: query.wordings.split("; ") for query in queries}

    class Model(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            own = wordings.get(request["messages"][-1]["content"], [])
            # A fourth wording is in Chinese. It replaces the third if the prompt names that script.
            is_told = HEEDS_SCRIPTS.is_set() and "Chinese" in request["messages"][0]["content"]
            if len(own) > 3 and is_told:
                own = [*own[:2], own[3]]
            message = {"role": "assistant", "content": json.dumps({"queries": own[:3]})}
            body = json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments: object) -> None:
            pass

    model = HTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    return model


def figures(queries: list[Query], found: dict[Query, list[str]]) -> str:
    if not all(query in found for query in queries):
        return ""
    counts = (sum(query.session in found[query][:top] for query in queries) for top in (1, TOP))
    return ", ".join(f"{count} ({count / len(queries):.0%})" for count in counts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path, metavar="HOME")
    parser.add_argument("--seed", type=int, default=1, help="for drawing the sentences")
    parser.add_argument("--beside", metavar="PROGRAM", help="another version's title-lsp")
    options = parser.parse_args()
    written = [Query(*row) for row in read_table("search_real_queries.tsv")]
    halves = {session: half for session, half, *_ in read_table("search_real_sessions.tsv")}
    url = f"http://127.0.0.1:{start_model(written).server_port}/v1"
    (config := options.home / "title-lsp/config.toml").parent.mkdir(exist_ok=True)
    config.write_text(f'fastModel = "compatible:scripted"\nbaseUrl = "{url}"\nautoTitle = false\n')

    def ask(queries: list[Query], **params: bool) -> dict[Query, list[str]]:
        found = {}
        for query in queries:
            page = server.request(
                "session/search", query=query.text, scope="all", limit=TOP, **params
            )
            assert not params or "queries" in page, page.get("note")
            found[query] = [row["sessionId"] for row in page["sessions"]]
        return found

    columns = {}
    with Server(options.home, options.home) as server:
        server.settle()
        dialogs = {session: list(dialog(server, session)) for session in halves}
        sentences = list(remembered_sentences(dialogs, halves, options.seed))
        shuffled = list(shuffled_sentences(sentences, options.seed))
        columns["Plain"] = ask([*written, *sentences, *shuffled])
        columns["Reworded"] = ask(written, reword=True)
    # A server asks the model once for each query, so this needs a new one.
    HEEDS_SCRIPTS.set()
    with Server(options.home, options.home) as server:
        server.settle()
        columns["With the hint about scripts"] = ask(written, reword=True)
    if options.beside:
        with Server(options.home, options.home, [options.beside]) as server:
            server.settle()
            columns["Other version"] = ask([*written, *sentences, *shuffled])

    groups = {"written": written, "sentences": sentences, "shuffled": shuffled}
    for name, queries in list(groups.items()):
        for half in ("tuning", "held out"):
            groups[f"{name}, {half}"] = [query for query in queries if query.half == half]
    for query in written:
        groups.setdefault(query.kind, []).append(query)
    print(f"| First, top five | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for name, queries in groups.items():
        cells = " | ".join(figures(queries, found) for found in columns.values())
        print(f"| {name.capitalize()}: {len(queries)} | {cells} |")


if __name__ == "__main__":
    main()
