"""Separates what a person wrote in a message from the code, logs and links around it."""

import re
from typing import NamedTuple

from title_lsp.masking import PLACEHOLDER, mask_strictly
from title_lsp.text import safe_text

# A request sits before or after what is pasted, so the middle of a long message is not read.
_HEAD = 800
_TAIL = 400
_OPENING_OF_REPLY = 400
# Masked along with each end and then dropped, so that a secret across the cut is seen whole.
_MARGIN = 300
_LONGEST_PRIVATE_KEY = 16_000
_LONGEST_WORD = 60
_LONGEST_WHOLE_PATH = 20

_FENCE = "```"
_LOG_OR_CODE = re.compile(
    r"""(?ax)
      at\ \S+(?:\ \(|:\d) | File\ " | Traceback | \S+:\d+:\s | \S*\ ?@\ \S+:\d  # stack traces
    | \$\ | PS\ | >>> | npm\ (?:ERR|WARN|error|warn)                        # terminals
    | \[?\d\d+[-:/]\d\d[-:/] | \[?(?:INFO|DEBUG|WARN(?:ING)?|ERROR|FAIL(?:ED)?|TRACE)\b
    | (?:def|class|function|const|let|var|fn|func)\ \w+\ ?[(=:{]
    | from\ \S+\ import\b | import\ (?:[{*]|\S+$|\S+\ (?:as|from)\ ) | \#include
    | [\w.\[\]]+\ [-+]?=\ | (?:return\ )?[\w.]+\(.*\)$ | "[\w-]+":           # statements and data
    | [|{}<+^] | // | /\* | --- | === | => | @@
    """
)
_ERROR = re.compile(
    r"(?a)\b(?:([A-Z]\w{1,40}(?:Error|Exception))|[Ee]rror(?:\[\w+\]| TS\d+)?|ERROR|fatal|panic): "
)
_HIDDEN = re.compile("[=:]? ?" + re.escape(PLACEHOLDER))
# Bullets, chat commands, and the bold headings of reasoning that some agents open a reply with.
_MARKER = re.compile(
    r"(?a)(?:(?:[-*>]+|#+|\d{1,2}[.)]|@workspace|@agent|/[a-z][\w:-]*) +"
    r"|\*\*[A-Z]\w+ing [^*]{1,80}\*\*)+"
)
_LINK = re.compile(r"\[([^\[\]]{1,80})\]\([^()\s]{1,300}\)")
_URL = re.compile(r"(?a)\b[a-z]{2,12}://(?:[^\s/@]*@)?([\w.-]*)([!-(*-~]*)(?<![.,;:])")
_TICKET_IN_URL = re.compile(r"/(?:issues|pull|merge_requests)/(\d+)|/([A-Z]{2,10}-\d+)\b")
_PATH = re.compile(r"(?a)(?<![\w@#~.:/\\-])\w*+[@#~.:/\\-][\w@#~.:/\\-]*+")
_FILE_NAME = re.compile(r"(?a)\w\.[A-Za-z]\w{0,6}$")
_OVERLONG_WORD = re.compile(f"(?<![!-~])[!-~]{{{_LONGEST_WORD + 1},}}")
_MARKUP = re.compile(r"(?<![A-Za-z0-9_])\([^()]{0,200}\)|（[^（）]{0,200}）|\*\*|`")
_FILLER_PHRASE = re.compile(
    r" (?:at (?:some point|all(?! \w)|the moment)|right now|as well(?! as)|a (?:little )?bit"
    r"|if possible|of course|for (?:some reason|now)|step by step|in detail|in order(?= to))\b"
)
_SENTENCE_END = re.compile(r"(?<=[.!?;])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)\s+|(?<=[。！？；])")


class PastedError(NamedTuple):
    name: str | None
    message: str


class Prose(NamedTuple):
    """Safe text with no secret. An attached file keeps an `@` before its name."""

    sentences: list[str]
    errors: list[PastedError]
    pasted: list[str]
    """Lines of code and logs."""


def read_request(text: str) -> Prose:
    prose = Prose([], [], [])
    if len(text) <= _HEAD + _TAIL + _MARGIN:
        _read_lines(_conceal(text), prose, fenced=False)
    else:
        _read_lines(_head(text, _HEAD), prose, fenced=False)
        tail = _tail(text)
        _read_lines(tail, prose, fenced=(text.count(_FENCE) - tail.count(_FENCE)) % 2 == 1)
    return prose


def read_reply(text: str) -> Prose:
    """Only the opening, which is where an assistant restates its task."""
    prose = Prose([], [], [])
    is_short = len(text) <= _OPENING_OF_REPLY
    _read_lines(_conceal(text) if is_short else _head(text, _OPENING_OF_REPLY), prose, fenced=False)
    return prose


def _head(text: str, length: int) -> str:
    """Ends on a whole line or sentence if there is one, and never on part of a word."""
    head = _conceal(text[: length + _MARGIN])[:length]
    end = max(head.rfind(mark) for mark in ("\n", ". ", "。"))
    return head[
        : end if end > 0 else max(head.rfind(" "), head.rfind("，"), len(head) - _MARGIN, 0)
    ]


def _tail(text: str) -> str:
    """Starts on a whole line or sentence."""
    start = len(text) - _TAIL - _MARGIN
    # The lines of a private key are known only by its header, which may be far back.
    header = text.rfind("-----BEGIN", max(start - _LONGEST_PRIVATE_KEY, 0), start + _MARGIN)
    tail = _conceal(text[min(start, header) if header >= 0 else start :])[-_TAIL:]
    return tail.partition("\n")[2] or tail.partition(". ")[2] or tail.partition("。")[2]


def _conceal(text: str) -> str:
    masked = mask_strictly(safe_text(text)).replace("’", "'")
    return _HIDDEN.sub(" ", masked) if PLACEHOLDER in masked else masked


def _read_lines(text: str, prose: Prose, *, fenced: bool) -> None:
    for line in text.split("\n"):
        if _FENCE in line:
            pieces = line.split(_FENCE)
            _read_line(" ".join(pieces[fenced::2]).strip(), prose, fenced=False)
            fenced ^= len(pieces) % 2 == 0
        else:
            _read_line(line.strip(), prose, fenced=fenced)


def _read_line(line: str, prose: Prose, *, fenced: bool) -> None:
    if ": " in line and (error := _ERROR.search(line)):
        before, after = line[: error.start()], line[error.end() :]
        # In "I get this error: KeyError: 'id'", the second one is the error.
        if not error[1] and (named := _ERROR.search(after)):
            error, after = named, after[named.end() :]
        prose.errors.append(PastedError(error[1], _plain(after)))
        is_sentence = before.count(" ") >= 2 or not before.isascii()
        line = before + (error[1] or "error") if is_sentence else ""
    if not line:
        return
    if fenced and not prose.pasted and not prose.errors and _is_announced_error(line, prose):
        prose.errors.append(PastedError(None, _plain(line)))
    if fenced or _is_pasted(line):
        prose.pasted.append(line if prose.pasted else _plain(line))
        return
    if marker := _MARKER.match(line):
        line = line[marker.end() :]
    prose.sentences.extend(filter(None, _SENTENCE_END.split(_plain(line))))


def _is_announced_error(line: str, prose: Prose) -> bool:
    """A message with no label of its own, quoted after "I get this error:"."""
    announcement = "".join(prose.sentences[-1:]).lower().rstrip(":. ")
    return announcement.endswith(("error", "warning")) and " " in line and not _is_pasted(line)


def _is_pasted(line: str) -> bool:
    if line.endswith(("{", "}", ");", "):")) and line.count(" ") < 6 and line.isascii():
        return True
    symbols = sum(map(line.count, "{}<>=|;$^"))
    return symbols > 2 + len(line) // 15 or bool(_LOG_OR_CODE.match(line))


def _plain(line: str) -> str:
    """Drop markup and asides, and shorten links and paths to the part that names something."""
    if "](" in line:
        line = _LINK.sub(r"\1", line)
    if "://" in line:
        line = _URL.sub(_name_of_url, line)
    line = _PATH.sub(_name_of_path, _MARKUP.sub("", line))
    return _OVERLONG_WORD.sub("", _FILLER_PHRASE.sub("", line)).strip()


def _name_of_url(url: re.Match[str]) -> str:
    """A ticket, a repository or the host. The rest of an address may hold a token."""
    host, path = url[1], url[2]
    if ticket := _TICKET_IN_URL.search(path):
        return ticket[2] or f"#{ticket[1]}"
    if host in ("github.com", "gitlab.com") and path.count("/") >= 2:
        return re.split(r"[^\w.-]", path.split("/")[2])[0].removesuffix(".git")
    return host.removeprefix("www.")


def _name_of_path(found: re.Match[str]) -> str:
    word, path = found[0], found[0].rstrip(".:")
    parts = path.removeprefix("#file:").lstrip("@#").replace("\\", "/").rstrip("/").split("/")
    name = parts[-1].partition(":")[0]
    is_file = bool(_FILE_NAME.search(name))
    is_package = len(parts) == 2 and not is_file and not path.endswith("/")
    if path.startswith(("@", "#file:")) and not is_package:
        return "@" + name + word[len(path) :]
    is_long = len(path) > _LONGEST_WHOLE_PATH and (is_file or len(parts) > 2)
    return name + word[len(path) :] if is_long else word
