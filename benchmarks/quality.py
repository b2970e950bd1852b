"""Scores titles against reference titles, through the product's own path.

DATA is JSONL, one session a line:
{"id", "source": {"repo"}, "reference", "messages": [{"role", "text"}]}.
The reference may be empty, when the titles and excerpts are to be read and not scored.
"""

import argparse
import asyncio
import json
import re
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import zip_longest
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

from title_lsp.errors import Failure
from title_lsp.session import Message
from title_lsp.settings import Settings
from title_lsp.titling.excerpt import excerpt_of
from title_lsp.titling.prompt import EXAMPLE_TITLES
from title_lsp.titling.titler import Titler

CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
CYRILLIC = "\u0400-\u04ff"
ECHO_OVERLAP = 0.7


class Session(NamedTuple):
    id: str
    repository: str
    reference: str
    dialog: list[Message]


class Outcome(NamedTuple):
    session: Session
    title: str
    """Empty if the product gave none."""
    failure: str | None
    seconds: float


def tokens(text: str) -> Counter[str]:
    """Lower-case words, split at underscores too. CJK has no spaces, so it counts in pairs."""
    found = Counter(re.findall(f"[^\\W_{CJK}]+", text.lower()))
    for run in re.findall(f"[{CJK}]+", text):
        found.update(run[start : start + 2] for start in range(len(run) - 1 or 1))
    return found


def rouge1(title: str, reference: str) -> float:
    ours, theirs = tokens(title), tokens(reference)
    shared = (ours & theirs).total()
    return 2 * shared / (ours.total() + theirs.total()) if shared else 0.0


def is_well_formed(title: str) -> bool:
    """One line, no closing punctuation, and 3-7 words or 6-24 CJK characters and words."""
    if "\n" in title or title.endswith(tuple(".,;:!?…。，；：！？、")):
        return False
    spaced, characters = re.subn(f"[{CJK}]", " x ", title)
    return len(spaced.split()) in (range(6, 25) if characters else range(3, 8))


def is_cjk(text: str) -> bool:
    return bool(re.search(f"[{CJK}]", text))


def is_latin(text: str) -> bool:
    return not re.search(f"[{CJK}{CYRILLIC}]", text)


def first_exchange(messages: Iterable[Message]) -> list[Message]:
    exchange = []
    for message in messages:
        exchange.append(message)
        if message.role == "assistant":
            break
    return exchange


def read_sessions(path: Path) -> list[Session]:
    with path.open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines if line.strip()]
    return [
        Session(
            row["id"],
            row["source"]["repo"],
            row["reference"],
            [Message(each["role"], each["text"]) for each in row["messages"]],
        )
        for row in rows
    ]


def draw_in_turn(sessions: list[Session], limit: int) -> list[Session]:
    """One from each repository in turn, so that a large one does not fill the sample."""
    repositories = defaultdict(list)
    for session in sessions:
        repositories[session.repository].append(session)
    rounds = zip_longest(*repositories.values())
    return [session for drawn in rounds for session in drawn if session][:limit]


async def make_titles(
    sessions: list[Session], settings: Settings, *, latest: bool
) -> list[Outcome]:
    titler = Titler()
    outcomes = []
    try:
        for session in sessions:
            title, failure = "", None
            started = time.perf_counter()
            try:
                title = await titler.title(session.dialog, settings, latest=latest)
            except Failure as error:
                failure = error.reason
                print(f"{session.id}: {error.reason}: {error}", file=sys.stderr)
            outcomes.append(Outcome(session, title, failure, time.perf_counter() - started))
    finally:
        await titler.aclose()
    return outcomes


def report(outcomes: list[Outcome]) -> dict[str, str]:
    def overlap(chosen: Iterable[Outcome]) -> str:
        scores = [rouge1(each.title, each.session.reference) for each in chosen]
        return f"{fmean(scores):.3f} (n={len(scores)})" if scores else "-"

    def share(flags: Iterable[bool]) -> str:
        count = sum(flags)
        return f"{count / len(outcomes):.1%} ({count})"

    titles = [each.title for each in outcomes]
    milliseconds = [1000 * each.seconds for each in outcomes]
    return {
        "ROUGE-1": overlap(outcomes),
        "ROUGE-1, Latin": overlap(each for each in outcomes if is_latin(each.session.reference)),
        "ROUGE-1, CJK": overlap(each for each in outcomes if is_cjk(each.session.reference)),
        "well formed": share(map(is_well_formed, titles)),
        "usable": share(map(bool, titles)),
        "echoes an example": share(
            any(rouge1(title, example) >= ECHO_OVERLAP for example in EXAMPLE_TITLES)
            for title in titles
        ),
        "time a title": f"mean {fmean(milliseconds):.2f} ms, median {median(milliseconds):.2f} ms",
    }


def write_titles(path: Path, outcomes: list[Outcome], *, latest: bool) -> None:
    with path.open("w", encoding="utf-8") as file:
        for session, title, failure, seconds in outcomes:
            row = {"id": session.id, "title": title, "reference": session.reference}
            excerpt = excerpt_of(session.dialog, latest=latest).text
            extra = {"excerpt": excerpt, "seconds": seconds} | (
                {"failure": failure} if failure else {}
            )
            print(json.dumps(row | extra, ensure_ascii=False), file=file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--model", default="builtin", metavar="SPEC", help="as fastModel")
    parser.add_argument("--base-url", metavar="URL")
    parser.add_argument("--auto", action="store_true", help="name the latest work, as --auto does")
    parser.add_argument("--first-exchange", action="store_true", help="as for a new session")
    parser.add_argument("--english", action="store_true", help="only references in Latin script")
    parser.add_argument("--limit", type=int, metavar="N", help="drawn in turn from repositories")
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="write titles and excerpts, as JSONL"
    )
    args = parser.parse_args()

    sessions = read_sessions(args.data)
    if args.first_exchange:
        sessions = [each._replace(dialog=first_exchange(each.dialog)) for each in sessions]
    if args.english:
        sessions = [session for session in sessions if is_latin(session.reference)]
    if args.limit is not None:
        sessions = draw_in_turn(sessions, max(args.limit, 0))
    if not sessions:
        parser.error("no session is left to score")
    settings = Settings(fast_model=args.model, base_url=args.base_url)
    outcomes = asyncio.run(make_titles(sessions, settings, latest=args.auto))
    if args.out:
        write_titles(args.out, outcomes, latest=args.auto)
    for name, value in report(outcomes).items():
        print(f"{name:<19}{value}")


if __name__ == "__main__":
    main()
