"""Finds secrets by a known format, or by their place in a URL, a header or a call."""

import re
from collections.abc import Iterator

from title_lsp.masking.spans import Hits, Span
from title_lsp.masking.values import is_ordinary, is_reference, looks_random

PRIVATE_KEY = r"""(?x)
    -----BEGIN\ [A-Z0-9\ ]{0,30}PRIVATE\ KEY(?:\ BLOCK)?----- (?:
    (?:[^-]|-(?!----)){0,16000}+ -----END[A-Z0-9\ ]{0,50}-----
  | (?: (?:\s|\\[nr]|[>"',]){0,40}+                             # a key that was cut short
        (?: [A-Za-z0-9+/=]{16,}+ | [A-Za-z0-9+/=]++(?=\r?\n|\Z)
          | (?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{0,100}+ ) )*+ )
"""
# Each hint starts with a literal, which `re` scans for far faster than it tries `_KEY`.
_KEY_HINTS = (r"_[\w-]{16}", r"-[\w-]{16}", r"\.[\w-]{16}", "A(?:KIA|SIA|Iza|(?<=LTA)I)", "eyJ")
_MAX_PREFIX_LENGTH = 12
_KEY = r"""(?ax)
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
_PATH = r"""([^\s"'`<>)\]\\\0]++)"""
_STRING = r"""["']([^"'\n]{1,200}+)["']"""
_LAST_ARGUMENT = rf"""[^(),\n]{{1,100}}+,\s{{0,40}}+{_STRING}\s{{0,40}}+[)\]]"""
_THIRD_ARGUMENT = rf"(?:[^,\n]{{1,200}}+, ?){{2}}{_STRING}"
_SAME_TAG = r"[^<>\n]{0,200}?"
_ANY_USER = r"[\w.@+-]{2,60}+"
_USUAL_USER = r"(?:admin|root|test\w{0,9}+|[\w.+-]{1,60}+@[\w.-]{1,60}+)"
_AFTER_USER = r"""(?![\d/]|sign|regist|logout|passw|cred)([^\s"'`\0]{6,}+)"""
_AS_USER = rf"{_ANY_USER}(?: with | / |:){_AFTER_USER}"
# A literal in the lower-case text, and a pattern from there on whose one group is the secret.
_PLACES = {
    "://": r"""[^\s:/"'\[]{0,200}+:(?!\d++(?:[/?#"'`,;)]|\s))([^\s"'\0]{1,200})(?=@[\w\[$])"""
    r"""|([a-z0-9]{20,200}+)(?=@\w)""",
    "hooks.": rf"[\w.-]{{1,60}}+/(?:services|workflows|triggers|hooks)/\w++/(?:\w++/)?{_PATH}",
    "webhook": rf"(?:s/\d++|b2|/v2/hook|(?<=hook/webhook)|(?<=office.com/webhook))/{_PATH}",
    "telegram.org/bot": r"""\d++:([^\s"'`\0]{1,100}?)(?=(?:/[a-z]++)?(?![^\s?"'`]))""",
    "sig=": r"""(?<=[?&]sig=)([^\s&"'`\0]++)""",
    "signature=": r"""(?<=[?&-]signature=)([^\s&"'`\0]++)""",
    "securestring": rf"(?:\(| (?:-\w++ ){{0,3}}+){_STRING}",
    'type="password"': rf'{_SAME_TAG}\bvalue="([^"\n]{{1,200}}+)"',
    "login": rf"(?::? {_ANY_USER}(?: / |:)|(?::| is| with) {_USUAL_USER}(?: ?/ ?|:)){_AFTER_USER}",
    "account": rf"(?::| is) {_USUAL_USER}(?: ?/ ?|:){_AFTER_USER}",
    "credentials": rf"(?::| are) (?:{_ANY_USER} / |{_USUAL_USER}[/:]){_AFTER_USER}",
    **dict.fromkeys(("login as ", "log in as ", "sign in as "), _AS_USER),
    "ssh ": r"""\w{1,60}+:([^\s"'`@\0]{3,200}+)(?=@\w)""",
    "snmp-server community": r" (\S++)",
    'password:"': rf"[\s;{{]{{1,40}}+send (?:-- )?{_STRING}",
    "login(": _LAST_ARGUMENT,
    "auth": rf"(?:enticate|entication)?(?: ?[=:] ?)?[(\[]{_LAST_ARGUMENT}",
    "credential": rf"s?\({_LAST_ARGUMENT}",
    "wifi.begin(": _LAST_ARGUMENT,
    "getconnection(": rf"[^,\n]{{1,200}}+,{_LAST_ARGUMENT}",
    "mysqli_connect(": _THIRD_ARGUMENT,
    "new mysqli(": _THIRD_ARGUMENT,
    "new pdo(": _THIRD_ARGUMENT,
    "objects.create_": rf"(?:super)?user\({_THIRD_ARGUMENT}",
    "bcrypt.hash": rf"(?:pw|sync)?\(b?{_STRING}",
    "password_hash(": _STRING,
    "btoa(": r"""["'][\w.@-]{1,100}+:([^"'\n]{1,200}+)["']""",
    "bearer": r"(?a)[ \t]++([\w.~+/-]{6,}+=*+)",
    "authorization": r"""[\\"'`*\] \t]{0,12}+[:=,][\\"'`* \t]{0,12}+"""
    r"""(?:bearer|basic|token|bot|api-?key)[ \t]++([^\s"'`,;\\\0]{3,}+)""",
    "cookie": r"""s?["']?[:= ] ?["']?((?:[\w.-]{1,100}+=[^\s;"'`\0]*+(?:; ?)?)++)""",
}
_USER_INFO = r"\w:([^\s:\"'\0/][^\s:\"'\0]{0,200})$"
# A literal that follows a user and a password, and a pattern for the text up to it.
_ENDINGS = {
    **dict.fromkeys(("@tcp(", "@192.168.", "@127.0.", "@10.0.", "@localhost"), _USER_INFO),
    **dict.fromkeys(
        (" is the login", " are the cred"), rf"(?<!\S){_USUAL_USER}(?: ?/ ?|:){_AFTER_USER}$"
    ),
}
LITERALS = (*_PLACES, *_ENDINGS)
_IN_PROSE = ("authorization", "account", "credentials", "login as ", "log in as ", "sign in as ")
"""Sentences put ordinary words in these places too."""
_COOKIE = r"(?a)([\w.-]++)=([^\s;]{4,}+)"
_HARMLESS_COOKIE = r"path|domain|expires|max-age|samesite|priority|lang\w*|locale|theme"


def spans(text: str, lower: str, hits: Hits) -> Iterator[Span]:
    yield from _key_spans(text)
    for literal, pattern in _PLACES.items():
        done = 0
        for position in hits.get(literal, ()):
            if position >= done and (
                found := re.compile(pattern).match(lower, position + len(literal))
            ):
                done = found.end()
                yield from _secrets_in(literal, text, *found.span(found.lastindex or 0))
    for ending, pattern in _ENDINGS.items():
        for position in hits.get(ending, ()):
            if found := re.compile(pattern).search(text, max(position - 200, 0), position):
                yield from _secrets_in(ending, text, *found.span(1))


def _secrets_in(literal: str, text: str, start: int, end: int) -> Iterator[Span]:
    value = text[start:end]
    if literal == "cookie":
        for cookie in re.compile(_COOKIE).finditer(text, start, end):
            if not (re.fullmatch(_HARMLESS_COOKIE, cookie[1].lower()) or is_reference(cookie[2])):
                yield cookie.span(2)
    elif literal == "bearer":
        if len(value) >= 24 or looks_random(value, 8):
            yield start, end
    elif not is_reference(value) and not (literal in _IN_PROSE and is_ordinary(value)):
        yield start, end


def _key_spans(text: str) -> Iterator[Span]:
    for hint in _KEY_HINTS:
        done = 0
        while found := re.compile(hint, re.ASCII).search(text, done):
            # The prefix is in the same run of non-space characters as the hint.
            start, word = found.start(), re.compile(r"\S*+").match(text, found.end())
            end = word.end() if word else found.end()
            for key in re.compile(_KEY).finditer(text, max(start - _MAX_PREFIX_LENGTH, done), end):
                yield key.span()
            done = end
