"""Decides between the agent's title and the ledger's. Texts are compared, never times."""

from typing import NamedTuple

from title_lsp.session import Summary, Title
from title_lsp.store.ledger.ledger import Decision, Record


class ResolvedTitle(NamedTuple):
    """The title that a session has, and our part in it."""

    title: Title | None
    decision: Decision | None = None
    borrowed: bool = False
    """The title is that of another copy of the session."""

    @property
    def ours(self) -> Decision | None:
        """The decision that gave this title, or took the last one away."""
        decision = self.decision
        stands = decision and decision.state != "dropped" and decision.title == self.title
        return decision if stands else None

    @property
    def held(self) -> bool:
        return self.ours is not None and self.ours.state == "held"

    @property
    def guessed(self) -> bool:
        return self.ours is not None and not self.ours.chosen

    @property
    def pending(self) -> bool:
        return self.ours is not None and self.held and self.ours.write_back

    @property
    def cleared(self) -> bool:
        return self.ours is not None and self.title is None

    def has_choice_since(self, earlier: "ResolvedTitle") -> bool:
        """Whether someone chose a title, here or in the agent, after `earlier` was read."""
        if ours := self.ours:
            return ours.chosen and ours.id != (earlier.decision and earlier.decision.id)
        return (
            self.title is not None and self.title != earlier.title and self.title.source != "auto"
        )


def resolve(record: Record, stored: Summary, twin: Title | None = None) -> ResolvedTitle:
    """`twin` is the title of another copy of the session."""
    landed = record.writing if record.writing and _in_place(record.writing, stored) else None
    decision = landed or record.decision
    if decision and decision.state != "dropped":
        if _in_place(decision, stored):
            return ResolvedTitle(decision.title, decision._replace(state="written"))
        if _outranks(decision, stored, record.typed_names):
            return ResolvedTitle(decision.title, decision._replace(state="held"))
        decision = decision._replace(state="dropped" if decision.title else "written")
    theirs = _typed_there(stored, decision) or stored.title
    # Another copy's title is older than anything that was decided here.
    if twin and not decision and (not theirs or theirs.source == "auto" != twin.source):
        return ResolvedTitle(twin, None, borrowed=True)
    return ResolvedTitle(theirs, decision)


def texts_of(stored: Summary) -> tuple[str, ...] | None:
    return None if stored.titles is None else tuple(title.text for title in stored.titles)


def _in_place(decision: Decision, stored: Summary) -> bool:
    title = decision.title
    return stored.title == (Title(title.text, decision.stored_source) if title else None)


def _outranks(decision: Decision, stored: Summary, our_names: tuple[str, ...]) -> bool:
    theirs, replaced = stored.title, decision.replaced
    is_replaced = bool(theirs and replaced and theirs.text == replaced.text)
    if decision.title is None:
        return decision.state == "held" and is_replaced
    is_unasked = theirs is not None and theirs.source == "auto" and not stored.title_asked
    texts = texts_of(stored)
    # The store lacks our title, and shows none or an earlier one of ours.
    is_earlier = theirs is None or (texts is not None and theirs.text in our_names)
    is_behind = is_earlier and decision.title.text not in (texts or ())
    is_behind = is_behind or _is_older_copy(decision, stored)
    if decision.state != "written":
        return is_behind or theirs is None or is_replaced or (decision.chosen and is_unasked)
    is_typed = decision.title.source == "manual"
    return decision.chosen and (is_behind or (is_unasked and (is_typed or is_replaced)))


def _is_older_copy(decision: Decision, stored: Summary) -> bool:
    """Whether the store tells of no title that it had not had when the decision was made."""
    texts, known = texts_of(stored), decision.known
    if texts is None or known is None:
        return False
    return texts == known[: len(texts)] and (not stored.title or stored.title.text in texts[-1:])


def _typed_there(stored: Summary, decision: Decision | None) -> Title | None:
    """A name that was typed in the agent, if only auto titles that nobody asked for followed."""
    is_auto = stored.title is not None and stored.title.source == "auto"
    if not is_auto or stored.title_asked or (decision and decision.known is None):
        return None
    since = len(decision.known or ()) if decision else 0
    chosen = [title for title in (stored.titles or ())[since:] if title.source != "auto"]
    return chosen[-1] if chosen and chosen[-1].source == "manual" else None
