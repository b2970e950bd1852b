"""Picks the best English candidate of an exchange."""

import re
from collections import Counter
from collections.abc import Iterator

from title_lsp.titling.builtin import vocabulary as lexicon
from title_lsp.titling.builtin.english import Kind, candidates, split_words
from title_lsp.titling.builtin.phrase import MAX_WORDS, MIN_WORDS, fit, flatten, split_chunks
from title_lsp.titling.builtin.prose import Prose

_ASKED = {
    Kind.REQUEST: 3.0,
    Kind.SEQUEL: 2.4,
    Kind.QUESTION: 2.4,
    Kind.PROBLEM: 2.2,
    Kind.LOOK: 1.4,
    Kind.SUBJECT: 1.0,
    Kind.STATEMENT: 0.6,
}
_RESTATED = {Kind.REQUEST: 1.8, Kind.SEQUEL: 1.0, Kind.LOOK: 1.0, Kind.PROBLEM: 0.8}
_PASTED_ERROR = 2.0
_TERM = re.compile(r"[^\W_]{2,}")


def terms(text: str) -> list[str]:
    """The words that tell one session from another, cut short so that inflections match."""
    return [
        word.removesuffix("s")[:6]
        for word in _TERM.findall(text.lower())
        if word not in lexicon.VAGUE
    ]


def english_title(request: Prose, reply: Prose) -> str | None:
    asked = Counter(terms(" ".join(request.sentences + request.errors)))
    answered = Counter(terms(" ".join(reply.sentences)))

    def score(prior: float, words: list[str]) -> float:
        named = set(terms(" ".join(words)))
        weight = sum(
            0.3
            + 0.5 * (term in asked and term in answered)
            + 0.05 * min(asked[term] + answered[term], 6)
            for term in named
        )
        return prior + 1.5 * weight**0.5 - 0.8 * (len(words) < MIN_WORDS) if named else -9

    options = [(score(prior, words), words) for prior, words in _options(request, reply)]
    if not options:
        return None
    best_score, words = max(options, key=lambda option: option[0])
    return " ".join(_fill(words, request)) if best_score > -9 else None


def _options(request: Prose, reply: Prose) -> Iterator[tuple[float, list[str]]]:
    sentences = request.sentences
    if len(sentences) > 12:
        sentences = sentences[:8] + sentences[-4:]
    for position, sentence in enumerate(sentences):
        for order, (kind, words) in enumerate(candidates(sentence)):
            yield _ASKED[kind] - 0.5 * position**0.5 - 0.05 * order, words
    for error in request.errors[:2]:
        yield _PASTED_ERROR, _error_words(error)
    for position, sentence in enumerate(reply.sentences[:4]):
        for order, (kind, words) in enumerate(candidates(sentence)):
            if kind in _RESTATED:
                yield _RESTATED[kind] - 0.4 * position - 0.1 * order, words


def _error_words(error: str) -> list[str]:
    name, _, message = error.partition(": ")
    words = split_words(message.partition(": ")[0])
    head = ["fix", name + ":"] if name else ["fix", "error:"]
    if len(words) > MAX_WORDS - len(head):
        words = flatten(fit(split_chunks(words, clause=True), MAX_WORDS - len(head)))
    return head + words if words else ["fix", name or "error"]


def _fill(words: list[str], request: Prose) -> list[str]:
    if len(words) >= MIN_WORDS:
        return words
    if words[0].lower() in lexicon.VERBS and len(words) == 2:
        return [words[0], "the", words[1]]
    return ["help", "with", *words]
