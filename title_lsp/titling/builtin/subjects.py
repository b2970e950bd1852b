"""Builds titles from noun phrases, for a prompt whose sentences are too loose to quote."""

import re
from collections.abc import Iterator

from title_lsp.titling.builtin import vocabulary as lexicon
from title_lsp.titling.builtin.inflection import base_form, is_third_person
from title_lsp.titling.builtin.phrase import MAX_WORDS, MIN_WORDS, is_content, split_words
from title_lsp.titling.builtin.prose import Prose
from title_lsp.titling.builtin.salience import Salience, stems

_PAUSE = re.compile(r"[,:;—]\s| - ")
_DEFINITION = re.compile(r"(?a)\b(def|class|function|fn|func) (\w+)")
_BEFORE_A_NOUN = (lexicon.ARTICLES | lexicon.PREPOSITIONS | {"all", "both"}) - {"to", "like"}
_NO_NOUNS = lexicon.LEAD_IN - lexicon.words("time task job goal way help")
_JOINERS = lexicon.words("of for in on with from")
_PLACES = lexicon.words("for in on")
_TROUBLE = lexicon.TROUBLE - lexicon.FUNCTION_WORDS - {"off"} | {"fix", "debug", "nothing"}
_CURIOSITY = lexicon.words("explain describe tell what how why")
_LONGEST_PHRASE = 4
_SENTENCES_READ = 5
_PHRASES_KEPT = 5


class Subjects:
    """The noun phrases that an exchange is most about."""

    def __init__(self, request: Prose, reply: Prose, salience: Salience) -> None:
        self._verb = _intent(request)
        sentences = request.sentences[:_SENTENCES_READ] + reply.sentences[:2]
        found = [each for sentence in sentences for each in _phrases(sentence)]
        phrases = dict.fromkeys(phrase for _, phrase in found)
        self._best = sorted(phrases, key=salience.expected_overlap, reverse=True)[:_PHRASES_KEPT]
        self._defined = [
            f"{name} {'class' if keyword == 'class' else 'function'}"
            for keyword, name in _DEFINITION.findall("".join(request.pasted[:1]))
        ]
        self._places = [
            f"{preposition} {phrase}"
            for preposition, phrase in dict.fromkeys(found)
            if preposition in _PLACES and phrase in self._best and " " in phrase
        ]
        self._places += [f"in {name}" for name in request.files if "." in name][:1]

    def titles(self) -> Iterator[str]:
        for phrase in self._defined + self._best:
            length = phrase.count(" ") + 1
            if self._verb is None and MIN_WORDS <= length <= MAX_WORDS:
                yield phrase
            elif length < MAX_WORDS:
                yield f"{self._verb or 'Review'} {phrase}"

    def placed(self, title: str) -> Iterator[str]:
        """A short title with where it applies, which is often said in another sentence."""
        for place in self._places:
            fits = title.count(" ") + place.count(" ") + 2 <= MAX_WORDS
            if fits and _is_simple(title) and "." not in title and _are_unrelated(title, place):
                yield f"{title} {place}"


def _intent(request: Prose) -> str | None:
    asked = split_words(" ".join(request.sentences[:4]).lower()[:400])
    if request.errors or not _TROUBLE.isdisjoint(asked):
        return "Fix"
    return None if _CURIOSITY.isdisjoint(asked[:3]) else "Explain"


def _is_simple(phrase: str) -> bool:
    return lexicon.FUNCTION_WORDS.isdisjoint(phrase.split())


def _are_unrelated(one: str, other: str) -> bool:
    return set(stems(one)).isdisjoint(stems(other))


def _phrases(sentence: str) -> Iterator[tuple[str, str]]:
    """Each noun phrase with the preposition before it, if any, and each pair joined by one."""
    for clause in _PAUSE.split(sentence):
        previous: list[str] = []
        for preposition, run, following in _runs(split_words(clause)):
            phrase = _without_verb(run, following)
            if phrase:
                yield preposition, " ".join(phrase)
                if len(phrase) > 1 and phrase[0] in lexicon.LIGHT_MODIFIERS:
                    yield preposition, " ".join(phrase[1:])
                if previous[-1:] == [preposition]:
                    yield "", " ".join(previous + phrase)
            previous = [*run, following] if phrase == run and following in _JOINERS else []


def _runs(words: list[str]) -> Iterator[tuple[str, list[str], str]]:
    """The runs of content words that an article or a preposition marks as nouns."""
    run: list[str] = []
    preposition, is_marked = "", False
    for word in [*words, "and"]:
        lower = word.lower()
        if is_content(word) and lower not in _NO_NOUNS:
            if is_marked:
                run.append(word)
            else:
                preposition = ""
            continue
        if run:
            yield preposition, run, lower
        if run or lower not in lexicon.ARTICLES:
            preposition, run = lower, []
        is_marked = lower in _BEFORE_A_NOUN


def _without_verb(run: list[str], following: str) -> list[str]:
    takes_object = following in lexicon.ARTICLES or following in lexicon.PRONOUNS
    if takes_object or run[-1].endswith(("ed", "ly")):
        run = run[:-1]
    if run and base_form(run[0]):
        run = run[1:]
    for index in range(1, len(run) - 1):
        if is_third_person(run[index]):
            return [*run[:index], "that", *run[index:]] if len(run) < MAX_WORDS - 1 else []
    if len(run) > 2 and is_third_person(run[-1]) and following in lexicon.SUBORDINATORS:
        run = run[:-1]
    return run if len(run) <= _LONGEST_PHRASE else []
