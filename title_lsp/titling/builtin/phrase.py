"""Shortens an English clause by whole phrases, so that a title never stops inside one."""

from typing import NamedTuple

from title_lsp.titling.builtin import vocabulary as lexicon

MIN_WORDS = 3
MAX_WORDS = 7

_DROPPED = lexicon.ARTICLES | lexicon.FILLERS
_LINKS = lexicon.PREPOSITIONS | lexicon.CONJUNCTIONS
_PREDICATES = lexicon.AUXILIARIES | lexicon.FINITE_VERBS
_LEADS_TO_VERB = lexicon.CONJUNCTIONS | {"to"}


class Chunk(NamedTuple):
    """A noun phrase or predicate with the words that tie it to what came before."""

    link: list[str]
    body: list[str]


def split_chunks(words: list[str], *, clause: bool) -> list[Chunk]:
    """Read up to where another clause starts. With `clause`, a predicate belongs to this one."""
    chunks = [Chunk([], [])]
    lowered = [word.lower() for word in words]
    for word, lower, following in zip(words, lowered, [*lowered[1:], ""], strict=False):
        link, body = chunks[-1]
        if lower in _DROPPED and not (word == "A" and body):
            if body and lower in lexicon.ARTICLES:
                if not (clause or body[-1].endswith(("ing", "ed"))):
                    break
                # Only a verb stands between a noun and an article.
                verb = body.pop()
                if body:
                    chunks.append(Chunk([verb], []))
                else:
                    link.append(verb)
        elif lower in _PREDICATES and not (lower in lexicon.FINITE_VERBS and _at_start(chunks)):
            if not clause or (body and has_predicate(chunks)):
                _drop_subject(chunks)
                break
            _extend_link(chunks, lower)
        elif (
            lower in _LINKS
            or (lower in lexicon.CONNECTIVES and following)
            or (_opens_modifier(lower, following) and (body or has_predicate(chunks)))
        ):
            _extend_link(chunks, lower)
        elif lower in lexicon.FUNCTION_WORDS and not (word.isupper() and len(word) > 1):
            break
        elif not body and link and _is_linking_verb(link[-1], lower, following):
            link.append(lower)
        else:
            body.append(word)
    return chunks


def has_predicate(chunks: list[Chunk]) -> bool:
    return any(word in _PREDICATES for chunk in chunks for word in chunk.link)


def fit(chunks: list[Chunk], room: int) -> list[Chunk]:
    """The leading chunks that fit in `room` words and end on a complete phrase."""
    kept: list[Chunk] = []
    for link, body in chunks:
        spare = room - len(link)
        if len(body) > spare:
            # English noun phrases end on their head, so modifiers go first.
            is_needed = not kept or link[:1] == ["of"] or sum(map(_length, kept)) < 2
            if is_needed and spare >= 2:
                kept.append(Chunk(link, body[-spare:]))
            break
        kept.append(Chunk(link, body))
        room -= len(link) + len(body)
    while kept and not _can_end(kept[-1]):
        link = kept.pop().link
        if link and link[0] in lexicon.FINITE_VERBS and link[0] in lexicon.TROUBLE:
            kept.append(Chunk(link[:1], []))
            break
    return kept


def flatten(chunks: list[Chunk]) -> list[str]:
    return [word for link, body in chunks for word in (*link, *body)]


def _length(chunk: Chunk) -> int:
    return len(chunk.link) + len(chunk.body)


def _at_start(chunks: list[Chunk]) -> bool:
    return len(chunks) == 1 and not chunks[0].body


def _extend_link(chunks: list[Chunk], word: str) -> None:
    link, body = chunks[-1]
    if body:
        chunks.append(Chunk([word], []))
    elif link and link[-1] in lexicon.PREPOSITIONS and word in _LINKS:
        # The first preposition lost its object, which was a link or a secret.
        link[-1] = word
    else:
        link.append(word)


def _drop_subject(chunks: list[Chunk]) -> None:
    """In "fix the header and the footer is blank", the last noun starts another clause."""
    if len(chunks) > 1 and chunks[-1].link[0] in lexicon.CONJUNCTIONS:
        chunks.pop()


def _opens_modifier(word: str, following: str) -> bool:
    """As in "script that converts" and "crash when uploading"."""
    if following in lexicon.FUNCTION_WORDS or following in _PREDICATES:
        return False
    if word in ("that", "which"):
        return following.endswith("s") and following[:-1] in lexicon.VERBS
    return word in ("when", "while") and following.endswith("ing")


def _is_linking_verb(previous: str, word: str, following: str) -> bool:
    """A verb inside a clause, which would dangle without its object."""
    if previous in ("that", "which", "when", "while"):
        return True
    if previous == "to" or previous in lexicon.CONJUNCTIONS:
        takes_object = following in lexicon.ARTICLES or following in lexicon.PRONOUNS
        return takes_object or (word in lexicon.VERBS and bool(following))
    return previous in lexicon.PREPOSITIONS and bool(lexicon.base_form(word)) and bool(following)


def _can_end(chunk: Chunk) -> bool:
    if not chunk.body:
        return False
    last = chunk.body[-1].lower()
    return last not in lexicon.FUNCTION_WORDS or chunk.body[-1].isupper()
