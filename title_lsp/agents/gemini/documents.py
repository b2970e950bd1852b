"""The older form of a chat: one JSON document, in a project that is named by a hash."""

import json
import re
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path

from title_lsp.agents.agent import walk
from title_lsp.agents.gemini.dialog import Dialog
from title_lsp.agents.gemini.projects import HASHED, hashed_name
from title_lsp.agents.source import Busy
from title_lsp.agents.transcript import SCAN_LIMIT, Record, Transcript
from title_lsp.session import Entry
from title_lsp.times import read_time

_INVESTIGATOR = "Your task is to do a deep investigation of the codebase"
# A subagent starts right after the reply that calls it.
_SUBAGENT_STARTS_WITHIN = timedelta(seconds=5)
_MOST_EARLIER = 8
_PATH = re.compile(rb"(?<![\w./<:])(?:[A-Za-z]:\\\\|/)[^\s\"'`<>|*?]{3,300}+")
_MOST_PATHS = 50
_SEARCHED = 64 * 1024


def load(transcript: Transcript) -> tuple[Record, bytes]:
    data = transcript.read(0, transcript.size) if transcript.size <= SCAN_LIMIT else b""
    try:
        document = json.loads(data.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        raise Busy(f"{transcript.path} is half written, too large, or not JSON.") from None
    return document if isinstance(document, dict) else {}, data


def earlier_entries(path: Path, document: Record, entries: list[Entry]) -> list[Entry] | None:
    """The dialog that this document goes on from, or None if it is a subagent's run.

    These versions began a file with the session's id for each subagent and after each compression.
    A subagent's began while an earlier one was still in use.
    """
    if "kind" in document:
        return []
    if entries and entries[0].text.startswith(_INVESTIGATOR):
        return None
    same_id = walk(path.parent, (f"session-*-{path.stem.rpartition('-')[2]}.json",))
    before: list[Entry] = []
    ended = None
    for other in sorted(other for other in same_id if other.name < path.name)[:_MOST_EARLIER]:
        with suppress(OSError, Busy), Transcript(other) as transcript:
            earlier, _ = load(transcript)
            (dialog := Dialog()).apply(earlier, 0)
            is_same = earlier.get("sessionId") == document.get("sessionId")
            if is_same and dialog.latest and not _began_by(earlier, ended):
                before, ended = before + dialog.entries(), dialog.latest
    return None if _began_by(document, ended) else before


def _began_by(document: Record, ended: str | None) -> bool:
    if ended and (began := read_time(document.get("startTime"))):
        with suppress(ValueError):
            pause = datetime.fromisoformat(began) - datetime.fromisoformat(ended)
            return pause < _SUBAGENT_STARTS_WITHIN
    return False


def hashed_folder(path: Path, data: bytes) -> str | None:
    """The project's folder, if the chat mentions a path in it: the hash tells which one it is."""
    project = path.parts[-3]
    if not HASHED.fullmatch(project):
        return None
    folders = set()
    for match in islice(_PATH.finditer(data, 0, _SEARCHED), _MOST_PATHS):
        # A single backslash begins an escape, such as that of a line's end.
        text = re.split(r"\\", match[0].decode(errors="replace").replace("\\\\", "\0"))[0]
        text = text.replace("\0", "\\").rstrip(".,:;)") + "/"
        folders |= {text[: cut.start()] for cut in re.finditer(r"[/\\]", text)}
    return next((folder for folder in folders if hashed_name(folder) == project), None)
