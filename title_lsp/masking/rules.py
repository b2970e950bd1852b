"""Finds secrets by a known prefix or a telling place, and leaves ordinary prose and code alone.

All indexed dialog passes through here, so the work has two stages. Hints, each starting with a
literal that `re` scans for in a tight loop, pick out the few lines that may hold a secret. Only
those meet the full patterns, which are compiled on first use.
"""

import re
import string
from collections.abc import Iterable, Iterator

from title_lsp.masking.commands import FLAG_HINT, password_spans
from title_lsp.masking.shapes import random_spans

PLACEHOLDER = "[secret]"

_FOLD = bytes.maketrans(
    (string.ascii_uppercase + "-.:").encode(), (string.ascii_lowercase + "__=").encode()
)
# A hint that reaches into the next line makes that line suspect too.
_THEN_A_VALUE = rb""" \w{0,40}+ [\\"'`*\]\ \t]{0,60}+ (?:
    (?:[,{]\s{0,60}+["']?)? (?:value|default) ["'\ ]{0,60}+ =
  | = (?:[\ |>_]{0,4}+\r?\n)? | [>,(]\ ?(?:(?<=>)[^\s<]|["'`]) | \r?\n[\ \t]{0,60}+value=
  | (?<=\ ["']) | (?<=[\ \t]) (?:(?:for\ [^\n]{1,40}?\ )?(?:is|was|to)\ )?
    (?:[^\s\d]{0,40}+\d|\S{12}) )"""
_FOLDED_HINTS = (
    rb"(?x)ke(?:y|(?<=toke)n)" + _THEN_A_VALUE,
    rb"(?x)cre(?:(?<=secre)t|dential)" + _THEN_A_VALUE,
    rb"(?x)p(?:ass|wd?|sk)(?:(?<=chpass)|" + _THEN_A_VALUE + b")",
    rb"""u(?:th(?:orization)?[\\"'`*\] \t]{0,12}+=|lt login)""",
    rb"b(?:earer[ \t]|y(?: '|(?<=identified by)))",
    # How the prefixes in `_KEY_SHAPE` end.
    rb"_\w{16}(?:(?<=(?:sk|rk|sb|hf|r8|sg|v1).{17})|(?<=(?:xox.|xapp|vapi|hsec).{17})"
    rb"|(?<=(?:gh[pousr]|pat|l[rd]t|ptt|a29|spx|npm|sbp|lin|xai|plx|vly|ypi).{17}))",
)
_EXACT_HINTS = (
    rb"A(?:KIA|SIA|Iza|(?<=LTA)I)",
    rb"J(?<=eyJ)",
    rb"://[^\s/]{1,400}?@",
    FLAG_HINT,
)
_SEPARATOR = "\n\0\n"  # No rule but that for private keys reaches across it.
_REACH = 200  # How near the end of its line a hint starts, if it goes on in the next.
_CONTINUED = tuple(mark + end for mark in ("\\", " `", " ^") for end in ("\n", "\r\n"))
_CHINESE_HINTS = ("密码", "密钥", "令牌")

_KEY_SHAPE = r"""(?ax)
    (?:(?<![\w-])|(?<=\\[nrt])) (?:
        sk-(?=[\w-]{0,200}?(?:[A-Z]|\d\d\d|[a-z0-9]{16}))[\w-]{16,}+  # OpenAI and many others
      | [sr]k_(?:live|test)_\w{16,}+ | whsec_\w{16,}+           # Stripe
      | gh[pousr]_[A-Za-z0-9]{16,}+ | github_pat_\w{20,}+
      | gl(?:pat|rt|dt|ptt)-[\w-]{16,}+                         # GitLab
      | xox[abeoprs]-[\w-]{16,}+ | xapp-\d-[\w-]{16,}+          # Slack
      | (?:AKIA|ASIA)[A-Z0-9]{16,}+ | LTAI[A-Za-z0-9]{12,}+     # AWS, Alibaba Cloud
      | AIza[\w-]{30,}+ | ya29\.[\w.-]{20,}+ | GOCSPX-[\w-]{20,}+
      | (?:hf|npm|gsk|r8|sbp|shpat|lin_api|do[opr]_v1)_[A-Za-z0-9]{30,}+
      | (?:xai|pplx|tvly)-[A-Za-z0-9]{30,}+ | (?:pypi-Ag|nvapi-|sb_secret_)[\w-]{20,}+
      | SG\.[\w-]{16,}+\.[\w-]{16,}+                            # SendGrid
      | eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w-]*+                      # JSON web tokens
    )
"""
_URL_PASSWORD = r"""(?ax)
    (?: (://[^\s:/"'\[]{0,200}+:) (?!\d+/|\$?\{|<) [^\s/"']{1,200}
      | (://) [A-Za-z0-9]{20,200}+                              # a token as the user's name
    ) (?=@[\w\[])
"""
_CREDENTIAL = r"""(?aix)
    (?P<header>authorization[\\"'`*\]\ \t]{0,12}+[:=][\\"'`*\ \t]{0,12}+)?
    (?<![a-z])(?P<scheme>bearer|basic|token)[\ \t]++(?P<value>[\w.~+/-]{6,}+=*+)
"""
_NAME = r"""(?aix)
    (?P<name>(?:key|token|secret|credential|pass|pwd?|psk|auth|密码|密钥|令牌) [\w-]{0,40}+)
    (?: (?:\\?["'`]\]?|\*\*)? [\ \t]{0,60}+
        (?: (?P<sign>:\ ?str(?:ing)?\ ?=|:=|=>|=(?!=)|:(?!:)|：|是
              | [,{]? \s{0,60}+ ["']? \b(?:value|default) ["']? [\ \t]{0,60}+ [:=]  # a name's value
              | >(?=[^\s<>]{1,200}+</) )                                            # an element
            (?:\*\*)? [\ \t]{0,60}+ (?P<below>[|>]?-?\r?\n[\ \t]{0,60}+)?
          | [,(]\ ?(?=["'`]) )                                                      # an argument
      | [\ \t]{1,60}+ (?P<verb>(?:for\ (?:[\w.@-]{1,30}+\ ){1,4}?)?(?:is|was|to)\ )? )
"""
_VALUE = r"""(?x)
    [br]? (?P<quote>\\?["'`]) (?P<quoted>(?:(?!(?P=quote))(?:\\.|.))*+)
  | (?P<bare>(?:(?!["'`]|\\[n"]|</|[,;&][\w-]{1,40}=)[!-~])++)
"""
# A value is judged by its start, which keeps a line of nothing but names and signs linear.
_SAMPLE = 64
_SECRET_NAME = r"""(?x)
    (?: secret | token | credentials? | (?:^|_)auth | 密钥 | 令牌
      | (?:api|access|secret|private|signing|encryption|master|account|license|auth)_?key
      | (?P<password>pass(?:word|wd|phrase|code) | _pass | _pwd? | ^pwd | 密码
          | (?:store|key|require)pass | (?:^|_)psk)
    ) _?\d*$
"""
_KEY_NAME = r"""(?x)
    [a-z]_key(?:_|$) | (?:^|_)(?:apikey|token|secret|password)_(?!(?:id|name|type)$)
  | ^(?:pass|pw|authorization)$
"""
_DECLARATION = r"(?:\bENV|#define|\bsetx|\bsetenv|\bset -\w+) $"
_TELLING_WORD = r"key|token|secret|credential|pass|pwd"
_LABEL = r"[A-Za-z][a-z]*|[^\d]* [^\d]*"
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_-"
_AFTER_A_VALUE = ",;.:)]}"
_REFERENCE = r"""(?x)
    \W*$ | [\s,)] | \$(?:[{(]|[A-Za-z_]+$) | %[(\w]+[%)] | [<{\[(] | [.~]{0,2}/[\w.-]+/ | https?://
"""
_EXPRESSION = r"[\w.?!:&$>-]+[(\[<]|[$A-Za-z_]\w*(?:(?:[?!]?\.|->|::)[A-Za-z_]\w*)+!?$"
_CODE_WORDS = frozenset(
    {"str", "string", "text", "bytes", "int", "number", "bool", "boolean", "any", "none", "null"}
    | {"nil", "undefined", "true", "false", "yes", "required", "optional", "bearer", "basic"}
    | {"include", "omit", "same-origin", "read", "write", "inherit"}
)
_PRIVATE_KEY = r"""(?x)
    -----BEGIN\ [A-Z0-9\ ]{0,30}PRIVATE\ KEY(?:\ BLOCK)?----- (?:
    (?:[^-]|-(?!----)){0,16000}+ -----END[A-Z0-9\ ]{0,50}-----
  | (?: (?:\s|\\[nr]|[>"',]){0,40}+                             # a key that was cut short
        (?: [A-Za-z0-9+/=]{16,}+ | [A-Za-z0-9+/=]++(?=\r?\n|\Z)
          | (?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{0,100}+ ) )*+ )
"""


def mask_secrets(text: str) -> str:
    """Mask known key shapes, telling assignments, credentials and private keys. Lines stay."""
    if "PRIVATE KEY" in text:
        text = re.sub(_PRIVATE_KEY, _blank, text)
    pieces: list[str] = []
    done = 0
    for start, end in _suspect_lines(text):
        pieces += text[done:start], _mask_line(text[start:end])
        done = end
    return "".join(pieces) + text[done:]


def mask_each(texts: list[str]) -> list[str]:
    """As `mask_secrets` on each text, with one pass of the hints over them all."""
    joined = _SEPARATOR.join(texts)
    if "PRIVATE KEY" in joined or joined.count("\0") != len(texts) - 1:
        return [mask_secrets(text) for text in texts]
    masked = mask_secrets(joined)
    return texts if masked == joined else masked.split(_SEPARATOR)


def mask_spans(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """The spans come in order, and do not overlap."""
    pieces: list[str] = []
    done = 0
    for start, end in spans:
        pieces += text[done:start], PLACEHOLDER
        done = end
    return "".join(pieces) + text[done:]


def _blank(private_key: re.Match[str]) -> str:
    return PLACEHOLDER + "\n" * private_key[0].count("\n")


def _suspect_lines(text: str) -> list[tuple[int, int]]:
    """In order. Lines that are read together are one span."""
    exact = text.encode("ascii", "replace")  # One byte a character, so offsets carry over.
    lines = set()
    for data, hints in (exact, _EXACT_HINTS), (exact.translate(_FOLD), _FOLDED_HINTS):
        for hint in hints:
            search = re.compile(hint).search
            position = 0
            while found := search(data, position):
                start, end = _lines_around(text, found.start(), found.end())
                lines.add((start, end))
                # Another hint in the last line may reach further.
                position = max(found.end(), end - _REACH)
    for word in _CHINESE_HINTS:
        end = text.find(word[0])  # Much faster than a search for the pair.
        while end >= 0 and (position := text.find(word, end)) >= 0:
            start, end = _lines_around(text, position, position)
            lines.add((start, end))
    return _joined(text, sorted(lines))


def _lines_around(text: str, first: int, last: int) -> tuple[int, int]:
    end = text.find("\n", last)
    return text.rfind("\n", 0, first) + 1, end if end >= 0 else len(text)


def _joined(text: str, lines: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Spans that overlap become one, and each takes in the earlier lines of its command."""
    spans: list[tuple[int, int]] = []
    for start, end in lines:
        done = spans[-1][1] if spans else -1
        while start > max(done, 0) and text.endswith(_CONTINUED, 0, start):
            start = text.rfind("\n", 0, start - 1) + 1
        if start <= done:
            start, end = spans.pop()[0], max(done, end)
        spans.append((start, end))
    return spans


def _mask_line(line: str) -> str:
    line = re.sub(_KEY_SHAPE, PLACEHOLDER, line)
    if "://" in line:
        line = re.sub(_URL_PASSWORD, r"\1\2" + PLACEHOLDER, line)
    line = mask_spans(line, password_spans(line))
    if "bearer" in line.lower() or "authorization" in line.lower():
        line = re.sub(_CREDENTIAL, _mask_credential, line)
    return mask_spans(line, _assigned_spans(line))


def _mask_credential(found: re.Match[str]) -> str:
    value = found["value"]
    is_plain_word = re.fullmatch(r"[A-Za-z][a-z-]{0,15}\.?", value)
    if (found["header"] and not is_plain_word) or (
        found["scheme"].lower() == "bearer" and (_looks_random(value, 8) or len(value) >= 24)
    ):
        return found[0].removesuffix(value) + PLACEHOLDER
    return found[0]


def _assigned_spans(line: str) -> Iterator[tuple[int, int]]:
    read_value = re.compile(_VALUE).match
    position = 0
    while name := re.compile(_NAME).search(line, position):
        position = name.end()
        sample = read_value(line, position, position + _SAMPLE)
        if sample and _is_secret(name, sample) and (value := read_value(line, position)):
            start, position = value.span("quoted" if value["quote"] else "bare")
            if value["bare"]:
                position = start + len(value["bare"].rstrip(_AFTER_A_VALUE))
            yield start, position


def _is_secret(found: re.Match[str], sample: re.Match[str]) -> bool:
    """The more telling the name, the less the value needs to look like a key."""
    value = sample["quoted"] if sample["quote"] else sample["bare"].rstrip(_AFTER_A_VALUE)
    if len(value) < 3 or PLACEHOLDER in value:
        return False
    if value.lower() in _CODE_WORDS or re.match(_REFERENCE, value):
        return False
    name, words = _whole_name(found)
    # As in a shell or a .env file, where a value needs no quotes.
    is_variable = name.isupper() and found["sign"] == "=" and found[0].endswith(name[-1] + "=")
    if sample["bare"] and _is_expression(value, is_variable):
        return False
    telling = re.search(_SECRET_NAME, words)
    is_password = bool(telling and telling["password"])
    if not found["sign"] or found["below"]:
        return _follows_its_name(found, sample, value)
    if not telling:
        is_long_word = is_variable and len(value) >= 16 and value.isalnum()
        return bool(re.search(_KEY_NAME, words)) and (is_long_word or _looks_random(value, 12))
    if sample["quote"]:
        # `"password": "Enter your password"` is a label, and `"token": "token"` a field's name.
        is_label = re.search(_TELLING_WORD, value.lower()) and re.fullmatch(_LABEL, value)
        return name.isupper() or not (is_label or (" " in value and not is_password))
    if value.isdigit():
        return is_password or len(value) >= 8
    if is_variable:
        return value.lower() != words
    if not re.fullmatch(r"[A-Za-z_.-]+", value):
        return len(value) >= 6 or is_password
    is_setting = _is_setting(name, found, value) and (is_password or len(value) >= 16)
    return is_setting or _looks_random(value, 8)


def _follows_its_name(found: re.Match[str], sample: re.Match[str], value: str) -> bool:
    """With no sign between, as in a sentence or a flag, most of what follows a name is harmless."""
    name, words = _whole_name(found)
    telling = re.search(_SECRET_NAME, words)
    if not telling and not re.search(_KEY_NAME, words):
        return False
    if found["below"] and sample["bare"] and sample["bare"] != value:
        return False  # The first key of a nested table.
    is_password = bool(telling and telling["password"])
    before = found.string[max(found.start() - 60, 0) : found.end("name")].removesuffix(name)
    is_sql = name == "PASSWORD" and sample["quote"] == "'" and "," not in found[0]
    if telling and (is_sql or re.search(_DECLARATION, before)):
        return True
    if is_password or (telling and (name.startswith("--") or found["verb"])):
        return _looks_random(value, 6 if is_password else 12)
    return any(end - start >= len(value) / 2 for start, end in random_spans(value))


def _whole_name(found: re.Match[str]) -> tuple[str, str]:
    """The name as written, and in snake case. The match began at its telling part."""
    before = found.string[max(found.start() - 40, 0) : found.start()]
    name = before[len(before.rstrip(_NAME_CHARACTERS)) :] + found["name"]
    if name.lower() == "key" and before.lower().endswith(("api ", "access ", "secret ", "?", "&")):
        return name, "api_key"
    return name, re.sub("(?<=[a-z])(?=[A-Z])|-", "_", name).lower()


def _is_setting(name: str, found: re.Match[str], word: str) -> bool:
    """A plain word is a variable or prose, unless it ends the line as in YAML or an INI file."""
    line, end = found.string, found.end() + len(word)
    is_statement = found[0].endswith("= ") and not line.startswith(name)
    is_variable = re.search(_TELLING_WORD, word.lower())
    return not (is_statement or is_variable or line[end : end + 3].strip())


def _is_expression(value: str, is_variable: bool) -> bool:
    if is_variable and not re.search(r"(?i)env|config|settings|secrets", value):
        return False
    # Some keys have dots too, but their digits are scattered.
    return bool(re.match(_EXPRESSION, value)) and not re.search(r"\d[A-Za-z]+\d", value)


def _looks_random(value: str, length: int) -> bool:
    """Whether letters and digits mix as they do in a key, and not in a name like `user_2_id`."""
    if len(value) < length or " " in value:
        return False
    return bool(re.search(r"[A-Za-z][!@#$%^&*]?\d|\d[A-Za-z]", value)) or any(random_spans(value))
