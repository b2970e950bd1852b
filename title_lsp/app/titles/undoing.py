"""A session's past titles, and taking a rename, a clear or a title-all back."""

from title_lsp.app.titles.storing import TitleWrite, TitleWriter, past_title
from title_lsp.errors import Failure
from title_lsp.indexing.repository import Repository
from title_lsp.protocol.results import HistoryResult, PastTitle, UndoResult
from title_lsp.session import Handle, Title
from title_lsp.store.ledger.history import Act, acts_of, last_undoable, pass_over
from title_lsp.store.ledger.precedence import ResolvedTitle

_CHANGED_SINCE = "The title was changed since, and stays."


class Undoer:
    def __init__(self, repository: Repository, writer: TitleWriter) -> None:
        self._repository = repository
        self._writer = writer

    def history(self, session: Handle) -> HistoryResult:
        look, acts = self._repository.look(session), acts_of(self._repository.ledger, session.key)
        ours = {act.title.text for act in acts if act.title}
        stored = [title for title in look.reading.summary.titles or () if title.text]
        # The agent's store has our titles too, so it tells the order only up to the first of them.
        first = next((n for n, title in enumerate(stored) if title.text in ours), len(stored))
        past: list[PastTitle] = []

        def add(title: Title | None) -> None:
            if title and not (past and past[-1].get("title") == title.text):
                past.append(past_title(title))

        for title in stored[:first]:
            add(title)
        for act in acts:
            add(act.previous)
            past.append({**past_title(act.title), "at": act.at})
        add(look.standing.title)
        return {"titles": past[::-1]}

    def undo_session(self, session: Handle, write_back: bool) -> UndoResult:
        with self._repository.locks.undo():
            acts = acts_of(self._repository.ledger, session.key)
            if not (act := _last_undoable(acts)):
                raise Failure(
                    "nothing_to_undo", "title-lsp has given this session no title to undo."
                )
            note = self._restore(session, act, acts, write_back)
        return _result([session], [note])

    def undo_last(self, write_back: bool, *, run_only: bool) -> UndoResult:
        ledger, restored, notes = self._repository.ledger, [], []
        with self._repository.locks.undo():
            if not (decisions := last_undoable(ledger, run_only=run_only)):
                what = "title-all" if run_only else "rename, clear or title-all"
                raise Failure("nothing_to_undo", f"There is no {what} left to undo.")
            for key, decision in decisions:
                acts = acts_of(ledger, key)
                act, session = _last_undoable(acts), self._repository.find(key.id, key.agent)
                try:
                    if not session:
                        raise Failure("not_found", "A session is gone.")
                    if not act or act.decision != decision:
                        raise Failure("nothing_to_undo", _CHANGED_SINCE)
                    notes.append(self._restore(session, act, acts, write_back))
                    restored.append(session)
                except Failure as failure:
                    if failure.reason not in ("nothing_to_undo", "not_found"):
                        raise
                    pass_over(ledger, decision)
        if left := len(decisions) - len(restored):
            notes.append(f"Left as they are, since they changed or are gone: {left}.")
        return _result(restored, notes)

    def _restore(self, session: Handle, act: Act, acts: list[Act], write_back: bool) -> str | None:
        """Returns what the user should know of the result."""
        expected = act.title

        def check(now: ResolvedTitle) -> None:
            if (now.title and now.title.text) != (expected and expected.text):
                raise Failure("nothing_to_undo", _CHANGED_SINCE)

        # A title of ours comes back as what it was: a guess or a choice, local or the agent's.
        earlier = acts[: acts.index(act)]
        origin = earlier[-1] if earlier and earlier[-1].title == act.previous else None
        order = TitleWrite(act.previous, True, write_back, undoes=act.decision)
        if origin and origin.title:
            if not origin.write_back and act.write_back:
                self._writer.store(session, order._replace(title=act.replaced), check)
                expected = act.replaced
            order = order._replace(
                chosen=origin.chosen, write_back=write_back and origin.write_back
            )
        result = self._writer.store(session, order, check)
        is_news = (
            "heldReason" in result and act.write_back and not (origin and not origin.write_back)
        )
        return f"Not in the agent's own list: {result['heldReason']}." if is_news else None


def _last_undoable(acts: list[Act]) -> Act | None:
    return next((act for act in reversed(acts) if act.undoable), None)


def _result(restored: list[Handle], notes: list[str | None]) -> UndoResult:
    result: UndoResult = {
        "restored": len(restored),
        "sessions": [{"sessionId": session.id, "agent": session.agent} for session in restored],
    }
    if note := " ".join(dict.fromkeys(filter(None, notes))):
        result["note"] = note
    return result
