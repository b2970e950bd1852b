"""Shortens an English clause by whole phrases, so that a title never stops inside one."""

from collections.abc import Iterator
from typing import NamedTuple

from title_lsp.titling.builtin import vocabulary as lexicon
from title_lsp.titling.builtin.inflection import base_form, is_third_person

MIN_WORDS = 3
MAX_WORDS = 7

_JOINING = lexicon.PREPOSITIONS | lexicon.CONJUNCTIONS
_LINKS = _JOINING | lexicon.CONNECTIVES
_PREDICATES = lexicon.AUXILIARIES | lexicon.FINITE_VERBS
_FAILURES = lexicon.FINITE_VERBS & lexicon.TROUBLE - {"throws"}
# After these, a singular noun waits for an "and" or an "or".
_PAIRING = lexicon.words("between both either")
_OBJECTS = lexicon.ARTICLES | lexicon.PRONOUNS
_NOT_CONTENT = lexicon.FUNCTION_WORDS | lexicon.FILLERS | lexicon.FINITE_VERBS
_PLACES = lexicon.words("in on at to from")
_MODIFIER_OPENERS = lexicon.words("that which when while")


class Chunk(NamedTuple):
    """A noun phrase or predicate with the words that tie it to what came before."""

    link: list[str]
    body: list[str]


def split_words(clause: str) -> list[str]:
    tokens = (token if token.isalnum() else _bare(token) for token in clause.split())
    return [token for token in tokens if token]


def _bare(token: str) -> str:
    """Strip the punctuation around a word, but not that of `.env`, `C#` or `main()`."""
    word = token.lstrip("\"'“‘([{<*").rstrip("\"'”.,:;!?}>")
    for opening, closing in ("()", "[]", "{}", "<>"):
        if word.count(opening) != word.count(closing):
            word = word.partition(opening)[0].rstrip("\"'”.,:;!?)]")
    return word if word == "&" or any(map(str.isalnum, word)) else ""


def is_content(word: str) -> bool:
    # Capitals make a name of a function word: US, IT, plan A.
    return word.lower() not in _NOT_CONTENT or (word.isupper() and len(word) < 3 and word != "I")


def split_chunks(words: list[str], *, clause: bool) -> list[Chunk]:
    """Read up to where another clause starts. With `clause`, a predicate belongs to this one."""
    chunks = [Chunk([], [])]
    for index, (word, following) in enumerate(zip(words, [*words[1:], ""], strict=False)):
        link, body = chunks[-1]
        lower = word.lower()
        if is_content(word) and (body or word != "A"):
            if link and not body and _is_linking_verb(link[-1], lower, following):
                link.append(lower)
            elif (body or link) and _is_participle(lower, following):
                _extend_link(chunks, lower)
            elif body and lower in ("first", "next") and not (following and is_content(following)):
                continue
            else:
                body.append(word)
        elif lower in lexicon.FILLERS or (lower == "so" and following in lexicon.FAULTY):
            continue
        elif lower in lexicon.ARTICLES:
            if body and not _bridge_article(chunks, lower, clause=clause):
                break
        elif lower in ("failed", "broke") and not body and following and is_content(following):
            body.append(word)
        elif lower in _PREDICATES:
            if not clause or (body and has_predicate(chunks)):
                # In "fix the header and the footer is blank", the last noun starts a new clause.
                if len(chunks) > 1 and link[0] in lexicon.CONJUNCTIONS:
                    chunks.pop()
                return chunks
            _extend_link(chunks, lower)
        elif lower in _LINKS or _opens_modifier(lower, following):
            _extend_link(chunks, lower)
        else:
            if lower in lexicon.PRONOUNS:
                return chunks
            _close(chunks[-1])
            return chunks + _circumstance(words[index:])
    if words and words[-1].lower() not in _OBJECTS:
        _close(chunks[-1])
    return chunks


def has_predicate(chunks: list[Chunk]) -> bool:
    return any(word in _PREDICATES for word in flatten(chunks))


def cuts(chunks: list[Chunk], room: int) -> Iterator[list[Chunk]]:
    """Every run of leading chunks that fits in `room` words and ends on a complete phrase."""
    yield from _cuts(chunks, room)
    if len(flatten(chunks)) > room:
        lean = [Chunk(link, _without_light_modifiers(body)) for link, body in chunks]
        if lean != chunks:
            yield from _cuts(lean, room)
        # A place can go, as in "speed up the search [in this app] for large shops".
        links = [" ".join(link) for link, _ in chunks[1:3]]
        if len(links) == 2 and links[0] in _PLACES and links[1] in _PLACES | {"for"}:
            yield from _cuts(chunks[:1] + chunks[2:], room)


def shorter(title: str, room: int) -> list[str]:
    return [" ".join(flatten(cut)) for cut in cuts(split_chunks(title.split(), clause=True), room)]


def _without_light_modifiers(body: list[str]) -> list[str]:
    is_light = len(body) > 1 and (
        body[0] in lexicon.LIGHT_MODIFIERS
        or (len(body) > 2 and "-" in body[0] and body[0].islower())
    )
    return body[1:] if is_light else body


def _cuts(chunks: list[Chunk], room: int) -> Iterator[list[Chunk]]:
    kept: list[Chunk] = []
    for link, body in chunks:
        spare = room - len(link)
        if kept and link and link[0] in _FAILURES:
            yield [*kept, Chunk([], link[:1])] if room else kept
        if len(body) > spare:
            # A noun phrase ends on its head, so its modifiers go first.
            if spare >= 2 and (not kept or link == ["of"]) and _PAIRING.isdisjoint(link):
                yield [*kept, Chunk(link, body[-spare:])]
            return
        if kept and not kept[-1].body and link == ["when"]:
            return
        kept = [*kept, Chunk(link, body)]
        room = spare - len(body)
        if body and (_PAIRING.isdisjoint(link) or body[-1].endswith("s")):
            yield kept


def flatten(chunks: list[Chunk]) -> list[str]:
    return [word for link, body in chunks for word in (*link, *body)]


def _extend_link(chunks: list[Chunk], word: str) -> None:
    link, body = chunks[-1]
    if body:
        chunks.append(Chunk([word], []))
    elif link and link[-1] in lexicon.PREPOSITIONS and word in _JOINING and word != "using":
        # The first preposition lost its object, which was a pronoun or a secret.
        link[-1] = word
    else:
        link.append(word)


def _bridge_article(chunks: list[Chunk], article: str, *, clause: bool) -> bool:
    """An article right after content follows a verb or starts a complement, or else a clause."""
    link, body = chunks[-1]
    last = body[-1].lower()
    if clause or last in lexicon.VERBS or last.endswith(("ing", "ed")) or is_third_person(last):
        body.pop()
        if body:
            chunks.append(Chunk([last], []))
        else:
            link.append(last)
        return True
    if article in ("a", "an"):
        chunks.append(Chunk([article], []))
        return True
    return False


def _opens_modifier(word: str, following: str) -> bool:
    """As in "script that converts" and "crash when uploading"."""
    if word in ("that", "which"):
        return is_third_person(following)
    return word in ("when", "while") and following.endswith("ing")


def _is_participle(word: str, following: str) -> bool:
    """As in "files generated by": it leans on what follows."""
    is_verb_form = (word.endswith("ed") and not word.endswith("eed")) or word in lexicon.PARTICIPLES
    return is_verb_form and following in lexicon.PREPOSITIONS


def _is_linking_verb(previous: str, word: str, following: str) -> bool:
    """A verb inside a clause, which would dangle without its object."""
    if previous in _MODIFIER_OPENERS:
        return True
    if previous == "to" or previous in lexicon.CONJUNCTIONS or previous in lexicon.AUXILIARIES:
        is_verb = word in lexicon.VERBS or base_form(word)
        opens_clause = following in lexicon.SUBORDINATORS and previous == "to"
        return following in _OBJECTS or opens_clause or bool(is_verb and following)
    return bool(base_form(word) and following)


def _close(last: Chunk) -> None:
    """A verb that ends its clause needs no object, as in "the build fails"."""
    link, body = last
    if link and not body:
        is_main_verb = link[-1] not in lexicon.FUNCTION_WORDS and link[0] in lexicon.AUXILIARIES
        if is_main_verb or link[-1] in lexicon.FINITE_VERBS:
            body.append(link.pop())


def _circumstance(words: list[str]) -> list[Chunk]:
    """A short "when the user logs out" is kept whole or not at all."""
    body = [word for word in words[1:] if word not in lexicon.ARTICLES]
    is_plain = lexicon.PRONOUNS.isdisjoint(map(str.lower, body)) and words[-1] not in _OBJECTS
    return [Chunk(["when"], body)] if words[0] == "when" and is_plain and len(body) > 1 else []
