"""Turns an English sentence into candidate titles: its requests, questions and statements."""

import re
from collections.abc import Iterator

from title_lsp.titling.builtin import vocabulary as lexicon
from title_lsp.titling.builtin.candidate import Candidate, Kind
from title_lsp.titling.builtin.commands import commands, noun_phrases
from title_lsp.titling.builtin.inflection import gerund, is_third_person, third_person
from title_lsp.titling.builtin.phrase import (
    MAX_WORDS,
    Chunk,
    cuts,
    flatten,
    has_predicate,
    is_content,
    split_chunks,
    split_words,
)
from title_lsp.titling.builtin.prose import PastedError

_CLAUSE_BREAK = re.compile(r"[,:;](?:\s|$)|\s[-–—]+\s|[—…]|\.{3,}| (?=but |because )")
_PUZZLEMENT = re.compile(r"[Ii] (?:don'?t (?:understand|know|get|see)|wonder) (?=wh|how)")
_WORDS_READ = 16
_OPENERS = lexicon.GREETINGS - {"no"} | lexicon.FILLERS | lexicon.SEQUELS | {"because"}
_INTERROGATIVES = lexicon.words("how what why where")
# These open a question only where there is a question mark.
_MAYBE_ASKING = lexicon.words("which who is are does do did should can could will would")
_COPULAS = lexicon.words("is are was were keeps")
_NEGATED_COPULAS = lexicon.words("isn't aren't wasn't isnt arent")
_REFUSALS = lexicon.words("doesn't don't won't doesnt dont wont")
_PLAIN_VERBS = lexicon.words("work say mean fail crash happen appear take return handle use")
_NARRATING = lexicon.words("""
    am are is have has can get getting got see seeing keep having think feel noticed notice
    found to be that there there's it it's seems looks like this here's
""")
_REPORTING = lexicon.PEOPLE | lexicon.FILLERS | _NARRATING


def candidates(sentence: str) -> Iterator[Candidate]:
    for clause in _CLAUSE_BREAK.split(_PUZZLEMENT.sub("explain ", sentence)):
        words = split_words(clause.lower() if clause.isupper() and " " in clause else clause)
        requests = list(commands(words))
        yield from requests
        while words and words[0].lower() in _OPENERS:
            del words[0]
        if words and not any(kind is Kind.REQUEST for kind, _ in requests):
            yield from _remarks(words[:_WORDS_READ], is_question=sentence.endswith("?"))


def error_candidates(error: PastedError) -> Iterator[Candidate]:
    head = ["Fix", f"{error.name or 'error'}:"]
    words = split_words(error.message.partition(": ")[0])[:_WORDS_READ]
    room = MAX_WORDS - len(head)
    if words and len(words) <= room and is_content(words[-1]):
        yield Candidate(Kind.PROBLEM, " ".join(head + words))
    elif not error.name and room < len(words) <= MAX_WORDS and is_content(words[-1]):
        # The whole message says more than a label and half of it.
        yield Candidate(Kind.PROBLEM, " ".join(words))
    elif shortened := list(cuts(split_chunks(words, clause=True), room)):
        yield Candidate(Kind.PROBLEM, " ".join(head + flatten(shortened[-1])))
    elif error.name:
        yield Candidate(Kind.PROBLEM, f"Fix {error.name}")


def _remarks(words: list[str], *, is_question: bool) -> Iterator[Candidate]:
    first, second = words[0].lower(), "".join(words[1:2]).lower()
    if first in ("what's", "whats") or (first == "what" and second in ("is", "are")):
        rest = words[1 + (first == "what") :]
        is_trouble = rest[:2] == ["wrong", "with"]
        verb, rest = ("Debug", rest[2:]) if is_trouble else ("Explain", rest)
        for phrase in noun_phrases(rest, MAX_WORDS - 1):
            yield Candidate(Kind.QUESTION, " ".join([verb, *phrase]))
    elif first in _INTERROGATIVES or (first in _MAYBE_ASKING and is_question):
        yield from _questions(words)
    else:
        yield from _statements(words)


def _questions(words: list[str]) -> Iterator[Candidate]:
    """A question keeps its form. A cut must keep its verb, so it comes as late as it can."""
    lowered = [word.lower() for word in words]
    size = next((i for i, word in enumerate(lowered[:4]) if word in lexicon.AUXILIARIES), 0) + 1
    if lowered[size : size + 1] in (["i"], ["we"], ["there"], ["it"]) or (
        size == 1 and lowered[1:2] in (["this"], ["that"])
    ):
        size += 1
    if lowered[0] == "how" and lowered[size - 1] in ("i", "we"):
        return  # "How do I ..." is a request, and was read as one.
    if lowered[-1] == "do" and lowered[:2] == ["what", "does"]:
        for phrase in noun_phrases(words[2:-1], MAX_WORDS - 1):
            yield Candidate(Kind.QUESTION, " ".join(["Explain", *phrase]))
        return
    head = [lowered[0], *("I" if word == "i" else word for word in words[1:size])]
    rest = words[size:]
    if size == 2 and lowered[1] == "does":
        # "How does the cache work" is a word shorter as "How the cache works".
        verb = next((i for i, word in enumerate(rest[:6]) if i > 1 and word in _PLAIN_VERBS), 0)
        if verb:
            head, rest = head[:1], [*rest[:verb], third_person(rest[verb]), *rest[verb + 1 :]]
            size = 1
    chunks = split_chunks(rest, clause=True)
    if len(flatten(chunks[:1])) > MAX_WORDS - size:
        return
    for cut in list(cuts(chunks, MAX_WORDS - size))[-1:]:
        yield Candidate(Kind.QUESTION, " ".join(head + flatten(cut)))


def _statements(words: list[str]) -> Iterator[Candidate]:
    while words and words[0].lower() in _REPORTING and not words[0][1:].isupper():
        words = words[1:]
    chunks = split_chunks(words, clause=True)
    if chunks[0].link or not chunks[0].body or chunks[0].body[0].lower() in lexicon.LEAD_IN:
        return
    for cut in cuts(chunks, MAX_WORDS):
        title = flatten(cut)
        if not lexicon.TROUBLE.isdisjoint(map(str.lower, title)) or "should" in title:
            title = _as_fix(cut) or title
            if len(title) <= MAX_WORDS:
                yield Candidate(Kind.PROBLEM, " ".join(title))
        elif has_predicate(cut) or any(map(is_third_person, title[1:-1])):
            yield Candidate(Kind.STATEMENT, " ".join(title))
        elif len(cut) == len(chunks):
            yield Candidate(Kind.SUBJECT, " ".join(title))


def _as_fix(chunks: list[Chunk]) -> list[str] | None:
    """Word a complaint as a task: "the page isn't loading" becomes "Fix page not loading"."""
    words = flatten(chunks)
    verb = next((i for i, word in enumerate(words) if word in lexicon.AUXILIARIES), None)
    if verb is None:
        is_named_fault = chunks[0].body[-1].lower() in lexicon.FAULTS and not has_predicate(chunks)
        return ["Fix", *words] if is_named_fault else None
    subject, predicate = words[:verb], words[verb + 1 :]
    if words[verb] in _NEGATED_COPULAS:
        predicate = ["not", *predicate]
    elif words[verb] in _REFUSALS and predicate[0] in lexicon.VERBS | _PLAIN_VERBS:
        predicate = ["not", gerund(predicate[0]), *predicate[1:]]
    elif words[verb] not in _COPULAS:
        return None
    subject[0] = subject[0].lower() if subject[0].lower() in lexicon.VAGUE else subject[0]
    if predicate[0] in lexicon.FAULTY:
        return ["Fix", predicate[0], *subject, *predicate[1:]]
    if predicate[0] == "not" or predicate[0].endswith("ing"):
        return ["Fix", *subject, *predicate]
    return None
