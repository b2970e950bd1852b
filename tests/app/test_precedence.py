"""The seven rules of precedence and the definition of stale, as tables."""

import pytest

from title_lsp.session import Summary, Title
from title_lsp.store.ledger import precedence
from title_lsp.store.ledger.ledger import Decision, Record, decode, encode
from title_lsp.store.ledger.precedence import ResolvedTitle, resolve

MINE, EARLIER, THEIRS = (Title(text, "manual") for text in ("Mine", "Earlier", "Theirs"))
GUESS, OLD, NEW = (Title(text, "auto") for text in ("Our guess", "Their old", "Their new"))
UNSOURCED = Title("Codex name", None)


def ours(title, state="written", *, chosen=True, replaced=None, known=(), name="d1", turns=None):
    source = title and title.source
    return Decision(name, state, title, source, chosen, True, replaced, known, turns)


def shown(title, **decision):
    return ResolvedTitle(title, ours(title, **decision))


def store(*titles, asked=False):
    return Summary("s1", "", title=titles[-1] if titles else None, titles=titles, title_asked=asked)


NONE, GUESSED = ResolvedTitle(None), shown(GUESS, chosen=False)


@pytest.mark.parametrize(
    ("before", "now", "rule_1", "rule_2"),
    [
        (NONE, NONE, True, True),
        (NONE, ResolvedTitle(NEW), False, True),
        (NONE, GUESSED, False, True),
        (GUESSED, shown(NEW, chosen=False, name="d2"), True, True),
        (ResolvedTitle(OLD), ResolvedTitle(OLD), True, True),
        (ResolvedTitle(OLD), ResolvedTitle(NEW), False, True),
        (NONE, ResolvedTitle(THEIRS), False, False),
        (NONE, ResolvedTitle(UNSOURCED), False, False),
        (NONE, shown(MINE), False, False),
        (NONE, shown(None), False, False),
        (shown(GUESS), shown(GUESS, name="d2"), False, False),
    ],
)
def test_what_a_finished_generation_may_replace(before, now, rule_1, rule_2):
    assert precedence.may_store_guess(now, before) is rule_1
    assert precedence.may_store_choice(now, before) is rule_2


AFTER_OLD = {"replaced": OLD, "known": (OLD.text,)}


@pytest.mark.parametrize(
    ("decision", "stored", "rules", "title"),
    [
        (ours(GUESS, "held", chosen=False), store(), {3}, GUESS),
        (ours(GUESS, "held", chosen=False, **AFTER_OLD), store(OLD, OLD), {3, 4}, GUESS),
        (ours(GUESS, "held", chosen=False, **AFTER_OLD), store(OLD, NEW), {6}, NEW),
        (ours(None, "held", replaced=THEIRS), store(THEIRS), {3}, None),
        (ours(None, "held", replaced=THEIRS), store(NEW), {6}, NEW),
        (ours(MINE, "held"), store(THEIRS), {6}, THEIRS),
        (ours(GUESS, "held"), store(NEW), {4}, GUESS),
        (ours(MINE), store(MINE, NEW), {4}, MINE),
        (ours(MINE), store(MINE, NEW, asked=True), {6}, NEW),
        (ours(MINE), store(MINE, THEIRS), {6}, THEIRS),
        (ours(GUESS, chosen=False, **AFTER_OLD), store(OLD, GUESS, OLD), {4}, GUESS),
        (ours(GUESS), store(GUESS, NEW), {6}, NEW),
        (ours(MINE), store(), {5}, MINE),
        (ours(MINE), store(EARLIER), {5}, MINE),
        (ours(MINE, known=(THEIRS.text, OLD.text)), store(THEIRS), {5}, MINE),
        (ours(GUESS, chosen=False), store(), {6}, None),
    ],
)
def test_ours_against_the_agents(decision, stored, rules, title):
    names = (EARLIER.text,)
    applies = {
        3: precedence.held_title_stands(decision, stored, names),
        4: precedence.outranks_auto_title(decision, stored),
        5: precedence.choice_was_lost(decision, stored, names),
        6: precedence.agents_store_wins(decision, stored, names),
    }
    assert {rule for rule, is_true in applies.items() if is_true} == rules
    assert resolve(Record(decision=decision, typed_names=names), stored).title == title


@pytest.mark.parametrize(
    ("own", "twin", "title"),
    [
        (None, OLD, OLD),
        (NEW, OLD, NEW),
        (NEW, MINE, MINE),
        (THEIRS, MINE, THEIRS),
        (NEW, None, NEW),
    ],
)
def test_rule_7_borrowing_from_another_copy(own, twin, title):
    assert precedence.borrows_title(own, twin) is (title != own)
    assert resolve(Record(), store(own) if own else store(), twin).title == title


@pytest.mark.parametrize(
    ("resolved", "at_stored_title", "stale_from"),
    [
        (ResolvedTitle(OLD), 1, 6),
        (ResolvedTitle(OLD), 2, 7),
        (ResolvedTitle(OLD), 3, 9),
        (ResolvedTitle(OLD), None, None),
        (shown(GUESS, turns=10), 1, 30),
        (shown(GUESS), 4, 12),
        (shown(GUESS, state="held"), 4, None),
        (shown(MINE, turns=1), 1, None),
        (ResolvedTitle(UNSOURCED), 1, None),
        (NONE, 1, None),
    ],
)
def test_when_a_title_turns_stale(resolved, at_stored_title, stale_from):
    stale = (n for n in range(100) if precedence.is_stale(resolved, n, at_stored_title))
    assert next(stale, None) == stale_from


@pytest.mark.parametrize(
    ("decision", "stored_state"),
    [
        (ours(None, "held", replaced=OLD, known=None), "dropped"),
        (ours(None, "written", known=None), "dropped"),
        (ours(None, "writing", replaced=OLD, known=None), "writing"),
        (ours(MINE, "held", replaced=OLD, known=None), "held"),
    ],
)
def test_a_clear_keeps_its_released_encoding(decision, stored_state):
    row = encode(decision)
    assert (row["state"], decode([*row.values(), None, None])) == (stored_state, decision)
