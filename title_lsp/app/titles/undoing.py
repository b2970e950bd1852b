"""A session's past titles, and undo and redo of renames, clears, marks and title runs."""

from collections.abc import Callable, Sized
from typing import cast

from title_lsp.app.sessions.marks import Marker, reads_home_of
from title_lsp.app.titles.storing import TitleWrite, TitleWriter, past_title
from title_lsp.errors import Failure
from title_lsp.indexing.repository import Repository
from title_lsp.protocol.results import HistoryResult, Marks, PastTitle, UndoResult
from title_lsp.session import Handle, Key, Title
from title_lsp.settings import Settings
from title_lsp.store.ledger import history
from title_lsp.store.ledger.history import Event, TitleEvent
from title_lsp.store.ledger.ledger import MarkWrite, UndoInfo, new_id
from title_lsp.store.ledger.precedence import ResolvedTitle


class Undoer:
    def __init__(
        self,
        repository: Repository,
        writer: TitleWriter,
        marker: Marker,
        settings: Callable[[], Settings],
    ) -> None:
        self._repository = repository
        self._ledger = repository.ledger
        self._writer = writer
        self._marker = marker
        self._settings = settings

    def history(self, session: Handle) -> HistoryResult:
        state = self._repository.look(session)
        events = history.title_events(self._ledger, session.key)
        ours = {event.decision.title.text for event in events if event.decision.title}
        stored = [title for title in state.reading.summary.titles or () if title.text]
        # The agent's store has our titles too, so its order is used only up to the first of them.
        first = next((n for n, title in enumerate(stored) if title.text in ours), len(stored))
        past: list[PastTitle] = []

        def add(title: Title | None) -> None:
            if title and not (past and past[-1].get("title") == title.text):
                past.append(past_title(title))

        for title in stored[:first]:
            add(title)
        for event in events:
            add(event.info.previous)
            past.append({**past_title(event.decision.title), "at": event.at})
        add(state.resolved.title)
        return {"titles": past[::-1]}

    def undo_title(self, session: Handle) -> UndoResult:
        """Take back the last title that we gave the session, even in the background."""
        with self._repository.locks.undo():
            if not (last := _last_undoable(history.title_events(self._ledger, session.key))):
                message = "title-lsp has given this session no title to undo."
                raise Failure("nothing_to_undo", message)
            name, run = last.decision.id, last.info.run
            change = last.info.change or run or name
            note = self._reverse_title(session, UndoInfo(change, run, name, new_id()))
        return _result(change, [session], [note])

    def undo(self, change: str | None = None, *, run_only: bool = False) -> UndoResult:
        """Take back `change`, or else the last change that any process made on request."""
        with self._repository.locks.undo():
            if events := history.events_to_undo(self._ledger, change, run_only=run_only):
                return self._reverse(events, undo=new_id(), by_id=change is not None)
        if change is not None:
            raise Failure("nothing_to_undo", "That change is already undone, or changed nothing.")
        what = "title-all" if run_only else "rename, clear, pin, hide or title-all"
        raise Failure("nothing_to_undo", f"There is no {what} left to undo.")

    def redo(self, change: str | None = None) -> UndoResult:
        """Take back the undo of `change`, or else the last undo."""
        with self._repository.locks.undo():
            if events := history.events_to_redo(self._ledger, change):
                return self._reverse(events, undo=None, by_id=change is not None)
        raise Failure("nothing_to_undo", "There is no undo left to redo.")

    def _reverse(self, events: list[Event], *, undo: str | None, by_id: bool) -> UndoResult:
        restored: list[Handle] = []
        skipped: list[Event] = []
        unread: list[Key] = []
        marks: dict[Handle, MarkWrite] = {}
        notes: list[str | None] = []
        for event in events:
            key = event.key
            if not (key and (session := self._repository.find(key.id, key.agent))):
                if key and not reads_home_of(self._repository, key, event.root):
                    unread.append(key)
                else:
                    skipped.append(event)
                continue
            info = UndoInfo(event.change, event.run, event.id, undo, session.root)
            try:
                if event.is_mark:
                    marks[session] = self._reversed_marks(session, info)
                else:
                    notes.append(self._reverse_title(session, info))
                restored.append(session)
            except Failure as failure:
                if failure.reason not in ("nothing_to_undo", "not_found"):
                    raise
                skipped.append(event)
        if marks:
            notes += self._marker.write(marks)[1]
        if skipped:
            notes.append(f"Skipped {_count(skipped)} that changed since or no longer existed.")
            # If a change was named by id and nothing was restored, it can be tried again.
            if restored or not by_id:
                history.skip(self._ledger, skipped)
        if unread:
            agents = ", ".join(sorted({key.agent for key in unread}))
            notes.append(
                f"Left {_count(unread)} of {agents}, which the agents and homes "
                "settings exclude here. Try again where they are listed."
            )
        result = _result(events[0].change, restored, notes)
        if marks:
            values = {name: value for each in marks.values() for name, value in each.marks.items()}
            result["marks"] = cast(Marks, values)
        return result

    def _reversed_marks(self, session: Handle, info: UndoInfo) -> MarkWrite:
        events = history.mark_events(self._ledger, session.key)
        place = [event.id for event in events].index(info.undoes)
        marks, now = events[place].marks, self._ledger.record(session.key).marks._asdict()
        # Earlier changes are redone first, so their redos do not stop this one.
        later = [e for e in events[place + 1 :] if e.undoable and (info.undo or not e.is_reversal)]
        if marks.items() - now.items() or any(marks.keys() & event.marks for event in later):
            raise _changed_since()
        return MarkWrite(session.key, {name: not value for name, value in marks.items()}, info)

    def _reverse_title(self, session: Handle, info: UndoInfo) -> str | None:
        """Returns a note if the title could not be changed in the agent's store."""
        events = history.title_events(self._ledger, session.key)
        by_id = {event.decision.id: event for event in events}
        event = by_id.get(info.undoes or "")
        if not event or (info.undo and event != _last_undoable(events)):
            raise _changed_since()
        # The event that gave the title to restore, if that was ours.
        origin = _origin(event, events) if info.undo else by_id[event.info.undoes or ""]
        decision, shown = event.decision, event.decision.title

        def check(now: ResolvedTitle) -> None:
            if (now.title and now.title.text) != (shown and shown.text):
                raise _changed_since()

        # If the session becomes untitled, it may get a background title, unless one is undone.
        chosen = event.info.previous is not None or event.is_background
        write = TitleWrite(event.info.previous, chosen, self._settings().write_back, info)
        is_local = False
        if origin:
            was = origin.decision
            is_local = was.title is not None and not was.write_back
            if is_local and was.state == "held" and decision.write_back:
                # The local title was never in the agent's store, so restore the agent's own there.
                step = UndoInfo(undoes=info.undoes)
                self._writer.store(
                    session, write._replace(title=decision.replaced, info=step), check
                )
                shown = decision.replaced
            write = write._replace(
                title=was.title,
                chosen=was.chosen or (was.title is None and event.is_background),
                write_back=write.write_back and not is_local,
                turns=was.turns,
            )
        reason = self._writer.store(session, write, check).get("heldReason")
        expects_agent = decision.write_back or not info.undo
        needs_note = reason and expects_agent and not is_local
        return f"Not changed in the agent's own list: {reason}." if needs_note else None


def _last_undoable(events: list[TitleEvent]) -> TitleEvent | None:
    return next((event for event in reversed(events) if event.undoable), None)


def _origin(event: TitleEvent, events: list[TitleEvent]) -> TitleEvent | None:
    earlier = events[: events.index(event)]
    return earlier[-1] if earlier and earlier[-1].decision.title == event.info.previous else None


def _count(sessions: Sized) -> str:
    return "1 session" if len(sessions) == 1 else f"{len(sessions)} sessions"


def _changed_since() -> Failure:
    return Failure("nothing_to_undo", "The title was changed since, so it stays.")


def _result(change: str, restored: list[Handle], notes: list[str | None]) -> UndoResult:
    result: UndoResult = {
        "restored": len(restored),
        "sessions": [{"sessionId": session.id, "agent": session.agent} for session in restored],
        "change": change,
    }
    if note := " ".join(dict.fromkeys(filter(None, notes))):
        result["note"] = note
    return result
