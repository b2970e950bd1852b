"""The regular forms of English verbs."""

import re

from title_lsp.titling.builtin.vocabulary import ACTIONS, VERBS


def base_form(word: str) -> str | None:
    """The known verb of which `word` is the -ing form."""
    if not word.endswith("ing"):
        return None
    stem = word[:-3]
    return next((verb for verb in (stem, stem + "e", stem[:-1]) if verb in VERBS), None)


def past_base_form(word: str) -> str | None:
    """The known verb of which `word` is the regular past form."""
    if not word.endswith("ed"):
        return None
    forms = (word[:-2], word[:-1], word[:-3], word[:-3] + "y")
    return next((verb for verb in forms if verb in ACTIONS), None)


def is_third_person(word: str) -> bool:
    return word.endswith("s") and (word[:-1] in VERBS or word.removesuffix("es") in VERBS)


def third_person(verb: str) -> str:
    if verb.endswith("y") and verb[-2] not in "aeiou":
        return verb[:-1] + "ies"
    return verb + ("es" if verb.endswith(("s", "x", "z", "h", "o")) else "s")


def gerund(verb: str) -> str:
    if re.fullmatch("(?:com|de|re|em|for)?[^aeiou]+[aeiou][bdgmnpt]", verb):
        return verb + verb[-1] + "ing"
    return verb.removesuffix("e") + "ing"
