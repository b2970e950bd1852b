"""Makes a `Source` of an `Agent`: reads only what was appended, and notices any other change."""

import json
import os
import time
import zlib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from title_lsp.agents.agent import Agent, Facts, Rewritten
from title_lsp.agents.base.file_source import FileSource, make_stamp, reading_file
from title_lsp.agents.parsing.transcript import Transcript
from title_lsp.agents.source import Changed, Gone, Launch, Reading, Ref, TitleScan, TitleStore
from title_lsp.session import Handle, Session, Summary, Title

# A large file is read in steps, so that it holds up neither other files nor other processes.
STEP = 4 * 1024 * 1024
# An edit may hide behind an append. Past this size, only the ends are checked at once.
CHECKED_WHOLE = 8 * 1024 * 1024
QUIET_SECONDS = 600
_DORMANT_SECONDS = 24 * 3600
_UNCHECKED = "?"


class _Cursor(NamedTuple):
    inode: int
    size: int
    changed: list[int]
    digest: int | None
    """None after the first read of a dormant file, which any change has read afresh."""
    unchecked: bool
    """The file grew while too large to check, so it is read again once it is quiet."""
    entries: int
    facts: dict[str, Any]


class AppendedSource(FileSource):
    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.name, self.display_name, self.root = agent.name, agent.display_name, agent.root
        self.environment = agent.environment
        self.caveat_elsewhere = agent.caveat_elsewhere
        self.newest_copy_wins = agent.name == "codex"
        self.resume_may_delete = agent.name == "gemini"
        self.titles = _AppendedTitles(agent) if agent.takes_titles else None

    @property
    def _files(self) -> Agent:
        return self.agent

    def read(self, ref: Ref, cursor: str | None) -> Reading:
        agent, path = self.agent, Path(ref)
        beside = agent.beside(path)
        with reading_file(ref), Transcript(path) as transcript:
            status = transcript.status
            earlier = _Cursor(*json.loads(cursor)) if cursor else None
            if earlier and not _only_grew(transcript, earlier):
                earlier = None
            facts = _facts_in(earlier) if earlier else Facts()
            stop = facts.offset + STEP
            try:
                entries = list(agent.entries(transcript, facts, stop))
            except Rewritten:
                earlier, facts, stop = None, Facts(), STEP
                entries = list(agent.entries(transcript, facts, stop))
            start = earlier.entries if earlier else 0
            unchecked = earlier is not None and (
                earlier.unchecked
                or CHECKED_WHOLE < earlier.facts["offset"] <= earlier.size < status.st_size
            )
            may_skip_digest = cursor is None and _is_dormant(status)
            reached = _Cursor(
                status.st_ino,
                status.st_size,
                _change_times(status),
                None if may_skip_digest else _digest(transcript, facts.offset),
                unchecked,
                start + len(entries),
                vars(facts),
            )
        caught_up = facts.offset >= status.st_size or facts.offset < stop
        stamp = _UNCHECKED * unchecked + make_stamp(status, beside)
        return Reading(
            self._summary(ref, agent.finish(facts, beside)),
            start,
            entries,
            json.dumps(reached),
            stamp if caught_up else None,
            status.st_mtime,
            torn=caught_up and facts.offset < status.st_size,
            size=status.st_size,
        )

    def running(self) -> set[str]:
        return self.agent.running()

    def launch(self, session: Handle, folder: str) -> Launch | None:
        argv = self.agent.resume_in(session_of(session), folder)
        return Launch(argv, self.agent.environment) if argv else None

    def expiry(self, session: Handle, updated_at: str) -> str | None:
        return self.agent.expiry(session_of(session), updated_at)

    def files(self, session: Handle) -> Sequence[Path]:
        return self.agent.files(session_of(session))

    def touch(self, session: Handle) -> None:
        self.agent.touch(session_of(session))

    def _is_current(self, stamp: str | None, status: os.stat_result, path: Path) -> bool:
        if stamp and stamp.startswith(_UNCHECKED) and not _is_quiet(status):
            stamp = stamp.removeprefix(_UNCHECKED)
        return super()._is_current(stamp, status, path)

    def _summary(self, ref: Ref, facts: Facts) -> Summary:
        return Summary(
            facts.session_id,
            ref,
            facts.cwd,
            facts.git_branch,
            facts.created_at,
            facts.updated_at,
            facts.interactive,
            facts.title,
            None if facts.titles is None else tuple(facts.titles),
            facts.title_asked,
            self.agent.reports_running(facts),
            self.agent.archived or facts.archived,
            facts.skipped,
        )


class _AppendedTitles(TitleStore):
    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self.can_clear, self.is_slow = agent.can_clear, agent.writes_by_program

    def read(self, session: Handle) -> TitleScan:
        with reading_file(session.ref), Transcript(Path(session.ref)) as transcript:
            return self._agent.read_title(transcript, session_of(session))

    def write(self, session: Handle, title: Title | None, replacing: Title | None) -> None:
        try:
            with Transcript(Path(session.ref)) as transcript:
                now, complete = self._agent.read_title(transcript, session_of(session))
                if now != replacing and (complete or (now and now.source != "auto")):
                    raise Changed
                blank = Title("", None)
                self._agent.write_title(transcript, session_of(session), title or blank, replacing)
        except FileNotFoundError as error:
            raise Gone from error

    def stored_form(self, title: Title, replacing: Title | None) -> Title:
        return self._agent.stored_form(title, replacing)

    def write_blocker(self, session: Handle) -> str | None:
        return self._agent.write_blocker(session_of(session))


@lru_cache(maxsize=256)
def session_of(handle: Handle) -> Session:
    return Session(handle.agent, handle.id, Path(handle.ref), handle.cwd)


def _only_grew(transcript: Transcript, earlier: _Cursor) -> bool:
    status, offset = transcript.status, earlier.facts["offset"]
    if status.st_size < earlier.size or (earlier.unchecked and _is_quiet(status)):
        return False
    if earlier.digest is None:
        was = earlier.inode, earlier.size, earlier.changed
        return was == (status.st_ino, status.st_size, _change_times(status))
    edited = status.st_size == earlier.size and _change_times(status) != earlier.changed
    if offset > CHECKED_WHOLE and (edited or status.st_ino != earlier.inode):
        return False
    return _digest(transcript, offset) == earlier.digest


def _digest(transcript: Transcript, offset: int) -> int:
    if offset > CHECKED_WHOLE:
        return transcript.fingerprint(offset)
    return zlib.crc32(transcript.read(0, offset))


def _change_times(status: os.stat_result) -> list[int]:
    return [status.st_mtime_ns, status.st_ctime_ns]


def _is_quiet(status: os.stat_result) -> bool:
    return time.time() - max(status.st_mtime, status.st_ctime) > QUIET_SECONDS


def _is_dormant(status: os.stat_result) -> bool:
    """Unlikely to change, and quick to read again if it does."""
    return status.st_size <= STEP and time.time() - status.st_mtime > _DORMANT_SECONDS


def _facts_in(cursor: _Cursor) -> Facts:
    facts = Facts(**cursor.facts)
    facts.title = Title(*facts.title) if facts.title else None
    if facts.titles is not None:
        facts.titles = [Title(*title) for title in facts.titles]
    return facts
