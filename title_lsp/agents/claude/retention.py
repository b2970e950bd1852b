"""When Claude Code deletes a transcript. A start in any project cleans up all projects."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from cachetools.func import ttl_cache

from title_lsp.agents.host.folders import folder_after_move, walk
from title_lsp.agents.host.small_files import read_settings
from title_lsp.agents.parsing.transcript import STEP, Progress, Transcript
from title_lsp.json_values import Record, text_in
from title_lsp.times import time_after

DESKTOP = "desktop"
DESKTOP_ENTRYPOINTS = ("claude-desktop", "claude-desktop-3p", "local-agent")
_DAYS, _DESKTOP_DAYS = "cleanupPeriodDays", "desktopSessionCleanupPeriodDays"
_DEFAULT_DAYS = 30
_MANAGED_FOLDER = Path(
    {
        "darwin": "/Library/Application Support/ClaudeCode",
        "win32": "C:/Program Files/ClaudeCode",
    }.get(sys.platform, "/etc/claude-code")
)
# Long enough that one listing reads the settings of each project only once.
_CACHE_SECONDS = 0.25
_project_folders: dict[Path, str] = {}


def expiry(home: Path, modified: str, retention: str) -> str | None:
    user, (managed, in_projects) = read_settings(home / "settings.json"), _other_settings(home)
    if _DAYS in managed:
        days = _days(managed, _DAYS)
    else:
        of_user = _days({_DAYS: _DEFAULT_DAYS} | user, _DAYS)
        days = min(filter(None, (of_user, *in_projects)), default=0)
        if retention == DESKTOP:
            limit = _days(user | managed, _DESKTOP_DAYS)
            days = days and limit and max(days, limit)
    return time_after(modified, days * 24 * 3600) if days else None


def _days(settings: Record, key: str) -> float:
    """0 if it is missing or not valid, in which case Claude Code deletes nothing."""
    days = settings.get(key)
    return days if isinstance(days, int | float) and days >= 1 else 0


@ttl_cache(ttl=_CACHE_SECONDS)
def _other_settings(home: Path) -> tuple[Record, set[float]]:
    """The managed settings, and the periods that projects set."""
    additions = sorted(walk(_MANAGED_FOLDER, ("managed-settings.d", "*.json")))
    remote = home / "remote-settings.json"
    managed = _merged(_MANAGED_FOLDER / "managed-settings.json", *additions, remote)
    periods = set()
    for project in filter(None, map(_folder_of, walk(home, ("projects", "*")))):
        if os.path.isdir(folder := Path(project, ".claude")):
            settings = _merged(folder / "settings.json", folder / "settings.local.json")
            periods.add(_days(settings, _DAYS))
    return managed, periods


def _merged(*paths: Path) -> Record:
    return {key: value for path in paths for key, value in read_settings(path).items()}


def _folder_of(project: Path) -> str | None:
    for path in () if project in _project_folders else walk(project, ("*.jsonl",)):
        with suppress(OSError), Transcript(path) as transcript:
            records = transcript.records(Progress(), 16 * STEP, lambda line: b'"cwd"' in line)
            if folder := folder_after_move(text_in(next(records, {}), "cwd"), project.name):
                _project_folders[project] = folder
                break
    return _project_folders.get(project)
