"""The older form of a chat: one JSON document, in a project that is named by a hash."""

import json
import re
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path

from title_lsp.agents.gemini.dialog import Dialog
from title_lsp.agents.gemini.projects import HASHED, hashed_name
from title_lsp.agents.host.folders import walk
from title_lsp.agents.host.small_files import read_text
from title_lsp.agents.parsing.transcript import SCAN_LIMIT, Transcript, parse_records
from title_lsp.agents.source import Busy
from title_lsp.json_values import Record
from title_lsp.session import Entry
from title_lsp.times import read_time

_BUILT_IN_TASKS = (
    "Your task is to do a deep investigation of the codebase",
    "Your task is to answer the following question about Gemini CLI",
)
# A subagent starts right after the reply that calls it.
_SUBAGENT_STARTS_WITHIN = timedelta(seconds=5)
_MAX_EARLIER = 8
_PATH = re.compile(rb"(?<![\w./<:])(?:[A-Za-z]:\\\\|/)[^\s\"'`<>|*?]{3,300}+")
_MAX_PATHS = 50
_SEARCHED = 64 * 1024


def load(transcript: Transcript) -> tuple[Record, bytes]:
    data = transcript.read(0, transcript.size) if transcript.size <= SCAN_LIMIT else b""
    # Bytes after the document, as two writers at once leave them, are ignored.
    if not (documents := parse_records(data)):
        raise Busy(f"{transcript.path} is half written, too large, or not JSON.")
    return documents[0], data


def earlier_entries(path: Path, document: Record, entries: list[Entry]) -> list[Entry] | None:
    """The dialog that this document continues, or None if it is a subagent's run.

    Older versions began a file with the session's id for each subagent and after each compression.
    """
    if "kind" in document:
        return []
    same_id = walk(path.parent, (f"session-*-{path.stem.rpartition('-')[2]}.json",))
    before: list[Entry] = []
    ended = ""
    for other in sorted(other for other in same_id if other.name < path.name)[:_MAX_EARLIER]:
        with suppress(OSError, Busy), Transcript(other) as transcript:
            earlier, _ = load(transcript)
            (dialog := Dialog()).apply(earlier)
            is_same = earlier.get("sessionId") == document.get("sessionId")
            if is_same and not _is_subagent(other, earlier, dialog.entries(), ended):
                before, ended = before + dialog.entries(), max(ended, dialog.latest)
    return None if _is_subagent(path, document, entries, ended) else before


def _is_subagent(path: Path, document: Record, entries: list[Entry], ended: str) -> bool:
    """`ended` is the time of the last message in the user's earlier files, if there are any."""
    prompts = [entry.text for entry in entries if entry.role == "user"]
    if not prompts or not ended:
        return bool(prompts) and prompts[0].startswith(_BUILT_IN_TASKS)
    with suppress(ValueError):
        began = datetime.fromisoformat(read_time(document.get("startTime")) or "")
        if began - datetime.fromisoformat(ended) < _SUBAGENT_STARTS_WITHIN:
            return True
    # A subagent gets one task, which is not in the project's log of what the user typed.
    is_one_task = len(prompts) == 1 or prompts[0].startswith(_BUILT_IN_TASKS)
    typed = json.dumps(prompts[0][:60], ensure_ascii=False)[:-1]
    return is_one_task and typed not in read_text(path.parents[1] / "logs.json")


def hashed_folder(path: Path, data: bytes) -> str | None:
    """The project's folder, if the chat mentions a path in it: the hash confirms a candidate."""
    project = path.parts[-3]
    if not HASHED.fullmatch(project):
        return None
    folders = set()
    for match in islice(_PATH.finditer(data, 0, _SEARCHED), _MAX_PATHS):
        # A single backslash begins an escape, such as that of a line's end.
        text = re.split(r"\\", match[0].decode(errors="replace").replace("\\\\", "\0"))[0]
        text = text.replace("\0", "\\").rstrip(".,:;)") + "/"
        folders |= {text[: cut.start()] for cut in re.finditer(r"[/\\]", text)}
    return next((folder for folder in folders if hashed_name(folder) == project), None)
