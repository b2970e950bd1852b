"""Finds the session that wrote a line: that of its commit, or else those that changed the file."""

import os
import re
import subprocess
from collections.abc import Callable
from typing import cast

from title_lsp.app.sessions.filters import Filters
from title_lsp.protocol.results import BlameResult, ListResult
from title_lsp.system.programs import find_program
from title_lsp.text import safe_line, shorten

_TIMEOUT = 30


class _NoCommit(Exception):
    """The message says why, for the user."""


def blame(
    path: str, line: int, contents: str | None, find: Callable[[Filters], ListResult]
) -> BlameResult:
    """`line` counts from 1. `contents` is the editor's text, if that is not saved."""
    commit = None
    try:
        commit = _commit_of(os.path.realpath(path), line, contents)
        authors = cast(BlameResult, find(Filters("all", commit=commit)))
        if authors["total"]:
            authors["commit"] = commit
            return authors
        who = "A hidden session" if "hidden" in authors else "No known session"
        reason = f"{who} made commit {commit[:7]}."
    except _NoCommit as error:
        reason = str(error)
    result = cast(BlameResult, find(Filters("all", file=path)))
    who = "These sessions" if result["total"] else "No listed session"
    result["note"] = f"{reason} {who} changed the file."
    if commit:
        result["commit"] = commit
    return result


def _commit_of(path: str, line: int, contents: str | None) -> str:
    if not (git := find_program("git")):
        raise _NoCommit("git is not installed.")
    folder, name = os.path.split(path)

    def run(*arguments: str, text: str = "") -> subprocess.CompletedProcess[bytes]:
        given = text.encode(errors="replace")
        command = [git, "-C", folder, *arguments]
        return subprocess.run(command, input=given, capture_output=True, timeout=_TIMEOUT, env=env)

    # Variables such as GIT_DIR, as set in a hook, would point at another repository.
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        # A repository's own configuration can name programs for git to run. Turn those off.
        filters = run("config", "-z", "--name-only", "--get-regexp", r"^filter\.").stdout
        settings = {"core.fsmonitor": "false"} | {
            key: "false" if key.endswith(".required") else ""
            for key in os.fsdecode(filters).split("\0")[:-1]
        }
        env |= {"GIT_CONFIG_COUNT": str(len(settings)), "GIT_NO_LAZY_FETCH": "1"}
        for nth, (key, value) in enumerate(settings.items()):
            env |= {f"GIT_CONFIG_KEY_{nth}": key, f"GIT_CONFIG_VALUE_{nth}": value}
        options = ["--porcelain", "--no-textconv", f"-L{line},{line}"]
        if contents is not None:
            options.append("--contents=-")
        done = run("blame", *options, "--", name, text=contents or "")
    except subprocess.TimeoutExpired:
        raise _NoCommit(f"git blame took more than {_TIMEOUT} seconds.") from None
    except (OSError, ValueError) as error:
        raise _NoCommit(f"git could not be run: {error}.") from None
    if not (found := re.match(rb"[0-9a-f]{40,64}", done.stdout)):
        error_line = safe_line(done.stderr.decode(errors="replace").partition("\n")[0])
        raise _NoCommit(f"git blame failed: {shorten(error_line.removeprefix('fatal: '), 120)}.")
    if not found[0].strip(b"0"):
        raise _NoCommit("This line is not committed yet.")
    return found[0].decode()
