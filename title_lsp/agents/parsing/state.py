"""What a reader knows of a transcript so far. The index stores it as JSON between reads."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from title_lsp.agents.host.folders import folder_slug
from title_lsp.agents.parsing.steps import EntryLog, Event
from title_lsp.agents.parsing.transcript import Progress, Transcript
from title_lsp.agents.source import NO_PROMPT, UNKNOWN_FORMAT
from title_lsp.json_values import Record
from title_lsp.session import Entry, Summary, Title

_MAX_TITLES = 500


class Rewritten(Exception):
    """Something changes entries that were already read, so reading must start over."""


@dataclass
class ReadState(Progress):
    summary: Summary = field(default_factory=lambda: Summary(None, "", skipped=UNKNOWN_FORMAT))
    notes: Record = field(default_factory=dict)
    """The reader's own state."""
    count: int = 0
    """The number of entries so far, including those of earlier reads."""

    def __post_init__(self) -> None:
        self.log = EntryLog()
        self.pending: Record = {}
        """What waits for a later record. It is never stored, so it may hold unmasked text."""

    @property
    def is_waiting(self) -> bool:
        return self.log.is_waiting or any(self.pending.values())

    def add(self, events: Sequence[Event], undone: bool = False) -> None:
        """Undone messages give no entry, but they count for the time, which never goes back."""
        if not events:
            return
        summary = self.summary
        for event in events:
            if isinstance(event, Entry) and event.role in ("user", "assistant"):
                if event.time and event.time > (summary.updated_at or ""):
                    summary.created_at = summary.created_at or event.time
                    summary.updated_at = event.time
                is_prompt = event.role == "user" and not undone
                if is_prompt and summary.skipped in (UNKNOWN_FORMAT, NO_PROMPT):
                    summary.skipped = None
        if undone:
            return
        first, before = self.count + 1, len(self.log.entries)
        self.count += self.log.add(events)
        if forked_at := self.notes.get("forked_at"):
            for count, entry in enumerate(self.log.entries[before:], first):
                if entry.time and entry.time <= forked_at:
                    summary.fork_start = count

    def skip(self, transcript: Transcript, reason: str) -> None:
        """Leave the rest of a file that is not a session unread."""
        self.offset, self.notes, self.count, self.log = transcript.size, {}, 0, EntryLog()
        self.summary = Summary(None, self.summary.path, skipped=reason)

    def note_title(self, title: Title | None) -> None:
        """Call this for each record that sets or clears the title that the agent shows."""
        summary, shown = self.summary, title or Title("", None)
        titles = summary.titles or ()
        # Agents append a title again to keep it near the end of the file.
        first_seen = self.notes.setdefault("title_entries", {})
        if titles[-1:] != (shown,) and len(titles) < _MAX_TITLES:
            summary.titles = (*titles, shown)
            first_seen.setdefault(shown.text, self.count)
        summary.title, summary.title_entry = title, first_seen.get(title.text) if title else None

    def note_inherited(self, parent: str) -> None:
        """Call this after each record that a fork copied from its parent."""
        self.summary.fork_of, self.summary.fork_start = parent, self.count

    def note_fork(self, parent: str | None, time: str | None) -> None:
        """For a fork whose inherited entries follow. They are those no later than `time`."""
        self.summary.fork_of, self.notes["forked_at"] = parent, time

    def note_folder(self, folder: str | None, project: str) -> None:
        """A session stays in its first folder, unless its file is in a later folder's project."""
        summary = self.summary
        if folder and folder != summary.cwd:
            new, old = (folder_slug(each).lower() for each in (folder, summary.cwd or ""))
            if summary.cwd is None or (new == project.lower() and new != old):
                summary.cwd = folder
