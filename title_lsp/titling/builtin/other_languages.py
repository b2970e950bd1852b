"""A clean opening phrase, for a language whose grammar the titler does not know."""

import re
from collections.abc import Iterator

from title_lsp.titling.builtin import vocabulary as lexicon
from title_lsp.titling.builtin.candidate import Candidate, Kind
from title_lsp.titling.builtin.phrase import MAX_WORDS, split_words

# German, French, Spanish, Portuguese, Italian, Dutch and Russian, less what is English too.
_FUNCTION_WORDS = lexicon.words("""
    der die das den dem des ein eine einen einem einer und oder aber nicht mit von für auf aus bei
    beim nach über wenn weil dass als ist sind wird zum zur im zu mein meine sich le la les un une
    du de et ou mais pas avec pour dans sur sans que qui quand est sont ne au aux ce cette mon ma
    mes el los las una del y pero con para por en cuando porque es está al mi se um uma da dos na
    não com em quando uma é il lo gli di della che non per nel è het een van voor niet naar в на с и
    или но не для из по при что когда чтобы к о у
""")
COURTESIES = lexicon.words("""
    hallo bitte danke kannst könntest können du sie mir mal ja weiter bonjour salut merci peux-tu
    pouvez-vous oui hola gracias favor puedes podrías sí olá oi obrigado obrigada você pode ciao
    grazie puoi привет здравствуйте пожалуйста спасибо можешь да продолжай
""")
_ENGLISH = (lexicon.VAGUE | lexicon.TROUBLE) - lexicon.words("a an in no do me as so am was i on")
_CLAUSE_BREAK = re.compile(r"[,:;](?:\s|$)|[、。！？，،¿¡]")
_KANA = "[\u3041-\u30ff]"
_DENSE = "[\u3041-\u30ff\u3400-\u9fff\uac00-\ud7af]"
_MOST_DENSE_CHARACTERS = 24
_JAPANESE_COURTESY = (
    "を?(?:(?:して)?(?:ください|下さい|ほしい|欲しい|もらえ|くれ|いただけ)|お願い|したい).*"
)
_JAPANESE_GREETING = "こんにちは|こんばんは|おはよう|すみません|ありがとう"
_JAPANESE_PARTICLE = "(?<![\u3041-\u309f])(?:[をにがはでの]|から)"


def is_other_language(text: str) -> bool:
    """Whether a text that is not Chinese is not English either."""
    words = text.lower().split()[:60]
    foreign = sum(
        word in _FUNCTION_WORDS or (word[0].isalpha() and not word.isascii()) for word in words
    )
    return foreign > sum(word in _ENGLISH for word in words) or is_japanese(text)


def is_japanese(text: str) -> bool:
    return not text.isascii() and len(re.findall(_KANA, text)) > len(text) // 10


def candidates(sentence: str) -> Iterator[Candidate]:
    for clause in _CLAUSE_BREAK.split(sentence):
        phrase = _japanese_phrase(clause) if is_japanese(clause) else _spaced_phrase(clause)
        if phrase:
            yield Candidate(Kind.REQUEST, phrase)


def _spaced_phrase(clause: str) -> str:
    words = split_words(clause)
    while words and (words[0].lower() in COURTESIES or words[1:2] == ["favor"]):
        del words[0]
    words = [word for word in words if word.lower() not in ("bitte", "пожалуйста")]
    if len(words) > MAX_WORDS:
        # A function word starts a new phrase, so the one before it is complete.
        ends = [end for end in range(3, MAX_WORDS + 1) if _is_function_word(words[end])]
        words = words[: max(ends, default=MAX_WORDS)]
        while words and _is_function_word(words[-1]):
            words.pop()
    return " ".join(words)


def _is_function_word(word: str) -> bool:
    """In most languages, the shortest words are."""
    return word.lower() in _FUNCTION_WORDS or (len(word) < 3 and word.islower())


def _japanese_phrase(clause: str) -> str:
    phrase = re.sub(_JAPANESE_COURTESY, "", clause.strip())
    if re.match(_JAPANESE_GREETING, phrase):
        return ""
    if _dense_length(phrase) <= _MOST_DENSE_CHARACTERS:
        return phrase
    starts = [
        phrase[: particle.start()] for particle in re.finditer(_JAPANESE_PARTICLE, phrase[:80])
    ]
    fitting = [start for start in starts if _dense_length(start) <= _MOST_DENSE_CHARACTERS]
    return fitting[-1] if fitting else ""


def _dense_length(text: str) -> int:
    return len(re.sub(_DENSE, " x ", text).split())
