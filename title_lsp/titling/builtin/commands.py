"""Finds the requests in an English clause and words each as a command."""

from collections.abc import Iterator
from itertools import takewhile

from title_lsp.titling.builtin import vocabulary as lexicon
from title_lsp.titling.builtin.candidate import Candidate, Kind
from title_lsp.titling.builtin.inflection import base_form, past_base_form
from title_lsp.titling.builtin.phrase import MAX_WORDS, cuts, flatten, has_predicate, split_chunks

_WORDS_READ = 16
_WISHES = lexicon.words("want need like")
_AIMS = lexicon.words("task goal job way")
_NO_OBJECTS = lexicon.ARTICLES | lexicon.PRONOUNS | {"file"}
_REPORTERS = lexicon.words("i i've have") | {""}
_BEFORE_A_VERB = lexicon.words("to you u we i let's lets i'll") | {""}
_BEFORE_A_GERUND = lexicon.PREPOSITIONS | lexicon.words("am are i'm we're")
# The longest match wins. Each idiom gives way to a verb that a title would use.
_IDIOMS = {
    **dict.fromkeys(("take a look at", "a look at", "look at", "go through"), "review"),
    **dict.fromkeys(("read", "examine", "inspect"), "review"),
    **dict.fromkeys(("tell me about", "walk me through", "tell me", "know"), "explain"),
    **dict.fromkeys(("report to me", "report me"), "explain"),
    **dict.fromkeys(("look into", "dig into"), "investigate"),
    "get rid of": "remove",
    "give me": "provide",
    "make sure": "ensure",
}


def commands(words: list[str]) -> Iterator[Candidate]:
    """A request is a verb after a run of lead-in words, such as "could you please"."""
    attached = list(takewhile(lambda word: word[0] == "@", words))
    words = words[len(attached) :]
    lowered = [word.lower() for word in words]
    start = 0
    for index, word in enumerate(lowered):
        if word in lexicon.LEAD_IN:
            continue
        lead, opens_clause, start = lowered[start:index], start == 0, index + 1
        rest = words[index + 1 : index + _WORDS_READ]
        if attached and len(rest) < 3 and _NO_OBJECTS.issuperset(rest):
            rest = attached[:1]
        request = _request(lead, [words[index], *rest], opens_clause=opens_clause)
        if request := request or _purpose(lowered[index - 1] if index else "", word, rest):
            yield from _titles(*request)


def noun_phrases(words: list[str], room: int) -> Iterator[list[str]]:
    for cut in cuts(split_chunks(words, clause=False), room):
        if not cut[0].link or cut[0].link[0] not in lexicon.CONJUNCTIONS:
            yield flatten(cut)


def _request(
    lead: list[str], words: list[str], *, opens_clause: bool
) -> tuple[Kind, list[str]] | None:
    """The kind of request that `words` make after `lead`, and their imperative form."""
    word, rest = words[0].lower(), words[1:]
    cue = next((each for each in reversed(lead) if each not in lexicon.FILLERS), "")
    is_asked = not lexicon.ASKING.isdisjoint(lead) and (
        opens_clause
        or "please" in lead
        or not lexicon.PEOPLE.isdisjoint(lead)
        or (lead[-1] == "to" and lead[0] in _AIMS)
    )
    is_command = opens_clause and cue not in lexicon.PEOPLE and cue not in lexicon.AUXILIARIES
    if verb := word if word in lexicon.VERBS else base_form(word):
        if verb == "get" and word != verb:
            return None  # "Getting an error" is a complaint.
        if verb != word:
            rest = [
                (before == "and" and base_form(each)) or each
                for before, each in zip(words, rest, strict=False)
            ]
        if is_asked or (is_command and not _continues_subject(rest)):
            return Kind.REQUEST, [verb, *rest]
        if verb == word and not lexicon.SEQUELS.isdisjoint(lead) and cue not in lexicon.PEOPLE:
            return Kind.SEQUEL, [verb, *rest]
    elif (verb := past_base_form(word)) and opens_clause and cue in _REPORTERS:
        return Kind.DONE, [verb, *rest]
    elif is_asked and cue in _WISHES and "do" not in lead:
        return _wish([words[0], *rest])
    elif is_asked and cue == "help" and word == "with":
        return Kind.SEQUEL, ["help", "with", *rest]
    elif rest and word.isalpha() and (word not in lexicon.VAGUE or word in ("know", "take")):
        # A verb that no list has: "could you memoize ...", "memoize the ...".
        takes_object = rest[0] in lexicon.ARTICLES and not word.endswith(("ed", "en", "s", "ing"))
        if (is_asked and cue in _BEFORE_A_VERB) or (is_command and takes_object):
            return Kind.REQUEST, [word, *rest]
    return None


def _purpose(before: str, word: str, rest: list[str]) -> tuple[Kind, list[str]] | None:
    """A verb deep in a sentence often has its point: "a tool I can use to shrink photos"."""
    is_plain = word in lexicon.VERBS or (rest[:1] == ["the"] and word not in lexicon.VAGUE)
    verb = word if before == "to" and is_plain else before in _BEFORE_A_GERUND and base_form(word)
    return (Kind.PURPOSE, [verb, *rest]) if verb and verb != "get" else None


def _wish(words: list[str]) -> tuple[Kind, list[str]]:
    """A wish such as "I want the logo to spin" becomes "make", "I need a logo" "create"."""
    if "to" in words[2:6] and words[0] not in ("a", "an"):
        verb = words.index("to", 2)
        return Kind.REQUEST, ["make", *words[:verb], *words[verb + 1 :]]
    return Kind.REQUEST, ["create" if words[0] in ("a", "an") else "provide", *words]


def _continues_subject(rest: list[str]) -> bool:
    """Whether the word before `rest` was a noun after all, as in "Test coverage is low"."""
    for word in rest[:3]:
        if word in lexicon.AUXILIARIES or word in lexicon.FINITE_VERBS:
            return word != "failed" or word == rest[-1] or rest[1] in lexicon.PREPOSITIONS
        if word in lexicon.FUNCTION_WORDS:
            break
    return False


def _titles(kind: Kind, words: list[str]) -> Iterator[Candidate]:
    words = [words[0], *(word for word in words[1:] if word.lower() not in lexicon.FILLERS)]
    head, rest = _split_verb(words)
    if head[0] in lexicon.LOOKING and words[0] != "review":
        kind = Kind.LOOK
    room = MAX_WORDS - len(head)
    opener = "".join(rest[:1])
    if opener == "what" and rest[1:2] in (["is"], ["are"]):
        tails = noun_phrases(rest[2:], room)
    elif opener in lexicon.QUESTION_WORDS:
        tails = _embedded_clauses(rest[:1], rest[1:], room)
    elif opener == "that" or head == ["ensure"]:
        tails = _embedded_clauses([], rest[opener == "that" :], room)
    else:
        tails = noun_phrases(rest, room)
    if _lacks_object(head[-1], rest):
        return
    if opener == "to" and kind is Kind.REQUEST:
        kind = Kind.SEQUEL  # "Upload to PyPI" is whole, but "Update to call it" says little.
    for tail in tails:
        yield Candidate(kind, " ".join(head + tail))


def _lacks_object(verb: str, rest: list[str]) -> bool:
    """As in "fix this in the parser", where nothing names what to fix."""
    first, second = [*rest, "", ""][:2]
    if first in lexicon.ARTICLES:
        return second in lexicon.PREPOSITIONS or (second.endswith("ly") and len(rest) == 2)
    return first in ("in", "by", "at", "as") and verb not in ("log", "check", "fill", "pull")


def _split_verb(words: list[str]) -> tuple[list[str], list[str]]:
    """The verb with its particle or its twin, as in "set up" and "build and deploy"."""
    for size in (4, 3, 2, 1):
        if verb := _IDIOMS.get(" ".join(words[:size])):
            return [verb], words[size:]
    head, rest = words[:1], words[1:]
    if rest[:1] in (["me"], ["us"]):
        rest = rest[1:]
    elif rest[:2] in (["to", "me"], ["for", "me"]):
        rest = rest[2:]
    if rest and rest[0] in lexicon.PARTICLES:
        return head + rest[:1], rest[1:]
    if len(rest) > 2 and rest[0] in ("and", "or") and rest[1] in lexicon.VERBS:
        return head + rest[:2], rest[2:]
    return head, rest


def _embedded_clauses(opener: list[str], words: list[str], room: int) -> Iterator[list[str]]:
    """A clause such as "why the build is slow" if its predicate fits, else only its subject."""
    if opener and words[:1] in (["we"], ["i"], ["I"]):
        opener, words = [*opener, words[0].replace("i", "I")], words[1:]
    chunks = split_chunks(words, clause=True)
    whole = list(cuts(chunks, room - len(opener)))
    if has_predicate(chunks):
        whole = [cut for cut in whole if has_predicate(cut)]
    elif len(flatten(chunks[:1])) > room - len(opener):
        return
    for cut in whole if has_predicate(chunks) else whole[-1:]:
        yield opener + flatten(cut)
    if not whole:
        yield from noun_phrases(words, room)
