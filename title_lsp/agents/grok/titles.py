"""Writes a title into `summary.json`. Grok Build reads that file again, under the same lock,
before each of its own writes, so a title is also safe in a session that is open."""

import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from title_lsp.agents.base.file_source import reading_file
from title_lsp.agents.grok.updates import first_prompt
from title_lsp.agents.host.small_files import read_json_file
from title_lsp.agents.parsing.entries import read_title
from title_lsp.agents.parsing.transcript import Transcript
from title_lsp.agents.source import Changed, Gone, TitleScan, TitleStore, Unsafe
from title_lsp.json_values import Record, text_in
from title_lsp.session import Handle, Title
from title_lsp.system.files import write_atomically

SUMMARY = "summary.json"
_FALLBACK_WORDS = 10
_LOCK_SECONDS = 2


def title_in(summary: Record, transcript: Path) -> Title | None:
    text = text_in(summary, "generated_title")
    if text and summary.get("title_is_manual"):
        return read_title(text, "manual")
    text = text or text_in(summary, "session_summary")
    return None if text == _fallback(transcript) else read_title(text, "auto")


def _fallback(path: Path) -> str:
    """What Grok Build stores as the title when its model gives none."""
    with reading_file(str(path)), Transcript(path) as transcript:
        return " ".join(first_prompt(transcript).split()[:_FALLBACK_WORDS])


class GrokTitles(TitleStore):
    can_clear = True

    def read(self, session: Handle) -> TitleScan:
        transcript = Path(session.ref)
        return TitleScan(title_in(read_json_file(transcript.with_name(SUMMARY)), transcript))

    def stored_form(self, title: Title, replacing: Title | None) -> Title:
        return Title(title.text, title.source or "manual")

    def write(self, session: Handle, title: Title | None, replacing: Title | None) -> None:
        if not (transcript := Path(session.ref)).exists():
            raise Gone
        text, is_typed = (title.text, title.source == "manual") if title else ("", False)
        if text and not is_typed and text == _fallback(transcript):
            text += " "  # This tells it from the fallback, and Grok Build trims it.
        with _locked(transcript.with_name(f"{SUMMARY}.lock")):
            if "info" not in (summary := read_json_file(path := transcript.with_name(SUMMARY))):
                raise Unsafe(f"the session's {SUMMARY} is missing or damaged")
            if title_in(summary, transcript) != replacing:
                raise Changed
            summary |= {"generated_title": text or None, "title_is_manual": is_typed}
            summary["session_summary"] = text
            write_atomically(path, json.dumps(summary, indent=2).encode(), keep_mtime=True)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Some versions of `filelock` delete the file, which would let two writers in at once."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0), 0o600)
    try:
        deadline = time.monotonic() + _LOCK_SECONDS
        while not _try_lock(descriptor):
            if time.monotonic() > deadline:
                raise Unsafe("Grok Build has locked the session")
            time.sleep(0.005)
        yield
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    with suppress(BlockingIOError, PermissionError):
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False
