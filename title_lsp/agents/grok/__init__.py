"""Grok Build. A session is a folder: its dialog is in one file, its title in another."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from title_lsp.agents.agent import Agent
from title_lsp.agents.grok import updates
from title_lsp.agents.grok.titles import SUMMARY, GrokTitles, title_in
from title_lsp.agents.host.folders import existing_folder, walk
from title_lsp.agents.host.processes import is_alive
from title_lsp.agents.host.small_files import cached_until_changed, read_json_file, read_text
from title_lsp.agents.parsing.state import ReadState
from title_lsp.agents.parsing.transcript import Transcript
from title_lsp.agents.source import COPY, SUBAGENT, Source
from title_lsp.json_values import Record, dig, object_in, objects, parse_json, text_in
from title_lsp.session import Handle, Summary
from title_lsp.system.files import change_stamp
from title_lsp.times import time_after

_UPDATES = "updates.jsonl"


def sources(home: Path | None) -> list[Source]:
    return [Grok(home)]


class Grok(Agent):
    name = "grok"
    folder = "sessions"
    layout = ("[!.]*", "[!.]*", _UPDATES)
    titles = GrokTitles()

    def paths_for(self, session_id: str) -> Iterable[Path]:
        return walk(self.root, ("*", session_id, _UPDATES))

    def affected(self, changed: Path) -> Iterable[Path]:
        return super().affected(changed.with_name(_UPDATES) if changed.name == SUMMARY else changed)

    def sidecar(self, path: Path) -> object:
        with suppress(OSError):
            return change_stamp(os.stat(path.with_name(SUMMARY)))
        return None

    def folder_hint(self, ref: str) -> str:
        return unquote(super().folder_hint(ref))

    def read_entries(self, transcript: Transcript, state: ReadState, stop: int) -> None:
        state.summary.session_id = transcript.path.parent.name
        updates.read_entries(transcript, state, stop)

    def finish(self, summary: Summary, notes: Record, sidecar: object) -> None:
        path = Path(summary.path)
        stored, project = read_json_file(path.with_name(SUMMARY)), path.parents[1]
        kind = text_in(stored, "session_kind") or ""
        info = object_in(stored, "info")
        # Sync tools add to the name of a copy.
        is_copy = info.get("id", summary.session_id) != summary.session_id
        if is_copy or kind.startswith("subagent"):
            summary.session_id, summary.skipped = None, COPY if is_copy else SUBAGENT
            return
        # A project's name is its folder, unless that is too long for a name.
        named = read_text(project / ".cwd").strip() or unquote(project.name)
        summary.cwd = existing_folder(text_in(info, "cwd") or named, named)
        summary.git_branch = text_in(stored, "head_branch")
        summary.title = title_in(stored, path)
        summary.interactive = False if kind == "headless" else None
        summary.reports_running = kind != "headless"
        # A session that was fetched from another machine has a parent too.
        if stored.get("forked_at"):
            summary.fork_of = text_in(stored, "parent_session_id")
            summary.fork_start = notes.get("inherited", 0)

    def running(self) -> set[str]:
        registry = self.home / "active_sessions.json"
        entries = objects(parse_json(read_text(registry)))
        live = (entry for entry in entries if is_alive(entry.get("pid"), named_in=registry))
        return {session_id for entry in live if (session_id := text_in(entry, "session_id"))}

    def expiry(self, session: Handle, updated_at: str, retention: str = "") -> str | None:
        days = _cleanup_days(self.home / "config.toml")
        return time_after(updated_at, days * 24 * 3600) if days > 0 else None

    def files(self, session: Handle) -> list[Path]:
        folder = Path(session.ref).parent
        names = (SUMMARY, "chat_history.jsonl", "rewind_points.jsonl", "plan.json", "plan.md")
        others = [*(folder / name for name in names), folder.with_name(".cwd")]
        others += walk(folder, ("compaction_checkpoints", "*"))
        return [Path(session.ref), *filter(os.path.isfile, others)]


@cached_until_changed
def _cleanup_days(config: Path) -> int:
    """0 if Grok Build deletes nothing, which is its default."""
    import tomllib

    try:
        days = dig(tomllib.loads(read_text(config)), "storage", "cleanup_ttl_days")
    except (ValueError, RecursionError):
        return 0
    return days if type(days) is int else 0
