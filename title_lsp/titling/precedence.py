"""Decides between the agent's title and the ledger's. Texts are compared, never times."""

from typing import NamedTuple

from title_lsp.session import Title
from title_lsp.store.ledger import Entry, History


class Standing(NamedTuple):
    """The title that a session has, and our part in it."""

    title: Title | None
    entry: Entry | None = None

    @property
    def held(self) -> bool:
        return self.entry is not None and self.entry.state == "held"

    @property
    def guessed(self) -> bool:
        return self.entry is not None and self.entry.state != "dropped" and not self.entry.chosen

    @property
    def pending(self) -> bool:
        return self.entry is not None and self.held and self.entry.write_back

    def has_choice_since(self, earlier: "Standing") -> bool:
        """Whether someone chose a title, here or in the agent, after `earlier` was read."""
        entry = self.entry
        if entry and entry.state != "dropped":
            return entry.chosen and entry.decision != (earlier.entry and earlier.entry.decision)
        return (
            self.title is not None and self.title != earlier.title and self.title.source != "auto"
        )


def resolve(history: History, theirs: Title | None) -> Standing:
    landed = history.writing if history.writing and _in_place(history.writing, theirs) else None
    entry = landed or history.entry
    if entry is None or entry.state == "dropped":
        return Standing(theirs, entry)
    if _in_place(entry, theirs):
        return Standing(entry.title, entry._replace(state="written"))
    if _outranks(entry, theirs):
        return Standing(entry.title, entry._replace(state="held"))
    return Standing(theirs, entry._replace(state="dropped"))


def _in_place(entry: Entry, theirs: Title | None) -> bool:
    return theirs == Title(entry.title.text, entry.stored_source)


def _outranks(entry: Entry, theirs: Title | None) -> bool:
    if entry.state == "written":
        put_back = theirs is not None and theirs == entry.replaced and theirs.source == "auto"
        return entry.chosen and put_back
    if theirs is None or (entry.replaced and theirs.text == entry.replaced.text):
        return True
    return entry.chosen and theirs.source == "auto"
