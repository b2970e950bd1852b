"""Noun phrases: titles for a prompt too loose to quote, and keywords that a clause left out."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from title_lsp.titling.builtin import vocabulary as lexicon
from title_lsp.titling.builtin.inflection import base_form, is_third_person
from title_lsp.titling.builtin.phrase import MAX_WORDS, MIN_WORDS, is_content, shorter, split_words
from title_lsp.titling.builtin.prose import Prose
from title_lsp.titling.builtin.salience import Salience, stems, terms

_PAUSE = re.compile(r"[,:;—]\s| - ")
_NAME = re.compile(r"\w[._]\w|[A-Z]")
_NO_KEYWORD = re.compile(r"^[@-]|[^!-~]|(?:ly|ed)$")
_DEFINITION = re.compile(r"(?a)\b(def|class|function|fn|func) (\w+)")
_BEFORE_A_NOUN = (lexicon.ARTICLES | lexicon.PREPOSITIONS | {"all", "both"}) - {"to", "like"}
_BEFORE_A_VERB = (lexicon.LEAD_IN | lexicon.FUNCTION_WORDS | {""}) - _BEFORE_A_NOUN
_NO_NOUNS = lexicon.LEAD_IN - lexicon.words("time task job goal way help")
_TOO_LIGHT = lexicon.LIGHT_MODIFIERS | lexicon.PARTICLES
_JOINERS = lexicon.words("of for in on with from")
_PLACES = lexicon.words("for in on")
_TROUBLE = lexicon.TROUBLE - lexicon.FUNCTION_WORDS - {"off"} | {"fix", "debug", "nothing"}
_CURIOSITY = lexicon.words("explain describe tell what how why")
_LONGEST_PHRASE = 4
_SENTENCES_READ = 5
_PHRASES_KEPT = 5
# A keyword must be worth this much, and more beside a title that already says a lot.
_LEAST_WORTH, _PER_WORTH_SHOWN = 0.06, 0.12
_SHARE_OF_REPLY = 0.7
_COST_OF_A_CUT = 0.1
_MOST_CHARACTERS = 64


class Subjects:
    """The noun phrases that an exchange is most about."""

    def __init__(self, request: Prose, reply: Prose, salience: Salience) -> None:
        self._asked, self._answered = request.sentences, reply.sentences[:3]
        self._salience = salience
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
        if lexicon.FUNCTION_WORDS.isdisjoint(title.split()) and "." not in title:
            for place in self._places:
                fits = title.count(" ") + place.count(" ") + 2 <= MAX_WORDS
                if fits and set(stems(title)).isdisjoint(stems(place)):
                    yield f"{title} {place}"

    def with_keywords(self, title: str) -> str:
        """As in "Create the hooks: useHome, useSearch". A weak last phrase may make way."""
        keywords = sorted(self._keywords(set(stems(title))), key=lambda found: -found[0])
        gains = {title: 0.0}
        for text in title, *filter(title.startswith, shorter(title, title.count(" "))):
            lost = title[len(text) :]
            gain = -self._salience.worth(terms(lost)) - _COST_OF_A_CUT * bool(lost)
            for worth, keyword in keywords:
                if worth < _LEAST_WORTH + _PER_WORTH_SHOWN * self._worth(text + lost):
                    break
                longer = f"{text}{',' if ': ' in text else ':'} {keyword}"
                fits = len(longer.split()) <= MAX_WORDS and len(longer) <= _MOST_CHARACTERS
                if fits and " " in text and set(stems(text)).isdisjoint(stems(keyword)):
                    text, gain = longer, gain + worth
                    gains[text] = gain
        return max(gains, key=gains.__getitem__)

    def _keywords(self, shown: set[str]) -> Iterator[tuple[float, str]]:
        """Each counts mostly for its best word, so that a long one does not win by its length."""
        for share, said in (1, self._asked), (_SHARE_OF_REPLY, self._answered):
            for words in _new_nouns(", ".join(said), shown):
                if said is self._asked or self._salience.recurs(" ".join(words)):
                    each = [max(map(self._worth, terms(word)), default=0) for word in words]
                    yield share * (0.7 * max(each) + 0.3 * sum(each)), " ".join(words)

    def _worth(self, text: str) -> float:
        return self._salience.worth([term for term in terms(text) if term not in lexicon.VAGUE])


def _new_nouns(text: str, shown: set[str]) -> Iterator[list[str]]:
    """Runs of up to three words that are likely nouns, and whose stems are not `shown`."""

    def is_new_noun(pair: tuple[str, str]) -> bool:
        before, word = pair[0].lower(), pair[1].lower()
        if not is_content(word) or word in _NO_NOUNS or word in _TOO_LIGHT:
            return False
        if _NO_KEYWORD.search(word) or not shown.isdisjoint(stems(word)):
            return False
        if word in lexicon.VERBS or base_form(word) or is_third_person(word):
            return before in lexicon.ARTICLES
        return before not in _BEFORE_A_VERB or bool(_NAME.search(pair[1], not before))

    for clause in _PAUSE.split(text):
        for is_kept, pairs in groupby(pairwise(["", *split_words(clause)]), is_new_noun):
            if run := [word for _, word in pairs if is_kept]:
                yield from [run] if len(run) <= 3 else map(list, pairwise(run))


def _intent(request: Prose) -> str | None:
    asked = split_words(" ".join(request.sentences[:4]).lower()[:400])
    if request.errors or not _TROUBLE.isdisjoint(asked):
        return "Fix"
    return None if _CURIOSITY.isdisjoint(asked[:3]) else "Explain"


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
