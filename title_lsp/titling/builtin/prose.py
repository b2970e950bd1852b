"""Separates what a person wrote in a message from the code, logs and links around it."""

import re
from typing import NamedTuple

from title_lsp.masking import mask_secrets
from title_lsp.text import safe_text

# Requests sit before or after what is pasted, so the middle of a long message is not read.
_HEAD = 1500
_TAIL = 600
# Masked along with each end and then dropped, so that a secret across the cut is seen whole.
_MARGIN = 300
_LONGEST_WORD = 60

_FENCE = "```"
_LOG_OR_CODE = re.compile(
    r"""
      (?: at\ \S+(?:\ \(|:\d) | File\ " | Traceback | \$\ | PS\ | >>> | npm\ (?:ERR|WARN|error|warn)
        | \[?\d\d+[-:/]\d\d[-:/] | \[?(?:INFO|DEBUG|WARN|WARNING|ERROR|FAIL|FAILED|TRACE)\b
        | (?:def|class|function|const|let|var|fn|func)\ \w+\ ?[(=:{] | from\ \S+\ import\b
        | import\ (?:[{*]|\S+$|\S+\ (?:as|from)\ ) | [\w.\[\]]+\ [-+]?=\ | "[\w-]+":
        | [|{}<+] | // | /\* | \#include | --- | === | @@ | \S+:\d+:\s | \S+@\S+[$\#]\s )
    """,
    re.VERBOSE,
)
_ERROR = re.compile(
    r"\b([A-Z]\w{1,40}(?:Error|Exception)|error(?:\[\w+\]| TS\d+)?|Error|ERROR|fatal|panic): (.+)"
)
_LINK = re.compile(r"\[([^\[\]\n]{1,80})\]\([^()\s]{1,300}\)")
_HIDDEN = re.compile(r"[=:]? ?\[secret\]")
_URL = re.compile(r"\b[a-z]{2,12}://[!-~]+")
_TICKET_URL = re.compile(r"/(?:issues|pull|merge_requests)/(\d+)|/([A-Z]{2,10}-\d+)")
_PATH = re.compile(r"(?<![\w@~.:/\\-])[@~.:/\\A-Za-z0-9_-]+", re.ASCII)
_ASIDE = re.compile(r"(?<!\w)\([^()]{0,200}\)|（[^（）]{0,200}）|\*\*|`")
_MARKER = re.compile(r"(?:[-*•>]+|#+|\d{1,2}[.)]|/[a-z][\w:-]*) +")
_SENTENCE_END = re.compile(r"(?<=[.!?;])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)\s+|(?<=[。！？；])")
_FILE = re.compile(r"\w\.[A-Za-z]\w{0,6}$")


class Prose(NamedTuple):
    sentences: list[str]
    errors: list[str]
    """Pasted error messages, each led by the error's own name if it has one."""
    files: list[str]
    pasted: list[str]
    """Lines of code and logs."""


def read_prose(text: str) -> Prose:
    prose = Prose([], [], [], [])
    for part, fenced in _ends(text):
        for line in part.split("\n"):
            if _FENCE in line:
                pieces = line.split(_FENCE)
                line = " ".join(pieces[fenced::2])
                fenced ^= len(pieces) % 2 == 0
            elif fenced:
                _read_line(line, prose, fenced=True)
                continue
            _read_line(line, prose, fenced=False)
    return prose


def _ends(text: str) -> list[tuple[str, bool]]:
    """The safe, masked parts of a text, each with whether it starts inside a code fence."""
    if len(text) <= _HEAD + _TAIL + 2 * _MARGIN:
        return [(_conceal(text), False)]
    head = _conceal(text[: _HEAD + _MARGIN])[:_HEAD]
    tail = _conceal(text[-_TAIL - _MARGIN :])[-_TAIL:]
    whole_head = head.rpartition("\n")[0] or head.rpartition(" ")[0] or head[:-_MARGIN]
    whole_tail = tail.partition("\n")[2] or tail.partition(". ")[2]
    fences_before_tail = text.count(_FENCE) - whole_tail.count(_FENCE)
    return [(whole_head, False), (whole_tail, fences_before_tail % 2 == 1)]


def _conceal(text: str) -> str:
    return _HIDDEN.sub(" ", mask_secrets(safe_text(text))).replace("’", "'")


def _read_line(line: str, prose: Prose, *, fenced: bool) -> None:
    line = line.strip()
    if not line:
        return
    if error := _ERROR.search(line):
        name = error[1] if error[1][1:].endswith(("Error", "Exception")) else ""
        prose.errors.append(f"{name}: {_plain(error[2], [])}")
        # What leads up to the message may be a sentence of the user's.
        before = line[: error.start()]
        line = before + name if before.count(" ") >= 3 or not before.isascii() else ""
    if fenced or _is_pasted(line):
        prose.pasted.append(_plain(line, []))
        return
    if marker := _MARKER.match(line):
        line = line[marker.end() :]
    prose.sentences.extend(filter(None, _SENTENCE_END.split(_plain(line, prose.files))))


def _is_pasted(line: str) -> bool:
    if line.endswith(("{", "}", ");", "):")) and line.count(" ") < 10:
        return True
    symbols = sum(map(line.count, "{}[]<>=|;$^"))
    return symbols > 2 + len(line) // 15 or bool(_LOG_OR_CODE.match(line))


def _plain(line: str, files: list[str]) -> str:
    """Drop markup, links and asides, and shorten paths to their last part."""

    def last_part(match: re.Match[str]) -> str:
        word = match[0]
        if len(word) > _LONGEST_WORD and "/" not in word and "\\" not in word:
            return " "
        if word.isalpha():
            return word
        path = word.rstrip(".:")
        parts = path.lstrip("@").replace("\\", "/").rstrip("/").split("/")
        is_file = bool(_FILE.search(parts[-1]))
        is_mention = word[0] == "@" and (len(parts) != 2 or path.endswith("/"))
        is_path = len(parts) > 2 and (word[0] in "~." or not parts[0] or ":" in parts[0])
        if not (is_file or is_mention or is_path):
            return word if len(word) <= _LONGEST_WORD else " "
        if len(parts[-1]) > _LONGEST_WORD:
            return " "
        if is_file or is_mention:
            files.append(parts[-1])
        return ("@" if is_mention else "") + parts[-1] + word[len(path) :]

    line = _URL.sub(_ticket, _LINK.sub(r"\1", line))
    return _PATH.sub(last_part, _ASIDE.sub("", line)).strip()


def _ticket(url: re.Match[str]) -> str:
    ticket = _TICKET_URL.search(url[0])
    return (ticket[2] or f"#{ticket[1]}") if ticket else " "
