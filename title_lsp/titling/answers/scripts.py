"""Tells writing systems apart. Languages that share one are never told apart."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable

from title_lsp.titling.excerpt import without_code_blocks

LATIN, CHINESE, JAPANESE, KOREAN = "Latin", "Chinese", "Japanese", "Korean"

# Keyed by the first word of a letter's Unicode name. For other scripts, that word is the name.
_SCRIPT_NAMES = {
    "CJK": CHINESE,
    "IDEOGRAPHIC": CHINESE,
    "HIRAGANA": JAPANESE,
    "KATAKANA": JAPANESE,
    "KATAKANA-HIRAGANA": JAPANESE,
    "HANGUL": KOREAN,
    "MODIFIER": LATIN,
}
_LETTERS_PER_WORD = {CHINESE: 1.5, JAPANESE: 2.5, KOREAN: 2.5}
_LANGUAGES = {
    LATIN: "english en german de deutsch french fr français spanish es español portuguese pt "
    "português italian it italiano dutch nl polish pl polski czech cs swedish sv danish da "
    "norwegian no nb finnish fi turkish tr vietnamese vi indonesian id romanian ro hungarian hu",
    CHINESE: "chinese mandarin cantonese zh",
    JAPANESE: "japanese ja 日本語",
    KOREAN: "korean ko",
    "Cyrillic": "russian ru ukrainian uk bulgarian bg belarusian be macedonian mk",
    "Greek": "greek el",
    "Arabic": "arabic ar persian farsi fa urdu ur",
    "Hebrew": "hebrew he",
    "Devanagari": "hindi hi marathi mr nepali ne",
    "Bengali": "bengali bn",
    "Tamil": "tamil ta",
    "Thai": "thai th",
}
_PASTED_LINE = re.compile(
    r"\A(?: {4}|\t|\s*+(?:[>$#\[{}<]|//|at |File \"|Traceback|npm |\d{2,4}[-:/]\d))"
    r"|\w(?:Error|Exception|Warning)\b|(?i:\b(?:error|warn|warning|fatal)\b[:\]])|[;{}]\s*+\Z"
)
_QUOTED = re.compile(r"`[^`]*+`|\"[^\"]*+\"|“[^“”]*+”|「[^「」]*+」")
_ASCII_RUN = re.compile(r"[!-~]+")
_PLAIN_WORD = re.compile(r"\(?[A-Za-z][a-z']*+[.,:;!?)]*+")
_LINES_READ = 40


def language_scripts(language: str) -> set[str]:
    """The script of a language given by name or tag. Empty when it is not known."""
    words = re.findall(r"[^\W\d_]+", language.lower())
    for word in words[:1] + [word for word in words if len(word) > 2]:
        for script, names in _LANGUAGES.items():
            if word in names.split():
                return {script}
    return set(_words_by_script(language)) - {LATIN}


def prose_scripts(texts: Iterable[str]) -> set[str]:
    """The main script of each line of prose. Code, logs, quotations and names do not count."""
    scripts = set()
    for text in texts:
        lines = without_code_blocks(text).strip().splitlines()
        for line in {*lines[:_LINES_READ], *lines[-_LINES_READ:]}:
            line = _QUOTED.sub(" ", line[:300])
            script, words = _leading_script(line)
            is_pasted = script == LATIN and _PASTED_LINE.search(line)
            if words >= 2 and not is_pasted:
                scripts.add(script)
    return scripts


def main_scripts(labels: Iterable[str]) -> list[str]:
    """The scripts of at least a twentieth of the labels each, the most common first."""
    counts = Counter(_leading_script(label)[0] for label in labels)
    return [script for script, count in counts.most_common(3) if 20 * count >= counts.total()]


def is_written_in(title: str, scripts: set[str]) -> bool:
    """Names in another script are fine: `修复 useEffect 死循环`, `Translate the 登录 button`."""
    words = _words_by_script(title)
    foreign = {script for script in words if script != LATIN}
    if JAPANESE in scripts and CHINESE in foreign:
        return True
    if foreign & scripts:
        return True
    return LATIN in scripts and words[LATIN] >= sum(words[script] for script in foreign)


def _leading_script(line: str) -> tuple[str, float]:
    words = _words_by_script(line)
    # Technical prose in any script borrows English words; English borrows few back.
    script = max(words, key=lambda s: words[s] * (1 if s == LATIN else 2), default=LATIN)
    return script, words[script]


def _words_by_script(text: str) -> dict[str, float]:
    text = unicodedata.normalize("NFKC", text)
    plain = sum(1 for run in _ASCII_RUN.findall(text) if _PLAIN_WORD.fullmatch(run))
    letters = Counter(_script_of(char) for char in text if char > "\x7f" and char.isalpha())
    if letters[JAPANESE]:
        letters[JAPANESE] += letters.pop(CHINESE, 0)
    words: dict[str, float] = defaultdict(float, {LATIN: plain})
    for script, count in letters.items():
        if script != LATIN:
            words[script] = count / _LETTERS_PER_WORD.get(script, 5)
    return words


def _script_of(letter: str) -> str:
    name = unicodedata.name(letter, "LATIN").partition(" ")[0]
    return _SCRIPT_NAMES.get(name, name.title())
