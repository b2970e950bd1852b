"""The base of an agent that appends to one JSONL file for each session.

It reads only what was appended, and starts over after any other change.
"""

import json
from abc import abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from title_lsp.agents.base.file_source import FileSource, make_stamp, reading_file
from title_lsp.agents.host.folders import agent_home
from title_lsp.agents.parsing.state import ReadState, Rewritten
from title_lsp.agents.parsing.transcript import Transcript
from title_lsp.agents.source import NO_PROMPT, UNKNOWN_FORMAT, Launch, Reading, Ref, Survey
from title_lsp.json_values import Record
from title_lsp.session import Handle, Summary
from title_lsp.system.files import change_stamp

# A large file is read in steps, so that it blocks neither other files nor other processes.
STEP = 4 * 1024 * 1024
# A larger file that grew is compared at its ends first, and in full at the next survey.
_MAX_CHECKED_AT_ONCE = 16 * 1024 * 1024
_UNCHECKED = " unchecked"
_LONG_AGO = "1970-01-01T00:00:00.000Z"


class _Cursor(NamedTuple):
    state: Record | None = None
    """The `ReadState` to continue from. It lags while that is waiting for a later record."""
    offset: int = 0
    checksum: int = 0
    """The CRC of the bytes before `offset`."""
    fingerprint: int = 0
    inode: int = 0
    stamp: str = ""
    is_checked: bool = True
    """False if only the fingerprint was compared."""


class Agent(FileSource):
    folder = ""
    """The name of `root` in the agent's home."""

    def __init__(self, home: Path | None = None) -> None:
        """`home` is one of the `homes` setting, or None for the one that the agent uses anyway."""
        variable = self.info.home_variables[0]
        self.home = home or agent_home(variable, self.info.home)
        self.environment = {variable: str(home)} if home else {}
        self.root = self.home / self.folder

    @abstractmethod
    def read_entries(self, transcript: Transcript, state: ReadState, stop: int) -> None:
        """Read from `state.offset` to about `stop`, into `state`. May raise Rewritten."""

    def finish(self, summary: Summary, notes: Record, sidecar: Any) -> None:
        """Complete a copy of the state's summary. These changes are not kept for the next read."""

    def launch(self, session: Handle, folder: str, fork: bool = False) -> Launch | None:
        return self.launch_with(session.id, fork)

    def files(self, session: Handle) -> list[Path]:
        return [Path(session.ref)]

    def survey(self, known: Mapping[Ref, str], changed: Collection[Path] | None) -> Survey:
        survey = super().survey(known, changed)
        for ref, _ in survey.stale if changed is None else ():
            if known.get(ref, "").endswith(_UNCHECKED):
                self._to_check.add(ref)
        return survey

    @cached_property
    def _to_check(self) -> set[Ref]:
        """The files to compare in full at their next read, however large they are."""
        return set()

    def read_all(self, ref: Ref, earlier: Reading | None = None) -> Reading:
        self._to_check.add(ref)
        return super().read_all(ref, earlier)

    def read(self, ref: Ref, cursor: str | None) -> Reading:
        sidecar = self.sidecar(Path(ref))
        with reading_file(ref), Transcript(Path(ref)) as transcript:
            status, earlier = transcript.status, _Cursor(*json.loads(cursor or "[]"))
            in_full = ref in self._to_check
            self._to_check.discard(ref)
            try:
                is_checked = _check_unchanged(transcript, earlier, in_full)
                state = self._read_step(transcript, earlier)
            except Rewritten:
                is_checked, earlier = True, _Cursor()
                state = self._read_step(transcript, earlier)
            reached = _Cursor(
                # Read these lines again next time, together with the record that is missing.
                earlier.state if state.is_waiting else msgspec.to_builtins(state),
                state.offset,
                transcript.checksum(earlier.offset, state.offset, earlier.checksum),
                transcript.fingerprint(state.offset),
                status.st_ino,
                change_stamp(status),
                is_checked,
            )
        caught_up = state.offset >= status.st_size or state.offset < earlier.offset + STEP
        stamp = make_stamp(status, sidecar) + ("" if is_checked else _UNCHECKED)
        self.finish(summary := replace(state.summary), state.notes, sidecar)
        return Reading(
            summary,
            state.count - len(state.log.entries),
            state.log.entries,
            json.dumps(reached),
            stamp if caught_up else None,
            status.st_mtime,
            torn=caught_up and state.offset < status.st_size,
            size=status.st_size,
        )

    def _read_step(self, transcript: Transcript, earlier: _Cursor) -> ReadState:
        state = msgspec.convert(earlier.state, ReadState) if earlier.state else ReadState()
        state.summary.path = str(transcript.path)
        self.read_entries(transcript, state, earlier.offset + STEP)
        summary = state.summary
        if summary.skipped == UNKNOWN_FORMAT and (summary.created_at or not transcript.size):
            summary.skipped = NO_PROMPT
        if summary.title and summary.session_id and not summary.updated_at:
            # A file with nothing but a title must not count as newer than the conversation.
            others = (p for p in self.paths_for(summary.session_id) if p != transcript.path)
            summary.updated_at = _LONG_AGO if any(others) else None
        return state


def _check_unchanged(transcript: Transcript, earlier: _Cursor, in_full: bool) -> bool:
    """Raises Rewritten if the bytes that were read have changed. False if that is not yet sure."""
    status, offset = transcript.status, earlier.offset
    is_same = earlier.stamp == change_stamp(status)
    if not offset or (is_same and (earlier.is_checked or not in_full)):
        return earlier.is_checked
    if status.st_size < offset or transcript.fingerprint(offset) != earlier.fingerprint:
        raise Rewritten
    has_grown = offset < status.st_size and status.st_ino == earlier.inode
    if has_grown and offset > _MAX_CHECKED_AT_ONCE and not in_full:
        return False
    if transcript.checksum(0, offset) != earlier.checksum:
        raise Rewritten
    return True
