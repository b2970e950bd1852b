"""Tells random strings from words, names and paths, with a letter-bigram model.

A string is encoded twice: as English-like words, and as uniformly random characters. The bits
that the second encoding saves are the evidence that it is random.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

# The cost in bits of each letter (column) after another (row), as a hexadecimal digit. The first
# row and column are the word boundary. The counts are from the words of CPython's standard library,
# each weighted by the square root of its frequency.
_PAIR_BITS = """
    c45444456487545548434565788 5b544985a5b6344c5b34366776a 33756398844937746b5473aca48
    43a6738a45c4468289563589c7b 24785279a39a68748a65658a97c 2584466798b855386733496757b
    3497644892ca4773794554a9c6c 1587829654cc57468c54657aca8 23a8728b83c976739c5756abc7c
    65645555c9b944246a543b5b7c6 24c7929cc5c68c936c6683c9c7c 2597627694ca4856797466a5c8a
    33875269a3c949737c955589c4a 3358628ba4c875833c8565aac7c 3494436385b668647b94366ac8b
    47544866a6b654254c3444658a9 3397737974c848834a354588c5c 387c698cc88c7c677c5590c9ccc
    33866275a4b775547c544678a6c 2695838754a7678559843598a6c 2486737a43ca67846c445597959
    65456456c5ca34364c3339bcaba 3289c17993ca96758b888aa89cb 3377537943bc6944883479977bb
    2573746874ca67b63c76299a578 1876757895cc65563b744886b78 3498817c73cc66749c7779c9c78
"""
_PAIRS = _PAIR_BITS.split()
_MIN_LENGTH = 8
# Below this, hexadecimal is a color or a short commit id, and lower case is likely a word.
_MIN_SINGLE_CASE_LENGTH = 12
_MAX_NUMBER_LENGTH = 14  # A date with its time.
_MAX_SCORED_LENGTH = 64
_THRESHOLD_BITS = 9.0
_CANDIDATE = r"""(?ax) (?<![!#-&*-_a-~]) (?![A-Za-z][a-z]{0,10}+[,.:;?]?(?![!#-&*-_a-~]))
    [!#-&*-_a-~]{8,}+"""
_UUID = r"(?a)(?<![^\W_])[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
# Escapes, the digits of a fraction and Markdown's bold marks do not count as evidence.
_PART = r"""(?x)
    \\[nrt] | %(?:2[0F]|3A|[C-E][0-9A-F](?:%[89AB][0-9A-F])++) | (?<=\d)\.\d{7,}+
  | \*\*(?!\w{1,3}\W) | [A-Za-z0-9]++ | .
"""
_FIELD = r"(?a)[\w!#$%^&*~@+?-]++"
_PIECE = r"[A-Z]?[a-z]++|[A-Z]+(?![a-z])|\d++"
# Passwords and base64 have these, and names do not.
_SYMBOLS = "!#$%^&*~"
_SIGN_BITS = dict.fromkeys(_SYMBOLS, 4.0) | {"@": 2.0, "+": 1.0, "?": 1.0, ".": -4.0}
_SIGN_BITS |= dict.fromkeys("-_/", -1.0)
_BREAK = -100.0


def random_spans(text: str) -> Iterator[tuple[int, int]]:
    """Where the random-looking strings are, in order."""
    for candidate in re.finditer(_CANDIDATE, text):
        for start, end in _spans(candidate[0]):
            yield candidate.start() + start, candidate.start() + end


def _spans(word: str) -> Iterator[tuple[int, int]]:
    spans = [*_best_runs(word), *(uuid.span() for uuid in re.finditer(_UUID, word))]
    if spans:
        # Part of a password with symbols may look like a word, so all of it is masked.
        fields = (field for field in re.finditer(_FIELD, word) if _is_password(field[0]))
        spans += [field.span() for field in fields]
    start = end = 0
    for first, last in sorted(spans):
        if first > end and end:
            yield start, end
        start, end = first if first > end else start, max(end, last)
    if end:
        yield start, end


def _is_password(field: str) -> bool:
    return any(symbol in field.strip("*!") for symbol in _SYMBOLS) and any(_best_runs(field))


def _best_runs(word: str) -> Iterator[tuple[int, int]]:
    """The runs of parts whose evidence adds up to enough. A plain word among them ends a run."""
    start = end = 0
    total = best = 0.0
    for part in re.finditer(_PART, word):
        if total == 0 and not part[0].isalnum():
            start = part.end()
            continue
        total += _evidence(part[0][:_MAX_SCORED_LENGTH])
        if total > best and part[0].isalnum():
            best, end = total, part.end()
        if total <= 0 or total < best - _THRESHOLD_BITS:
            if best >= _THRESHOLD_BITS and end - start >= _MIN_LENGTH:
                yield start, end
            start, total, best = part.end(), 0.0, 0.0
    if best >= _THRESHOLD_BITS and end - start >= _MIN_LENGTH:
        yield start, end


@lru_cache(4096)
def _evidence(part: str) -> float:
    """The bits saved by spelling a run of letters and digits, or a symbol, as random."""
    if not part.isalnum():
        return _SIGN_BITS.get(part, _BREAK)
    if part.isdigit():
        return _THRESHOLD_BITS if len(part) > _MAX_NUMBER_LENGTH else 0.0
    if len(part) >= _MIN_LENGTH and re.fullmatch(r"(?:0x)?(?:[0-9a-f]+|[0-9A-F]+)", part):
        return 2 * _THRESHOLD_BITS if len(part) >= _MIN_SINGLE_CASE_LENGTH else 0.0
    pieces = re.findall(_PIECE, part)
    as_name = sum(map(_bits_of_piece, pieces)) + 2.5 * (len(pieces) - 1)
    is_one_case = part.islower() or part.isupper()
    if is_one_case and len(part) >= _MIN_SINGLE_CASE_LENGTH:
        return as_name - len(part) * (4.7 if part.isalpha() else 5.2) - 5
    if len(pieces) == 1 or (is_one_case and len(part) <= 4):  # As `cfg`, `4px` and `k8s` are.
        return min(as_name - len(part) * 6.0 - 1, 2.0)
    return as_name - len(part) * 6.0 - 1


def _bits_of_piece(piece: str) -> float:
    if piece.isdigit():
        return 3 + 3.3 * len(piece)
    letters = [0, *(ord(letter) - 96 for letter in piece.lower()), 0]
    as_word = sum(int(_PAIRS[before][after], 16) for before, after in pairwise(letters))
    # Abbreviations do not follow the bigram statistics.
    as_initials = 5 + 4.7 * len(piece) if len(piece) <= 4 else as_word
    return min(as_word, as_initials) + 2 * piece.isupper()
