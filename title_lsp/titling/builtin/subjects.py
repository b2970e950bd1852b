"""Noun phrases: titles for a prompt too loose to quote, and keywords that a clause left out."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from title_lsp.titling.builtin import vocabulary as lexicon
from title_lsp.titling.builtin.inflection import base_form, is_third_person
from title_lsp.titling.builtin.phrase import MAX_WORDS, MIN_WORDS, is_content, split_words
from title_lsp.titling.builtin.prose import Prose
from title_lsp.titling.builtin.salience import Salience, stems

_PAUSE = re.compile(r"[,:;—]\s| - ")
_NAME = re.compile(r"\w[._]\w|[A-Z]")
_NO_KEYWORD = re.compile(r"^-|[^!-~]|[@:(=]|^[\d.]+$|(?:ly|ed)$")
_DEFINITION = re.compile(r"(?a)\b(def|class|function|fn|func) (\w+)")
_BEFORE_A_NOUN = (lexicon.ARTICLES | lexicon.PREPOSITIONS | {"all", "both"}) - {"to", "like"}
_BEFORE_A_VERB = (lexicon.LEAD_IN | lexicon.FUNCTION_WORDS | {""}) - _BEFORE_A_NOUN
_NO_NOUNS = lexicon.LEAD_IN - lexicon.words("time task job goal way help")
_TOO_LIGHT = lexicon.LIGHT_MODIFIERS | lexicon.PARTICLES
_LEFT_OUT = lexicon.ARTICLES | lexicon.FILLERS
_OTHER_CLAUSE = lexicon.PRONOUNS | lexicon.SUBORDINATORS
_JOINERS = lexicon.words("of for in on with from")
_TROUBLE = lexicon.TROUBLE - lexicon.FUNCTION_WORDS - {"off"} | {"fix", "debug", "nothing"}
_CURIOSITY = lexicon.words("explain describe tell what how why")
_LONGEST_PHRASE = 4
_SENTENCES_READ = 5
_PHRASES_KEPT = 5
# A keyword must be worth this much, and more beside a title that already says a lot.
_LEAST_WORTH, _PER_WORTH_SHOWN = 0.06, 0.12
_SHARE_OF_REPLY, _SHARE_OF_LONE_WORD = 0.7, 0.75
_MOST_CHARACTERS = 64


class Subjects:
    """The noun phrases that an exchange is most about."""

    def __init__(self, request: Prose, reply: Prose, salience: Salience) -> None:
        self._asked, self._answered = request.sentences, reply.sentences[:3]
        self._salience = salience
        self._verb = _intent(request)
        sentences = request.sentences[:_SENTENCES_READ] + reply.sentences[:2]
        phrases = dict.fromkeys(phrase for sentence in sentences for phrase in _phrases(sentence))
        self._best = sorted(phrases, key=salience.expected_overlap, reverse=True)[:_PHRASES_KEPT]
        self._defined = [
            f"{name} {'class' if keyword == 'class' else 'function'}"
            for keyword, name in _DEFINITION.findall("".join(request.pasted[:1]))
        ]

    def titles(self) -> Iterator[str]:
        for phrase in self._defined + self._best:
            length = phrase.count(" ") + 1
            if self._verb is None and MIN_WORDS <= length <= MAX_WORDS:
                yield phrase
            elif length < MAX_WORDS:
                yield f"{self._verb or 'Review'} {phrase}"

    def stretches(self) -> Iterator[str]:
        """The user's words from one phrase to another, for a sentence that no rule can read."""
        for clause in _PAUSE.split(", ".join(self._asked[:3])):
            words = [word for word in split_words(clause)[:30] if word.lower() not in _LEFT_OUT]
            # A stretch that lost its "no" would say the opposite.
            marks = [is_content(word) or word in ("no", "not") for word in words]
            edges = [at for at, (a, b) in enumerate(pairwise([False, *marks, False])) if a != b]
            for start in edges[::2]:
                stretch = words[start : max(e for e in [0, *edges[1::2]] if e <= start + MAX_WORDS)]
                plain = sum(map(str.isalpha, stretch))
                is_prose = plain > max(MIN_WORDS, len(stretch) - 2) and is_content(stretch[-1])
                if is_prose and _OTHER_CLAUSE.isdisjoint(map(str.lower, stretch)):
                    yield " ".join(stretch)

    def with_keywords(self, title: str) -> str:
        """As in "Create the hooks: useHome, useSearch"."""
        found = self._keywords() if 1 < len(title.split()) < MAX_WORDS else ()
        shown, said = set(stems(title)), sum(map(self._worth, title.split()))
        for worth, keyword in sorted(found, key=lambda each: -each[0]):
            if worth < _LEAST_WORTH + _PER_WORTH_SHOWN * said:
                break
            longer = f"{title}{',' if ': ' in title else ':'} {keyword}"
            fits = len(longer.split()) <= MAX_WORDS and len(longer) <= _MOST_CHARACTERS
            if fits and shown.isdisjoint(stems(keyword)):
                title, said, shown = longer, said + worth, shown.union(stems(keyword))
        return title

    def _keywords(self) -> Iterator[tuple[float, str]]:
        """Each counts mostly for its best word, so that a long one does not win by its length."""
        for share, said in (1, self._asked), (_SHARE_OF_REPLY, self._answered):
            for words in _nouns(", ".join(said), self._salience):
                each = list(map(self._worth, words))
                worth = share * (0.7 * max(each) + 0.3 * sum(each))
                is_lone = len(words) == 1 and not _NAME.search(words[0])
                yield worth * (_SHARE_OF_LONE_WORD if is_lone else 1), " ".join(words)

    def _worth(self, word: str) -> float:
        return 0 if word.lower() in lexicon.VAGUE else self._salience.chance(word)


def _nouns(text: str, salience: Salience) -> Iterator[list[str]]:
    """Runs of identifiers and of likely nouns that recur, and the two ends of each run."""

    def is_noun(pair: tuple[str, str]) -> bool:
        before, word = pair[0].lower(), pair[1].lower()
        if not is_content(word) or word in _NO_NOUNS or word in _TOO_LIGHT:
            return False
        if _NO_KEYWORD.search(word) or not (salience.recurs(word) or _NAME.search(pair[1], 1)):
            return False
        if word in lexicon.VERBS or base_form(word) or is_third_person(word):
            return before in lexicon.ARTICLES
        return before not in _BEFORE_A_VERB or bool(_NAME.search(pair[1], not before))

    for clause in _PAUSE.split(text):
        for is_kept, pairs in groupby(pairwise(["", *split_words(clause)]), is_noun):
            if run := [word for _, word in pairs if is_kept]:
                yield from (run[-3:], run[-2:], run[-1:], run[:2], run[:1])[: 2 * len(run) - 1]


def _intent(request: Prose) -> str | None:
    asked = split_words(" ".join(request.sentences[:4]).lower()[:400])
    if request.errors or not _TROUBLE.isdisjoint(asked):
        return "Fix"
    return None if _CURIOSITY.isdisjoint(asked[:3]) else "Explain"


def _phrases(sentence: str) -> Iterator[str]:
    """Each noun phrase, and each pair joined by one."""
    for clause in _PAUSE.split(sentence):
        previous: list[str] = []
        for preposition, run, following in _runs(split_words(clause)):
            phrase = _without_verb(run, following)
            if phrase:
                yield " ".join(phrase)
                if len(phrase) > 1 and phrase[0] in lexicon.LIGHT_MODIFIERS:
                    yield " ".join(phrase[1:])
                if previous[-1:] == [preposition]:
                    yield " ".join(previous + phrase)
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
