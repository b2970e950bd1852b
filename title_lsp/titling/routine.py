"""Recognises what any session has, whatever it is about: chores, asides and first steps."""

import re

from title_lsp.titling.builtin.salience import terms
from title_lsp.titling.builtin.topic import subjects_of
from title_lsp.titling.builtin.vocabulary import CHORES, LOOKING, TROUBLE, VERBS, words

_ROUTINE = words("""
    commit commits committed push pushed git prs mr main master origin remote staged unstaged
    uncommitted stash rebase squash amend lint linting formatter formatting typecheck mypy ruff
    eslint prettier pytest jest npm pnpm yarn cargo ci suite checks warnings version tag staging
    production prod server dev locally green
""")
_PROGRESS = words("""
    remaining task tasks todo todos plan spec phase option options item items recommendation
    recommendations suggestion suggestions suggested recommended proposed mentioned attached
    provided fixes edits updates sounds left off finished iterate ahead approved agreed agree
    stop latest previous earlier far yet made said see ah hm ye yea yup ve ll re
    causing cause getting coming showing goes started folders
""")
_UNTELLING = _ROUTINE | _PROGRESS
_LATIN_WORD = re.compile("([A-Za-z]+)")
_CHORE_IN_CHINESE = re.compile("提交|推送|(?:运行|跑)(?:一下|下)?|剩[余下]|完成|所有|全部|继续")
_POLITE = r"""(?:
    (?: ok(?:ay)? | yes | great | good | perfect | thanks | hey | wait | [ao]h | hmm? | please | pls
      | now | and | then | also | so | but | just | first | finally | go\ ahead | let'?s
      | (?:can|could|would)\ you | based\ on\ [^,.]*+ ) \b [\s,.!]*+ )*+"""
# A clause of housekeeping, whatever else it mentions. A new branch's purpose is no part of it.
_ERRAND = re.compile(
    "(?ix)"
    + _POLITE
    + r"""(?:
        (?:commit|rebase|squash|amend|stash|push|merge)
        (?:\ (?:this|that|these|it|them|all|everything|the|y?our|my)\b){0,2}+
        (?= \s*+(?:[,.!;]|$)
          | \ (?:and|to|onto|into|on|with|up|please|now|changes|branch|commits|pr|main|master)\b )
      | commit\ (?:the|this|these|all|what|y?our|my)\b
      | !\w | git\ (?:status|add|diff|log|commit|push|pull|checkout)\b
      | (?:open|create|make|raise|submit|write|draft)\ (?:an?\ |the\ )?(?:new\ |single\ |draft\ )?
        (?:git\ )?(?:pr|mr|pull\ request|commit)
        (?=\s*+(?:[,.!;]|$)|\ (?:for|to|into|against|with|and|from|titled|called|on)\b)
      | (?:\w++\ ){1,8}?commit\ (?:message|title)(?=\s*+(?:[,.!;?]|$)|\ (?:and|for)\b)
      | generate\ a\ file\ named\ agents\.md\b(?s:.*)          # what Codex sends for `/init`
      | (?:\w++\ ){0,4}?(?:familiari[sz]e\ yourself|get\ (?:you\ )?(?:acquainted|familiar))\b
      | (?:\w++\ ){0,3}?(?:gain|get|gather|find|rec[ei]{2}ve)\ context\ (?:from|in|all)\b
      | (?:re-?)?run\ (?:[\w-]++\ ){0,4}?
        (?:tests?|suite|linter|lint|build|formatter|checks|ruff|mypy|pytest|eslint|tsc)\b
      | (?:re)?start\ (?:the\ )?(?:\w+\ )?server\b | bump\ (?:the\ )?version\b
      | (?:update|add(?:\ (?:it|this|that)\ to)?)\ (?:the\ |a\ )?@?changelog\b
      | read\ (?:the\ )?@?(?:claude|agents|gemini|qwen|readme)(?:\.md)?\b
      | (?:cut|create|make|start)\ a\ (?:new\ )?branch\b(?P<purpose>\ (?:to|for)\b)?
    ) (?(purpose)|.*?(?:[,.!;](?=\s)|\n|\ (?=and\ |then\ )|$)) [\s,.]*+"""
)
_QUESTION = re.compile(
    "(?ix)"
    + _POLITE
    + r"""(?: btw | by\ the\ way | (?:quick|side)\ question | out\ of\ curiosity | remind\ me
        | explain | tell\ me | what(?!\ about|\ if)s? | why(?!\ not|\ don) | how(?!\ about) | where
        | when\ (?:is|was|did|does) | who | which | is | isn'?t | are | was | were | does | did
        | do\ (?:i|we|you) | should\ (?:i|we) | can\ i )\b
    | [^，。]*(?:是什么|什么意思|什么区别|为什么|在哪)"""
)
_REQUEST = re.compile(r"(?i)\b(?:(?:can|[cw]ould|will) (?:you|u|we)|please|let'?s|\w+ about)\b")
# How an agent starts on any task. As a title, it would name the step and not the task.
_FIRST_STEP = re.compile(
    r"""(?mx)
    \b(?:[Ll]et(?:\ me|'s)|I(?:['’]ll|\ will|\ need\ to|['’]m\ going\ to))\ (?:first\ |quickly\ )?
    (?: (?:start|begin)\ by\ \w+ | (?:take\ a\ (?:quick\ )?)?look | check | read | explore | examine
      | search | find | locate | see | review | inspect )\b
  | ^(?:Checking|Looking|Reading|Exploring|Examining|Searching|Reviewing|Inspecting)\b"""
)
_LOOKING_AROUND = re.compile(
    f"(?i)(?:{'|'.join(LOOKING)}|analy[sz]e|check|describe|explain|explore|summari[sz]e)\\b"
    "|分析|查看|检查|阅读|读|了解|理解|熟悉|介绍|总结|梳理"
)
_TICKET = re.compile(r"\b(?:[A-Z]{2,10}-\d{1,6}|\d{2,6})\b")
_AFTER_A_TICKET = r"""[*` ]*+(?:[:—–-] |(?=["“]))[*"“ ]*+([^\n*"”]{10,120})"""
_LONGEST_POINTER = 160
_STARTS_OF_ORDERS = VERBS | words("don't dont do only also and please")
# These steer the agent. What follows the second kind is no request, however long it is.
_AGENT_COMMANDS = words("""
    add-dir agents approvals auth cd clear config context cost doctor effort exit export fast help
    hooks ide login logout mcp model new permissions quit resume rewind stats status theme usage
""")
_AGENT_COMMANDS_WITH_TEXT = words("btw chat compact compress memory plugin rename")


def subjects_in(text: str) -> set[str]:
    """The stems of the words that tell one piece of work from another."""
    pieces = _LATIN_WORD.split(_CHORE_IN_CHINESE.sub(" ", text))
    return subjects_of("".join([each for each in pieces if each.lower() not in _UNTELLING]))


def after_errands(request: str) -> str:
    """What is left of "commit this, then add a sitemap" after its opening chores."""
    start = 0
    while (errand := _ERRAND.match(request, start)) and errand.end() > start:
        start = errand.end()
    return request[start:]


def steers_the_agent(command: str, arguments: str) -> bool:
    """Not "/login fails on Safari", which is about a page."""
    is_short = len(arguments.split()) < 3
    return command in _AGENT_COMMANDS_WITH_TEXT or (command in _AGENT_COMMANDS and is_short)


def names_a_chore(prose: str) -> bool:
    return not (CHORES | _ROUTINE).isdisjoint(terms(prose)) or bool(_CHORE_IN_CHINESE.search(prose))


def is_question(prose: str) -> bool:
    """Not "can you add a sitemap?", which is a request."""
    return bool(_QUESTION.match(prose)) or (prose.endswith("?") and not _REQUEST.search(prose))


def is_complaint(prose: str) -> bool:
    """Not "log the errors" or "don't retry", which have the same words."""
    said = re.findall("[a-z']+", prose.lower())
    return not TROUBLE.isdisjoint(said) and said[0] not in _STARTS_OF_ORDERS


def heading_of_ticket(request: str, reply: str) -> str:
    """For "work on issue 12", what the reply quotes after that number."""
    ticket = _TICKET.search(request) if len(request) <= _LONGEST_POINTER else None
    if not ticket or len(subjects_in(_TICKET.sub("", re.sub(r"\S+://\S+", "", request)))) > 1:
        return ""
    found = re.search(rf"\b{ticket[0]}\b{_AFTER_A_TICKET}", reply)
    return found[1] if found and len(subjects_in(found[1])) >= 2 else ""


def only_looks(title: str) -> bool:
    return bool(_LOOKING_AROUND.match(title))


def without_first_steps(reply: str) -> str:
    """Keeps each step's words, but no longer as something to do."""
    return _FIRST_STEP.sub("about", reply)
