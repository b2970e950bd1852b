"""Times whole commands on real transcripts, beside fast-resume, and prints ratios. Linux only."""

import argparse
import compileall
import shutil
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from probe import TITLE_LSP, command_seconds, medians
from speed import HEADING, ratio, report

import title_lsp

AGENT_FOLDERS = (
    ".claude/projects",
    ".codex/sessions",
    ".codex/archived_sessions",
    ".gemini/tmp",
    ".qwen/projects",
    ".qwen/tmp",
)
MIN_BYTES = 100 * 10**6
QUERIES = ("test", "fix build error", "database migration")
WARM_RUNS = 3


def copy_transcripts(source: Path, home: Path) -> list[int]:
    """Returns the sizes of the files. The commands run on the copy, so `source` stays as it is."""
    for folder in AGENT_FOLDERS:
        if (source / folder).is_dir():
            shutil.copytree(source / folder, home / folder)
    return [path.stat().st_size for path in home.rglob("*") if path.is_file()]


def timed(command: list[str], home: Path, cache: Path | None = None) -> float:
    """`cache` is deleted first."""
    if cache:
        shutil.rmtree(cache, ignore_errors=True)
    return command_seconds(command, home, home, expect='"agent"')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path, help="a home folder with at least 100 MB of transcripts")
    parser.add_argument("--fast-resume", default="fr", help="fast-resume's `fr` executable")
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--limit", default="50", help="the number of rows that both print")
    options = parser.parse_args()
    # An installed package has its bytecode, and a checkout may not.
    compileall.compile_dir(Path(title_lsp.__file__).parent, quiet=1)
    ours = [TITLE_LSP, "find", "--all", "--json", "--limit", options.limit]
    theirs = [options.fast_resume, "--json", "--limit", options.limit]
    with TemporaryDirectory() as scratch:
        sizes = copy_transcripts(options.home, home := Path(scratch))
        if sum(sizes) < MIN_BYTES:
            parser.error(f"{options.home} has only {sum(sizes) / 1e6:.0f} MB of transcripts")
        print(HEADING)
        report("The history", f"{len(sizes)} files, {sum(sizes) / 1e6:.0f} MB")
        cold = medians(
            options.runs,
            partial(timed, [*ours, QUERIES[0]], home, home / "title-lsp"),
            partial(timed, [*theirs, QUERIES[0]], home, home / ".cache"),
        )
        ratio(f"No cache: `find --json {QUERIES[0]}`", cold[0], cold[1], "fast-resume", 2.6)
        for query in QUERIES:
            pair = (partial(timed, [*command, query], home) for command in (ours, theirs))
            warm = medians(WARM_RUNS * options.runs, *pair)
            ratio(f"Warm: `find --json {query}`", warm[0], warm[1], "fast-resume", 12)


if __name__ == "__main__":
    main()
