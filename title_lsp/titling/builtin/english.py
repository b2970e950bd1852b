"""Turns English sentences into candidate titles: requests, questions and statements."""

import re
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from title_lsp.titling.builtin import vocabulary as lexicon
from title_lsp.titling.builtin.phrase import MAX_WORDS, fit, flatten, has_predicate, split_chunks

_CLAUSE_BREAK = re.compile(r"[,:;](?:\s|$)|\s[-–—]+\s|[—…]|\.\.\.")
_LONGEST_CLAUSE = 60
_LONGEST_PHRASE = 20
_TELLING = {"tell": "explain", "report": "explain", "give": "provide", "walk": "explain"}
_COPULAS = ("is", "are", "was", "were")


class Kind(Enum):
    REQUEST = "request"
    SEQUEL = "a request that follows another"
    LOOK = "a request to read something"
    QUESTION = "question"
    PROBLEM = "a statement that something is wrong"
    STATEMENT = "statement"
    SUBJECT = "a noun phrase"


class Candidate(NamedTuple):
    kind: Kind
    words: list[str]


def candidates(sentence: str) -> Iterator[Candidate]:
    for clause in _CLAUSE_BREAK.split(sentence):
        words = split_words(clause)
        yield from _requests(words)
        yield from _remarks(words)


def split_words(clause: str) -> list[str]:
    words = []
    for token in clause.split()[:_LONGEST_CLAUSE]:
        word = token if token.isalnum() else _bare(token)
        if word:
            words.append(word)
    return words


def _bare(token: str) -> str:
    """Strip the punctuation around a word, but not that of `.env`, `C#` or `main()`."""
    word = token.lstrip("\"'“‘([{<@").rstrip("\"'”.,:;!?]}>*")
    if word.count("(") != word.count(")"):
        word = word.partition("(")[0].rstrip("\"'”.,:;!?)")
    return word if word == "&" or any(map(str.isalnum, word)) else ""


def _requests(words: list[str]) -> Iterator[Candidate]:
    lowered = [word.lower() for word in words]
    start = 0
    for index, word in enumerate(lowered):
        if word in lexicon.LEAD_IN:
            continue
        lead, opens_clause, start = lowered[start:index], start == 0, index + 1
        if not (lead or opens_clause):
            continue
        rest = words[index + 1 : index + _LONGEST_PHRASE]
        is_asked = not lexicon.ASKING.isdisjoint(lead) and (
            opens_clause or "please" in lead or not lexicon.PEOPLE.isdisjoint(lead)
        )
        cue = next((word for word in reversed(lead) if word not in lexicon.FILLERS), "")
        is_command = opens_clause and cue not in lexicon.PEOPLE and cue not in lexicon.AUXILIARIES
        verb = word if word in lexicon.VERBS else lexicon.base_form(word)
        if verb and (is_asked or is_command):
            if is_asked or not _starts_with_subject(rest):
                yield from _command(Kind.REQUEST, verb, rest)
        elif verb == word and not lexicon.SEQUELS.isdisjoint(lead) and cue not in lexicon.PEOPLE:
            yield from _command(Kind.SEQUEL, word, rest)
        elif is_asked and cue in ("want", "need", "like") and word in ("a", "an"):
            yield from _command(Kind.REQUEST, "create", rest)
        elif _is_unlisted_verb(word, cue, rest, is_asked=is_asked, is_command=is_command):
            yield from _command(Kind.REQUEST, word, rest)


def _is_unlisted_verb(
    word: str, cue: str, rest: list[str], *, is_asked: bool, is_command: bool
) -> bool:
    if not word.isalpha() or word in lexicon.FUNCTION_WORDS or word in lexicon.GENERIC or not rest:
        return False
    if is_asked:
        return cue in ("to", "you", "u", "we", "i", "let's", "lets", "")
    return is_command and rest[0] in ("the", "a", "an", "my", "our") and not word.endswith("ed")


def _starts_with_subject(rest: list[str]) -> bool:
    """Whether the word before `rest` was a noun after all, as in "Test coverage is low"."""
    for word in rest[:3]:
        if word in lexicon.AUXILIARIES or word in lexicon.FINITE_VERBS:
            return word != "failed" or word == rest[-1]
        if word in lexicon.FUNCTION_WORDS:
            break
    return False


def _command(kind: Kind, verb: str, rest: list[str]) -> Iterator[Candidate]:
    rest = [word for word in rest if word.lower() not in lexicon.FILLERS]
    head = [verb]
    if rest[:2] == ["to", "me"]:
        rest = rest[1:]
    if rest[:1] in (["me"], ["us"], ["you"]):
        head, rest = [_TELLING.get(verb, verb)], rest[1:]
        rest = rest[1:] if rest[:1] in (["about"], ["through"]) else rest
    elif verb == "make" and rest[:1] == ["sure"]:
        head, rest = ["ensure"], ["that", *rest[1 + (rest[1:2] == ["that"]) :]]
    elif verb in lexicon.LOOKING:
        if verb != "review":
            kind = Kind.LOOK
        head = ["review"] if verb not in ("search", "understand") else head
        rest = rest[1:] if rest[:1] in (["at"], ["into"], ["through"], ["over"]) else rest
    elif verb == "take" and rest[:2] == ["a", "look"]:
        kind, head, rest = Kind.LOOK, ["review"], rest[3:]
    if rest and rest[0] in lexicon.PARTICLES:
        head.append(rest.pop(0))
    if len(rest) > 2 and rest[0] in ("and", "or") and rest[1] in lexicon.VERBS:
        head, rest = [*head, *rest[:2]], rest[2:]
    room = MAX_WORDS - len(head)
    if rest and (rest[0] in lexicon.QUESTION_WORDS or rest[0] == "that"):
        tail = _embedded_clause(rest[0], rest[1:], room)
    else:
        tail = flatten(fit(split_chunks(rest, clause=False), room))
    if tail and tail[0] not in lexicon.CONJUNCTIONS:
        yield Candidate(kind, head + tail)


def _embedded_clause(opener: str, rest: list[str], room: int) -> list[str]:
    """ "why the build is slow" if the predicate fits, else only its subject."""
    head = [] if opener == "that" else [opener]
    if rest[:1] and rest[0] in _COPULAS and opener == "what":
        return flatten(fit(split_chunks(rest[1:], clause=False), room))
    chunks = split_chunks(rest, clause=True)
    kept = fit(chunks, room - len(head))
    if has_predicate(kept) or (kept and not has_predicate(chunks)):
        return head + flatten(kept)
    return flatten(fit(split_chunks(rest, clause=False), room))


def _remarks(words: list[str]) -> Iterator[Candidate]:
    """The clause as a question, a statement or a bare subject."""
    lowered = [word.lower() for word in words]
    start = 0
    while start < len(words) and lowered[start] in _OPENERS:
        start += 1
    words, lowered = words[start : start + _LONGEST_PHRASE], lowered[start:]
    if not words:
        return
    if lowered[0] in ("what's", "whats") or (
        lowered[0] == "what" and lowered[1:2] in (["is"], ["are"])
    ):
        rest = words[1 + (lowered[0] == "what") :]
        yield from _command(Kind.QUESTION, "explain", rest)
    elif lowered[0] in _INTERROGATIVES:
        yield from _question(words, lowered)
    else:
        yield from _statement(words, lowered)


_OPENERS = lexicon.GREETINGS | lexicon.FILLERS | lexicon.SEQUELS
_INTERROGATIVES = (lexicon.QUESTION_WORDS - {"if", "when", "whether"}) | lexicon.words(
    "is are does do did should can could will would"
)
_REPORTING = lexicon.PEOPLE | lexicon.words("""
    am are is have has get getting got see seeing keep having think feel noticed notice that there
    there's it it's seems looks like this here's
""")


def _question(words: list[str], lowered: list[str]) -> Iterator[Candidate]:
    size = next((i for i, word in enumerate(lowered[:4]) if word in lexicon.AUXILIARIES), 0) + 1
    if lowered[size : size + 1] in (["i"], ["we"], ["there"], ["it"]):
        size += 1
    head = [word if word != "i" else "I" for word in [lowered[0], *words[1:size]]]
    tail = flatten(fit(split_chunks(words[size:], clause=True), MAX_WORDS - len(head)))
    if (tail and head[-1] not in ("I", "we")) or (tail and size > 3):
        yield Candidate(Kind.QUESTION, head + tail)


def _statement(words: list[str], lowered: list[str]) -> Iterator[Candidate]:
    start = 0
    while start < len(words) and lowered[start] in _REPORTING:
        start += 1
    if start == len(words) or lowered[start] in lexicon.ASKING | lexicon.PREPOSITIONS:
        return
    chunks = split_chunks(words[start:], clause=True)
    kept = fit(chunks, MAX_WORDS)
    title = flatten(kept)
    if not title or title[0] in lexicon.AUXILIARIES:
        return
    if not lexicon.TROUBLE.isdisjoint(word.lower() for word in title):
        yield Candidate(Kind.PROBLEM, title)
    else:
        yield Candidate(Kind.STATEMENT if has_predicate(kept) else Kind.SUBJECT, title)
