"""Kimi Code. A session is a folder, with its state in one file and a log for each agent."""

import os
from collections.abc import Iterable
from pathlib import Path

from title_lsp.agents.agent import Agent
from title_lsp.agents.host.folders import existing_folder, folder_key, walk
from title_lsp.agents.host.small_files import read_json_file, read_settings
from title_lsp.agents.kimi import wire
from title_lsp.agents.kimi.titles import STATE, KimiTitles, mark_changed, state_file, title_in
from title_lsp.agents.parsing.state import ReadState
from title_lsp.agents.parsing.transcript import Transcript
from title_lsp.agents.source import COPY, Launch, Source
from title_lsp.json_values import Record, object_in, text_in
from title_lsp.session import Handle, Summary
from title_lsp.system.files import file_stamp

_MAIN_LOG = ("agents", "main", "wire.jsonl")


def sources(home: Path | None) -> list[Source]:
    return [Kimi(home)]


class Kimi(Agent):
    name = "kimi"
    folder = "sessions"
    layout = ("[!.]*", "[!.]*", *_MAIN_LOG)

    def __init__(self, home: Path | None = None) -> None:
        super().__init__(home)
        self.titles = KimiTitles(self.home)

    def paths_for(self, session_id: str) -> Iterable[Path]:
        return walk(self.root, ("*", session_id, *_MAIN_LOG))

    def affected(self, changed: Path) -> Iterable[Path]:
        is_state = changed.name == STATE
        return super().affected(changed.parent.joinpath(*_MAIN_LOG) if is_state else changed)

    def sidecar(self, path: Path) -> object:
        return file_stamp(state_file(path))

    def read_entries(self, transcript: Transcript, state: ReadState, stop: int) -> None:
        state.summary.session_id = state_file(transcript.path).parent.name
        wire.read_entries(transcript, state, stop)

    def finish(self, summary: Summary, notes: Record, sidecar: object) -> None:
        stored = read_json_file(path := state_file(summary.path))
        # Sync tools add to the name of a copy.
        if path.parent.name.removeprefix(text_in(stored, "id") or "") not in ("", path.parent.name):
            summary.session_id, summary.skipped = None, COPY
        workspaces = object_in(read_settings(self.home / "workspaces.json"), "workspaces")
        listed = text_in(object_in(workspaces, path.parents[1].name), "root")
        recorded = text_in(stored, "cwd") or text_in(stored, "workDir") or listed
        summary.cwd, summary.title = existing_folder(recorded, listed), title_in(stored)
        summary.archived = stored.get("archived") is True
        if parent := text_in(stored, "forkedFrom"):
            summary.fork_of, summary.fork_start = parent, notes.get("inherited", 0)

    def launch(self, session: Handle, folder: str, fork: bool = False) -> Launch | None:
        """Kimi Code refuses to resume a session in another folder."""
        is_own = folder_key(folder) == folder_key(session.cwd)
        return super().launch(session, folder, fork) if is_own else None

    def files(self, session: Handle) -> list[Path]:
        log, state = Path(session.ref), state_file(session.ref)
        patterns = (("*", log.name), ("*", "blobs", "*"), ("*", "plans", "*"))
        others = {state, *(path for each in patterns for path in walk(log.parents[1], each))}
        return [log, *filter(os.path.isfile, sorted(others - {log}))]

    def touch(self, session: Handle) -> None:
        mark_changed(session)
