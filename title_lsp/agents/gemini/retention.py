"""When Gemini CLI deletes a session. With a file, it deletes all that have the same short id."""

import os
import re
import sys
from collections import defaultdict
from contextlib import suppress
from itertools import chain
from pathlib import Path

from title_lsp.agents.gemini import chat
from title_lsp.agents.host.folders import walk
from title_lsp.agents.host.small_files import cached_until_changed, read_settings
from title_lsp.agents.parsing.state import ReadState
from title_lsp.agents.parsing.transcript import Transcript
from title_lsp.agents.source import Busy
from title_lsp.json_values import Record, object_in
from title_lsp.session import Handle
from title_lsp.system.files import file_stamp
from title_lsp.times import epoch_time, time_after

_PERIOD = re.compile(r"(\d{1,9})([hdwm])")
_HOURS = {"h": 1, "d": 24, "w": 7 * 24, "m": 30 * 24}
_SYSTEM_SETTINGS = {
    "darwin": "/Library/Application Support/GeminiCli/settings.json",
    "win32": "C:/ProgramData/gemini-cli/settings.json",
}.get(sys.platform, "/etc/gemini-cli/settings.json")


def expiry(session: Handle, updated_at: str, user_settings: Path) -> str | None:
    rule = _rule(session.cwd, user_settings)
    seconds = _seconds(rule.get("maxAge", "30d"))
    # Gemini CLI deletes nothing if its settings are invalid.
    if not rule.get("enabled", True) or seconds < (_seconds(rule.get("minRetention")) or 24 * 3600):
        return None
    path = Path(session.ref)
    files = _files_by_short_id(path.parent)
    times = [time_after(updated_at, seconds)]
    for other in files.get(_short_id(path), ()):
        if other != path and (stamp := file_stamp(other)):
            # A file with no dialog, as some versions leave on a resume, goes at the next start.
            last = _last_message_time(other)
            times.append(time_after(last, seconds) if last else epoch_time(stamp.modified / 1e9))
    if isinstance(count := rule.get("maxCount"), int) and (own := file_stamp(path)):
        changed = (max(_modified(each) for each in group) for group in files.values())
        if sum(time > own.modified for time in changed) >= count > 0:
            times.append(updated_at)
    return min(filter(None, times), default=None)


def _rule(cwd: str, user_settings: Path) -> Record:
    system = Path(os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or _SYSTEM_SETTINGS)
    chosen = os.environ.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH")
    defaults = Path(chosen) if chosen else system.parent / "system-defaults.json"
    workspace = [Path(cwd, ".gemini", "settings.json")] if os.path.isdir(cwd) else []
    rule: Record = {}
    for path in (defaults, user_settings, *workspace, system):
        rule |= object_in(object_in(read_settings(path), "general"), "sessionRetention")
    return rule


def _seconds(period: object) -> int:
    match = _PERIOD.fullmatch(period) if isinstance(period, str) else None
    return int(match[1]) * _HOURS[match[2]] * 3600 if match else 0


def _short_id(path: Path) -> str:
    return path.stem[-8:]


def _modified(path: Path) -> int:
    return stamp.modified if (stamp := file_stamp(path)) else 0


@cached_until_changed
def _files_by_short_id(chats: Path) -> dict[str, list[Path]]:
    files = defaultdict(list)
    for path in chain(walk(chats, ("session-*.json",)), walk(chats, ("session-*.jsonl",))):
        files[_short_id(path)].append(path)
    return files


@cached_until_changed
def _last_message_time(path: Path) -> str | None:
    state = ReadState()
    with suppress(OSError, Busy), Transcript(path) as transcript:
        chat.read_entries(transcript, state, transcript.size)
    return state.summary.updated_at if state.count else None
