"""Makes untrusted text safe to show, store and send."""

import re

# Every terminator is optional, so a sequence that never ends is still passed in one scan.
_TERMINAL_SEQUENCE = re.compile(
    r"""
      (?:\x1b\[|\x9b) [0-?]* [ -/]* [@-~]?                      # CSI
    | (?:\x1b[\]PX^_]|[\x90\x98\x9d\x9e\x9f])                   # OSC, DCS, SOS, PM, APC
      [^\x07\x1b\x9c\n]* (?:\x07|\x1b\\|\x9c)?
    | (?:\x1b[NO]|[\x8e\x8f]) [ -~]?                            # single shifts
    | \x1b [ -/]* [0-~]?
    """,
    re.VERBOSE,
)
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff]"
)
_PLAIN = bytes([*b"\t\n", *range(0x20, 0x7F)])
_LINE_BREAK = re.compile("\r\n?|[\x85\u2028\u2029]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def safe_text(text: str) -> str:
    """Drop terminal sequences, controls, bidi overrides and lone surrogates; keep lines."""
    if not _UNSAFE.search(text):
        return text
    return _UNSAFE.sub("", _TERMINAL_SEQUENCE.sub("", _LINE_BREAK.sub("\n", text)))


def safe_texts(texts: list[str]) -> list[str]:
    """As `safe_text` on each, after one quick look at all that is not plain in them."""
    unusual = "".join(texts).encode(errors="surrogatepass").translate(None, _PLAIN)
    is_safe = not _UNSAFE.search(unusual.decode(errors="surrogatepass"))
    return texts if is_safe else [safe_text(text) for text in texts]


def safe_line(text: str) -> str:
    """Safe text on one line, with its own spacing kept."""
    return re.sub("[\n\t]+", " ", safe_text(text)).strip()


def replace_surrogates(text: str) -> str:
    """Half an emoji cannot be encoded, so it becomes U+FFFD."""
    return _SURROGATE.sub("\ufffd", text)


def shorten(text: str, limit: int) -> str:
    """Collapse white space and cut to `limit` characters, marking a cut."""
    text = " ".join(text.split(maxsplit=limit))
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
