"""Finds the values that stand beside a telling name.

Such a value is a secret whatever it looks like, unless it is code, a reference, or a word that
ordinary sentences put there.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from title_lsp.masking import words
from title_lsp.masking.names import LETTERS, Name, find_names, kind_of
from title_lsp.masking.spans import Hits, Span
from title_lsp.masking.values import is_ordinary, is_reference, is_word, looks_random

# These words are too common to count after any other name.
_VERB_OF_ONE_NAME = r"(?<=salasana\ )on|(?<=passe\ )en|(?<=seña\ )a|(?<=senha\ )para"
_VERB = rf"(?:{'|'.join(words.VERBS)}|[—–→-]|->|{_VERB_OF_ONE_NAME})"
_ADVERB = "just|still|literally|actually|simply|probably|currently"
# These two stand between a name and its value, in the lower-case text.
_QUALIFIER = rf"""(?x) \ ?[(\[][^()\[\]\n]{{0,40}}+[)\]]                    # [None]
  | (?<=password) [^\n\0]{{1,60}}? \ new\ one(?=\ is\ ) | (?<=pin)\ code | \ (?:saya|من)
  | \ (?:{"|".join(words.PREPOSITIONS)})
    (?:\ (?:(?:@?'[^'\n]{{1,80}}+'){{1,2}}|[^\s,;:'\0]{{1,60}}+)){{1,6}}?
    (?= \ ?[:=] | \ {_VERB}\                                                  # for the database
      | \ [a-z]{{4,20}}+\d\d | (?<![\0-\x7f])\ [a-z] )
"""
_GAP = rf"""(?x)
    (?: \\?["'`]\]? | \*\* | \[\d*\] )? (?:
        [\ \t]{{0,60}}+
        (?P<sign> :\ ?&?(?:str|string)\??\ ?= | := | => | <- | =(?![=~]) | :(?!:) | [：＝]
          | [,{{]? \s{{0,60}}+ ["']? \b(?:value|default) ["']? [\ \t]{{0,60}}+ [:=]
          | >(?=[^\s<>]{{1,200}}+</) | </key>\s{{0,60}}+<string> )
        (?:\*\*)? [\ \t]{{0,60}}+ (?P<below>[|>]?-?(?:\r?\n(?:```\w*+)?){{1,3}}[\ \t]{{0,60}}+)?
      | (?P<argument> \ ?(?:[,(]|[=!]==?)\ ? | \)?\ (?:\|\||\?\?|or)\ | \)\ \{{\  # a default
          | \]?["'`]?\)\.(?:fill|type|send_?keys)\( ) (?=["'`])
      | (?P<verb> (?: (?:[,?]\ it)?['’]s (?:\ been\ (?:changed|(?:re)?set)\ to)?
                    | (?:\ (?:will|should|has|been|(?:re)?set|changed|still)){{0,3}}
                      (?:\ {_VERB}){{1,3}} ) (?:\ (?:{_ADVERB})\b)?+ :? \ ++
          | \ ?(?:[就也都]?是|[为為はをが는은]|คือ|(?:修?改|设置?|設[置定]?|换|重置)[成为為])
            [:：\ ]*+ ) )
  | (?:\\?["'`]|\*\*)? [\ \t]{{1,60}}+ (?P<cell>\|[\ \t]{{1,60}}+)? | (?<![\0-\x7f])
"""
_VALUE = rf"""(?x)
    [bru@]? (?P<quote>\\?["'`]) (?P<quoted>(?:(?!(?P=quote))(?:\\.|.))*+)
  | [“„«「‘] \ ? (?P<curly>[^\n“”»」’]{{1,200}}+)
  | (?P<bare>(?: (?!["'`](?!\w)|\\[n"]|</|[,;&][\w\ -]{{1,40}}=) [!-~{LETTERS}] )++)
"""
_SAMPLE = 80  # A value is judged by its start, so that a line of names and signs takes linear time.
_AFTER_A_VALUE = ",;.:)]}?"
_SECOND_VALUE = r"""["'`]?(?: / | and | to )["'`]?([^\s"'`\0]{3,200}+)"""
_MORE_WORDS = r"(?: [a-z]{2,20}+){1,23}+(?=[ \t]*+(?:#|\r?\n|$))"
_VALUE_BEFORE = r"""(?ix) (?<!\S) ["'`]? ([^\s"'`\0]{4,60}+) ["'`]?
    \ (?:as|is) \ (?:the|my|our|your|its) \ (?:\w{1,20}\ )? $"""
_CLAUSE_END = (
    r"""[.,;!?)}"'`]|\s*(?:[#;/&|\n\0-]|$|[^\0-\x7f])| (?:and|but|if|so|for|on|please)\b"""
    r"| \w+="
)
_DECLARATION = r"(?:\bENV|#define|\bsetx|\bsetenv|\bsetq|^enable|\bset(?: -\w+)?) (?:\S*:)?$"
_ACCOUNT = (
    r"(?i)(?:(?:\b(?:login|user|username|connect) |\w@)\S+ (?:and )?"
    r"|\b(?:with|using|use|try|enter) (?:the )?"
    r"|\b(?:wi-?fi|wlan|vpn|root|sudo|ssh|admin|db|database|new|old|temp|default|my|our) )$"
)
_CODE_BEFORE = r"(?:\b(?:const|let|var|val|final|String|self\.|this\.)\s?|\([^()]*)$"
_CHANGE = r"(?i)set|chang|updat|rotat|switch|default|cambi|tro[cq]|mud[ae]|alter"
_TELLING = r"(?i)key|token|secret|cred|pass|pwd|auth"
_CALL = r"[\w.?!:&$>*-]+[(\[<](?![^)\]>]*[)\]>]\w)"
_MEMBER = r"[$&*!A-Za-z_]\w*(?:(?:[?!]?\.|->|::)[A-Za-z_]\w*)+!?"


def spans(text: str, lower: str, hits: Hits) -> Iterator[Span]:
    done = 0
    for name in find_names(text, lower, hits):
        if name.end > done:
            for span in list(_column(name, text)) or _beside(name, text, lower):
                yield span
                done = max(done, span[1])


def _beside(name: Name, text: str, lower: str) -> Iterator[Span]:
    earlier = name.is_password and re.search(_VALUE_BEFORE, name.before)
    if earlier and _is_literal(earlier[1]):
        offset = name.end - len(name.text) - len(name.before)
        yield offset + earlier.start(1), offset + earlier.end(1)
    yield from _after(name, text, lower, name.end)
    if qualifier := re.compile(_QUALIFIER).match(lower, name.end):
        yield from _after(name, text, lower, qualifier.end())


def _after(name: Name, text: str, lower: str, position: int) -> Iterator[Span]:
    read = re.compile(_VALUE).match
    gap = re.compile(_GAP).match(lower, position)
    if not gap or not (sample := read(text, gap.end(), gap.end() + _SAMPLE)):
        return
    start, end = _span(sample)
    if not _Pair(name, gap, text[start:end], not sample["bare"], text[end : end + 40]).is_secret():
        return
    start, end = _span(read(text, gap.end()) or sample)
    is_phrase = re.search("(?i)phrase|mnemonic", name.text) or not name.before.strip()
    if sample["bare"] and name.kind == "password" and is_phrase and is_word(text[start:end]):
        more = gap[0] != "=" and re.compile(_MORE_WORDS).match(text, end)
        end = more.end() if more and words.ORDINARY.isdisjoint(more[0].split()) else end
    yield start, end
    if name.before.rstrip().endswith("/") or re.search(
        "(?i)cred|daten| from | are ", name.text + gap[0]
    ):
        second = re.compile(_SECOND_VALUE).match(text, end)
        if second and _is_literal(second[1]):
            yield second.span(1)


def _span(value: re.Match[str]) -> Span:
    if value["bare"]:
        return value.start(), value.start() + len(value["bare"].rstrip(_AFTER_A_VALUE))
    return value.span(value.lastgroup or 0)


def _column(name: Name, text: str) -> Iterator[Span]:
    """The cells below a heading of a Markdown table or a CSV file."""
    if not name.is_password or not re.fullmatch(r"\|(?:.*\|)?[ *]*|(?:\w+,)+", name.before):
        return
    if name.before.startswith("|"):
        mark, cell, heading = "|", r"[^|\n]*+\|", r"[^\n]{0,200}+\n[|: -]++\r?\n"
    else:
        mark, cell, heading = ",", r"[^,\s]*+,", r"[\w,]{0,200}+\r?\n"
    row = (
        rf"(?:{cell}){{{name.before.count(mark)}}} *+`?([^\s{mark}`]*+)`? *+(?:[{mark}].*+)?\r?$\n?"
    )
    found = re.compile(heading).match(text, name.end)
    while found and (found := re.compile(row, re.MULTILINE).match(text, found.end())):
        if _is_literal(found[1]):
            yield found.span(1)


def _is_literal(word: str) -> bool:
    return not (is_ordinary(word.rstrip(_AFTER_A_VALUE)) or is_reference(word))


@dataclass
class _Pair:
    """A telling name, and the start of what follows it."""

    name: Name
    gap: re.Match[str]
    value: str
    is_quoted: bool
    after: str

    @property
    def is_variable(self) -> bool:
        """As in a shell or a .env file, where a value needs no quotes."""
        return self.name.text.isupper() and self.gap[0] == "="

    @property
    def is_declared(self) -> bool:
        """Whether a flag or a statement such as `ENV` says that a value comes next."""
        return bool(
            re.match("--?[A-Za-z]", self.name.text) or re.search(_DECLARATION, self.name.before)
        )

    @property
    def ends_line(self) -> bool:
        return not self.after.partition("\n")[0].strip(" \r;")

    def is_secret(self) -> bool:
        name, gap, value = self.name, self.gap, self.value
        if len(value) < 3 or is_reference(value) or value.lower() in words.CODE_WORDS:
            return False
        if not self.is_quoted and self._is_code():
            return False
        # In Polish, "to" means "is".
        is_direction = gap[0].endswith((" to ", " from ", " en ", " a ", " para "))
        is_change = re.search(_CHANGE, name.before + gap[0])
        if is_direction and not is_change and name.text.lower() not in ("hasło", "haslo"):
            return looks_random(value, 6)  # As in "a password to decrypt it".
        if name.kind == "weak":
            is_long_word = self.is_variable and len(value) >= 16 and value.isalnum()
            return is_long_word or (bool(gap["sign"]) and looks_random(value, 12))
        if value.isdigit():
            is_count = name.kind == "secret" or (name.is_ambiguous and name.text != "PIN")
            return len(value) >= (6 if is_count else 4)
        if gap["below"]:
            is_alone = " " not in value if self.is_quoted else self.ends_line
            return is_alone and not is_ordinary(value)
        if self.is_quoted:
            return self._is_quoted_secret()
        if self.is_variable:
            return value != name.text
        return not is_ordinary(value) and self._is_bare_secret()

    def _is_code(self) -> bool:
        """Whether an unquoted value is an expression, or a variable that holds the secret."""
        name, gap, value = self.name, self.gap, self.value
        if self.is_variable:
            return bool(re.match(r"(?i)[\w.]*(?:env|config|settings|secrets)\w*[.(\[]", value))
        if name.before.endswith(("${", "=")) and gap[0] in (":", " ") and value[0] not in "-=":
            return True  # As in `${TOKEN:0:8}` and `method=password host`.
        if re.search(r"\d[A-Za-z]+\d", value):
            return False  # Some keys have dots too, but their digits are scattered.
        if re.match(_CALL, value):
            return True
        is_member = bool(re.fullmatch(_MEMBER, value))
        if not is_member and not re.fullmatch(r"[&*]?[A-Za-z_]+", value):
            return False
        is_statement = gap[0] == " = " and name.before.isspace()
        is_item = bool(re.match(r"[,;]\r?\n", self.after)) and gap[0] != "="
        in_code = is_statement or is_item or (gap["sign"] and re.search(_CODE_BEFORE, name.before))
        if not re.search(_TELLING, value):
            return bool(in_code) and (is_member or name.kind != "password")
        is_compound = "_" in value or not value[1:].islower()
        if gap[0] == ": " and name.kind == "password":  # In YAML, `my_password` is a literal.
            is_argument = self.after[:1] in (",", ")") and (is_compound or value == name.text)
            return bool(in_code) or is_member or is_argument or value.isupper()
        return bool(in_code) or is_member or is_compound or value.lower() == name.text.lower()

    def _is_quoted_secret(self) -> bool:
        name, gap, value = self.name, self.gap, self.value
        if self.is_declared or (name.text.isupper() and gap["sign"]):
            return True
        if " " in value:
            # `"password": "Enter your password"` is a label.
            is_label = (
                re.search(_TELLING, value) or len(words.ORDINARY & {*value.lower().split()}) > 1
            )
            return name.is_password and bool(gap["sign"] or gap["verb"]) and not is_label
        if value.lower() in (name.text.lower(), "password", "token"):
            return False
        if gap["sign"] or looks_random(value, 6):
            return True
        is_list = "," in gap[0] and not re.search(r"\(\W{1,2}(?:\w+\.)*$", name.before)
        is_name = not value.isalpha() and kind_of(value)
        return not (
            is_ordinary(value) or is_list or is_name or (name.is_ambiguous and not gap["verb"])
        )

    def _is_bare_secret(self) -> bool:
        name, gap, value = self.name, self.gap, self.value
        if self.is_declared:
            return not (value.startswith("-") or gap[0].startswith("  "))  # Not in `--help`.
        if looks_random(value, 6 if name.kind == "password" or gap["sign"] or gap["verb"] else 10):
            return True
        ends_clause = bool(re.match(_CLAUSE_END, self.after))
        if gap["sign"] or gap["verb"]:
            return name.is_password or ends_clause
        if gap["cell"]:
            return name.is_password and self.after.startswith(" |")
        if not value.isascii() or re.fullmatch("[a-z]{3,7}ing", value):
            return False
        if name.kind == "password" and (
            re.search(_ACCOUNT, name.before) or not name.text.isascii()
        ):
            return ends_clause
        # A line of its own, such as `requirepass X` or `Passwort X`, but not a heading.
        starts_line = name.before.strip().lower() in ("", "mot de")
        is_plain = name.text.islower() or (name.is_password and value.islower())
        return (
            starts_line
            and is_plain
            and self.ends_line
            and (name.kind == "password" or "_" in name.text)
        )
