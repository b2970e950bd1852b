"""Finds the sentences that a person wrote among code and logs, and trims them for quoting."""

import re
from collections.abc import Iterator

from title_lsp.masking import PLACEHOLDER

MAX_CHARACTERS = 72
_LONGEST_READ = 300
_COLONS = (":", "：")

_CODE_BLOCK = re.compile(r"```[\w+-]*+[ \t]*+\n.*?(?:```|\Z)", re.DOTALL)
_LOG_OR_CODE = re.compile(
    r"""(?ax)
      at\ \S+(?:\ \(|:\d) | File\ " | Traceback | \S+:\d+(?::\d+)?(?::|\ -|$) | \S*\s?@\s\S+:\d
    | \$\ | PS\ | >>> | npm\ (?:ERR|WARN|error|warn) | (?:\(\w+\)\ )?[\w.-]+@[\w.-]+[:\ ]
    | \d+:\d+\  | [-d][-rwx]{9} | \S+\ +\|\  | ~\S*\ [$❯] | (?:\(\w+\)\ )➜ | \[\S+@
    | \[?\d+[-:/]\d\d[-:/]
    | \[?(?:INFO|DEBUG|WARN(?:ING)?|ERROR|FAIL(?:ED)?|TRACE|GET|POST|PUT|PATCH)\b
    | (?:def|class|function|const|let|var|fn|func)\ \w+\ ?[(=:{]
    | from\ \S+\ import\b | import\ (?:[{*]|\S+$|\S+\ (?:as|from)\ ) | \#include
    | (?:export\ )?[\w.\[\]]+(?:\ [-+]?=\ |=) | (?:return\ )?[\w.]+\(.*\)$ | "[\w-]+":
    | [|{}<>+^…│⎿●✓✅❌➜❯] | -?(?:ba|z)sh:
    | \$[A-Z_]+$ | [a-z_]+:(?:$|\ +[a-z_]+:)
    | // | /\* | -- | === | => | @@ | \d+\ *\| | \[[\w\ :-]+\][ ]
    | (?:Uncaught\ |Type\ )?[\w.]*(?:[Ee]rror|Exception|Warning|fatal|panic)(?:\[\w+\])?:[ ]
    | [!-~]*[/\\][!-~]*$
    """
)
_ERROR = re.compile(r"(?a)\b(?:\w*(?:Error|Exception)|error(?:\[\w+\]| TS\d+)?|ERROR|fatal): \S.*")
_LIST_MARKER = re.compile(
    r"(?a)\A(?:(?:[-*•]+|#+|\d{1,2}[.)]|[A-Da-d]\)|@workspace|@agent|\[[ x]\]) +)+"
)
_LINK = re.compile(r"\[([^\[\]]{1,80})\]\([^()\s]{1,300}\)")
_URL = re.compile(r"(?a)\b[a-z]{2,12}://(?:[^\s/@]*@)?(?:www\.)?([\w.-]*)([!-(*-~]*)(?<![.,;:?])")
_TICKET_IN_URL = re.compile(r"/((?:issues|pull|merge_requests)/\d+|[A-Z]{2,10}-\d+)\b")
_PATH = re.compile(r"(?a)(?<![\w@~.:/\\-])@?(?:[A-Za-z]:)?(?:[\w~.-]*+[/\\])++([\w.-]++)")
_LONGEST_WHOLE_PATH = 24
_MARKUP = re.compile(r"(?a)(?<![\w*])\*\*(?![\s/])([^*]+)\*\*|`+([^`]+)`+|(?<!\S)@(?=[\w-]+\.\w)")
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\b\d\.)\s+|(?<=[。！？])\s*"
    r"|(?:[,;]| -) (?=(?i:can|could) (?:you|we) |(?i:please) \w)"
    r"|(?i:(?<!how)(?<!why)(?<!what)(?<!where)(?<!when)(?<!\bor) (?=c(?:an|ould) you ))"
    r"|(?<=:) (?:[-#>*]+ |(?=\[|\w+: ))"
    r"|[;；] ?\d[.)] *|:? [●⏺•] |:(?: \d[.)]) |(?<=[.)]) \d\) "
)
_GREETING = re.compile(
    r"""(?ix) \A (?:
      (?: (?:hi|hello|hey)(?:\ (?:there|claude|codex|gemini))? | ok(?:ay)? | alright | thanks
        | thank\ you | please | pls | so | now | and | also | but | then | btw | actually | hmm+
        | oh | bonjour | salut | hola | olá | hallo | привет | пожалуйста | por\ favor | bitte
        | alors | donc | ahora | agora | jetzt | теперь | ок | think\ harder | ultrathink
        | user_note | parfait | 클로드야 | 오케이 | 그러면 | 그럼 | 그리고 | 이제 )
        [\s,.!:]++
    | (?: yes | yeah | no | great | good | nice | perfect | cool | sorry | well | wait | next
        | first | finally | done | excellent | sure | oui | sí | sim | ja | да ) [,.!:]++\s*+
    | (?:你好|您好|好的?|谢谢|謝謝|こんにちは|ありがとう|안녕하세요) [\s,，。、!！.]++
    | [请請](?![求问問]) | 麻[烦煩]你? | [帮幫]我 )++"""
)
_POLITE_OPENING = re.compile(
    r"""(?ix) \A (?: (?:can|could|would|will)\ (?:you|u|we) | let'?s | go\ ahead\ and
      | (?:i|we)(?:\ want|\ need|\ would\ like|['’]d\ like)(?:\ you)?\ to | i\ wanna
      | proceed\ to )
      (?:\ (?:please|also|now|just))*+ \ (?!not\b|be\b|have\b)"""
)
_REQUEST_START = re.compile(
    r"""(?ix) (?: change | check | convert | debug | deploy | diagnos\w+ | explain | find | fix
      | improve | install | investigate | make | migrate | move | optimi[sz]e | remove | rename
      | replace | review | translate | update | upgrade | how\ (?:do|can|to) | why
      | corrig\w+ | arregl\w+ | modifi\w+ | répare | ändere | исправь | почини )\b"""
)
_CUE = re.compile(
    r"""(?ix) \b(?: bug | fail(?:s|ed|ing)? | broken | crash\w* | error | not\ work\w* | doesn'?t
      | can'?t | unable )\b | \A(?:please|[请請]) | して | [帮幫]我 | 修[复復改] | 如何 | 为什么
      | 无法 | 해줘 | 해라 | 주라 | 고쳐"""
)
_NEW_WORK = re.compile(
    r"""(?ix) \b(?: add | build | create | design | generate | implement | refactor | set\ up
      | write | want | veux | cr[ée]er? | ajouter? | quiero | crear? | agrega | añade | quero
      | cri(?:e|ar) | adicion\w+ | möchte | erstelle | хочу | создай | добавь | напиши )\b
    | 实现 | 實[作現] | 添加 | 新增 | [设設][计計] | 生成 | 我要 | 我想 | 追加 | 実装 | 作成
    | したい | 만들 | 추가 | 구현"""
)
_REMARK = re.compile(
    r"""(?ix) \A(?: you(?:r|'re)? | it'?s? | that'?s? | this\ (?:is|was) | they | still | do\ not
      | don'?t | never | always | i\ mean | i\ am | r[oô]le | do\ you | seems | if | let\ me | here
      | how\ can\ i\ (?:help|assist) | tu | ты )\b
    | \A你 | (?-i:\b(?:MUST|NOT|CRITICAL|IMPORTANT)\b)
    | \A(?:read|see|scan|explore|analy[sz]e)\b .* \b(?:project|folder|files|codebase|repo|readme)
    | \A(?:for|in|on|using|given)(?:\ \S+){1,4}\Z | \Acreate\ principles
    | \A阅读 | 구조\ 파악 | \(Recommended\) | \ARecommended: | \Ai’m\ (?:going|starting)"""
)
_PASTED = re.compile(
    r"[|{}=<>\[\]$]|--|->|…\s*\S|:\d|: [.~]?/|\A[^\w./\"'“]|: .*: |\A(?:[a-z_]+: |sudo )"
)
_REPORT = re.compile(
    r"\A(?:I(?:['’]ve| have)? (?:successfully )?)?(?:\w{3,}ed|[Bb]uilt)\b(?! for| to| on)"
    r"|\b(?:is|are) (?:now )?implemented|\A(?:我)?已|しました|했습니다"
)
_KEEPS_CASE = re.compile(
    r"\A(?:git|gh|npm|npx|pnpm|pip|sudo|curl|cd) |\A\w+ -\w| --\w|[\u3040-\ud7af]"
)
_CLOSING = re.compile(r"(?i)(?:,? (?:please|thanks|thank you)|[\s.,;:!。，；：！、])++\Z")
# What a cut leaves dangling: the start of a parenthesis or a quotation, or small words.
_UNFINISHED = re.compile(
    r"""(?x) (?: \ [(“"][^()“”"]{0,24}
    | \ (?:an?|the|and|or|but|to|of|in|on|at|by|for|with|from|that|which|so|is|are|my|[iI]|[-–—+&/]
        |de|des|du|la|le|les|et|en|une?|que|pour|dans|el|y|para|der|die|das|und|и|в|на|с)
    )+\Z"""
)
_LAST_WORD = re.compile(r"(?:\s\S{0,40}|[，、；][^，、；]{0,24}|(?<![!-~])[!-~]{1,24})\Z")


def sentences_in(text: str) -> Iterator[str]:
    """The sentences outside code and logs, without markup, and with short paths and links."""
    for paragraph in _paragraphs(text):
        yield from filter(None, _SENTENCE_END.split(plain(paragraph)))


def _paragraphs(text: str) -> Iterator[str]:
    """Lines of prose. One that ends in a colon or was wrapped is joined to the next."""
    paragraph = ""
    for raw in _CODE_BLOCK.sub("\n{\n", text).split("\n"):
        if not (line := _LIST_MARKER.sub("", raw.strip())):
            continue
        is_prose = not (_LOG_OR_CODE.match(line) or _is_code(line[:MAX_CHARACTERS]))
        is_wrapped = len(paragraph) > 55 and paragraph[-1].isalpha() and raw.lstrip()[0].islower()
        is_path = " " not in line and "/" in line
        is_introduced = paragraph.endswith(_COLONS) and not line.endswith(_COLONS)
        if ((is_prose or is_path) and is_introduced) or (is_prose and is_wrapped):
            paragraph += f" {line}"
        else:
            yield paragraph
            paragraph = line if is_prose else ""
    yield paragraph


def errors_in(text: str) -> list[str]:
    return [plain(error) for error in _ERROR.findall(text)]


def without_link_targets(text: str) -> str:
    return _LINK.sub(r"\1", text)


def plain(line: str) -> str:
    line = without_link_targets(" ".join(line.split()))
    line = _MARKUP.sub(r"\1\2", _MARKUP.sub(r"\1\2", line))  # Twice, for code within bold text.
    line = line.replace(PLACEHOLDER, "…")
    return _PATH.sub(_short_path, _URL.sub(_short_url, line))


def quotation(sentence: str) -> str:
    """The sentence without its greeting and final punctuation, cut between words."""
    text = _GREETING.sub("", sentence[:_LONGEST_READ])
    if polite := _POLITE_OPENING.match(text):
        text = text[polite.end() :].rstrip("?")
    text = _CLOSING.sub("", text)
    if len(text) > MAX_CHARACTERS:
        text = _LAST_WORD.sub("", text[:MAX_CHARACTERS])
        text = _CLOSING.sub("", _UNFINISHED.sub("", text))
        text = text[: MAX_CHARACTERS - 1] + "…"
    # A command keeps its case, and so does an identifier such as `useEffect` or `app.py`.
    first_word = text.partition(" ")[0].rstrip(",:").replace("'", "")
    is_plain = first_word and all(map(str.islower, first_word))
    return text[0].upper() + text[1:] if is_plain and not _KEEPS_CASE.search(text) else text


def is_request(sentence: str) -> bool:
    """Whether it asks for work or reports a problem, as far as a few common words can tell."""
    text = _GREETING.sub("", sentence)
    return bool(
        _POLITE_OPENING.match(text) or _REQUEST_START.match(text) or _CUE.search(sentence)
    ) or asks_for_new_work(sentence)


def asks_for_new_work(sentence: str) -> bool:
    return bool(_NEW_WORK.search(sentence))


def has_pasted_text(quoted: str) -> bool:
    return bool(_PASTED.search(quoted))


def reports_work(quoted: str) -> bool:
    return bool(_REPORT.search(quoted))


def is_greeting(text: str) -> bool:
    return bool(_GREETING.fullmatch(f"{text[:_LONGEST_READ]}!"))


def is_remark(sentence: str) -> bool:
    """Whether it instructs the assistant, only looks around, or depends on another sentence."""
    is_caption = sentence.endswith(_COLONS) and sentence.count(" ") < 3 and sentence.isascii()
    return is_caption or bool(_REMARK.search(quotation(sentence)))


def _is_code(line: str) -> bool:
    if line.endswith(("{", "}", ");", "):")) and line.count(" ") < 6 and line.isascii():
        return True
    return sum(map(line.count, "{}<>=|;$^")) > 2 + len(line) // 15


def _short_url(url: re.Match[str]) -> str:
    """A ticket, a repository or the host. The rest of a URL may hold a token."""
    host, path = url[1], url[2]
    if ticket := _TICKET_IN_URL.search(path):
        return ticket[1]
    if host in ("github.com", "gitlab.com") and path.count("/") >= 2:
        return re.split(r"[^\w.-]", path.split("/")[2])[0].removesuffix(".git")
    return host


def _short_path(path: re.Match[str]) -> str:
    is_path = "." in path[1].rstrip(".") or path[0].startswith(("/", "~")) or "\\" in path[0]
    return path[1] if is_path and len(path[0]) > _LONGEST_WHOLE_PATH else path[0].lstrip("@")
