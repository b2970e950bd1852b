"""Decides between the agent's title and the ledger's. Texts are compared, never times.

The numbered functions are the seven rules in the manual.
"""

from typing import NamedTuple

from title_lsp.session import Summary, Title
from title_lsp.store.ledger.erasure import is_same_text
from title_lsp.store.ledger.ledger import Decision, Record

_STALE_FACTOR = 3
_STALE_TURNS = 5


class ResolvedTitle(NamedTuple):
    """The title that a session shows, and our last decision about it."""

    title: Title | None
    decision: Decision | None = None
    borrowed: bool = False
    """The title is that of another copy of the session."""

    @property
    def ours(self) -> Decision | None:
        """The decision that gave this title, or took the last one away."""
        decision = self.decision
        applies = decision and decision.state != "dropped" and decision.title == self.title
        return decision if applies else None

    @property
    def held(self) -> bool:
        """Whether the agent's store lacks it, so that it is held or local."""
        return self.ours is not None and self.ours.state == "held"

    @property
    def pending(self) -> bool:
        """Whether it is waiting to be written to the agent's store."""
        return self.ours is not None and self.held and self.ours.write_back

    @property
    def guessed(self) -> bool:
        return self.ours is not None and self.title is not None and not self.ours.chosen

    @property
    def cleared(self) -> bool:
        """Whether the user cleared the title. Undoing a run or a rename does not count."""
        return self.ours is not None and self.title is None and self.ours.chosen


def resolve(record: Record, stored: Summary, twin: Title | None = None) -> ResolvedTitle:
    """`twin` is the title of another copy of the session."""
    written = record.writing if record.writing and _is_stored(record.writing, stored) else None
    decision = written or record.decision
    if decision and decision.state != "dropped":
        if _is_stored(decision, stored):
            return ResolvedTitle(decision.title, decision._replace(state="written"))
        if not agents_store_wins(decision, stored, record.typed_names):
            return ResolvedTitle(decision.title, decision._replace(state="held"))
        decision = decision._replace(state="dropped" if decision.title else "written")
    theirs = _typed_in_agent(stored, decision) or stored.own_title
    # Another copy's title is older than any decision of ours.
    if not decision and borrows_title(theirs, twin):
        return ResolvedTitle(twin, None, borrowed=True)
    return ResolvedTitle(theirs, decision)


def is_stale(resolved: ResolvedTitle, turns: int, turns_at_stored_title: int | None) -> bool:
    """Whether the session has had many more turns since its auto title was made.

    `turns_at_stored_title` is where the title in the agent's store first appears, if known.
    """
    if not resolved.title or resolved.title.source != "auto" or resolved.borrowed:
        return False
    then = resolved.ours.turns if resolved.ours else None
    if then is None and not resolved.held:
        then = turns_at_stored_title
    return then is not None and turns >= max(then * _STALE_FACTOR, then + _STALE_TURNS)


def may_store_guess(now: ResolvedTitle, before: ResolvedTitle) -> bool:
    """1. A guess fills a gap, or replaces only the guess or stale title that it was made for."""
    is_free = now.title in (None, before.title) or (now.guessed and before.guessed)
    return is_free and may_store_choice(now, before)


def may_store_choice(now: ResolvedTitle, before: ResolvedTitle) -> bool:
    """2. A generated choice replaces anything but a choice made while the model worked."""
    if ours := now.ours:
        return not ours.chosen or (before.decision is not None and ours.id == before.decision.id)
    return now.title is None or now.title == before.title or now.title.source == "auto"


def held_title_stands(decision: Decision, stored: Summary, our_names: tuple[str, ...]) -> bool:
    """3. A held title stands until the agent has a new one. An old one, repeated, is not new."""
    return decision.state != "written" and (
        stored.title is None
        or _shows_replaced_title(decision, stored)
        or _is_behind(decision, stored, our_names)
    )


def outranks_auto_title(decision: Decision, stored: Summary) -> bool:
    """4. An auto title that nobody asked the agent for replaces no typed name or held choice.

    Nor does the one that we replaced, if the agent repeats it.
    """
    if not decision.title or not _shows_unasked_auto_title(stored):
        return False
    is_typed_or_held = decision.title.source == "manual" or decision.state != "written"
    return (decision.chosen and is_typed_or_held) or _shows_replaced_title(decision, stored)


def choice_was_lost(decision: Decision, stored: Summary, our_names: tuple[str, ...]) -> bool:
    """5. A choice is written again if the store has lost it, as to an older synced copy."""
    return decision.chosen and _is_behind(decision, stored, our_names)


def agents_store_wins(decision: Decision, stored: Summary, our_names: tuple[str, ...]) -> bool:
    """6. In every other case the agent's title is shown."""
    return not (
        held_title_stands(decision, stored, our_names)
        or outranks_auto_title(decision, stored)
        or choice_was_lost(decision, stored, our_names)
    )


def borrows_title(own: Title | None, twin: Title | None) -> bool:
    """7. A copy with no title borrows another copy's, and one with an auto title a typed name."""
    return twin is not None and (own is None or (own.source == "auto" and twin.source != "auto"))


def texts_of(stored: Summary) -> tuple[str, ...] | None:
    return None if stored.titles is None else tuple(title.text for title in stored.titles)


def _is_stored(decision: Decision, stored: Summary) -> bool:
    title = decision.title
    return stored.title == (Title(title.text, decision.stored_source) if title else None)


def _shows_replaced_title(decision: Decision, stored: Summary) -> bool:
    replaced, theirs = decision.replaced, stored.title
    return bool(replaced and theirs and is_same_text(replaced.text, theirs.text))


def _shows_unasked_auto_title(stored: Summary) -> bool:
    return stored.title is not None and stored.title.source == "auto" and not stored.title_asked


def _is_behind(decision: Decision, stored: Summary, our_names: tuple[str, ...]) -> bool:
    """Whether the store is in a state from before our title."""
    if not decision.title:
        return False
    texts, theirs = texts_of(stored), stored.title
    shows_earlier_name = theirs is None or (texts is not None and theirs.text in our_names)
    lacks_ours = decision.title.text not in (texts or ())
    return (shows_earlier_name and lacks_ours) or _is_older_copy(decision, stored)


def _is_older_copy(decision: Decision, stored: Summary) -> bool:
    """Whether the store has only titles that it already had when the decision was made."""
    texts, known = texts_of(stored), decision.known
    if texts is None or known is None or len(texts) > len(known):
        return False
    shows_last = not stored.title or stored.title.text in texts[-1:]
    return shows_last and all(map(is_same_text, known, texts))


def _typed_in_agent(stored: Summary, decision: Decision | None) -> Title | None:
    """A name that was typed in the agent, if only auto titles that nobody asked for followed."""
    if not _shows_unasked_auto_title(stored) or (decision and decision.known is None):
        return None
    since = len(decision.known or ()) if decision else 0
    chosen = [title for title in (stored.titles or ())[since:] if title.source != "auto"]
    return chosen[-1] if chosen and chosen[-1].source == "manual" else None
