"""Finds the user's own words in a message that a command, a template or a tool has wrapped."""

import re
from typing import NamedTuple

# Added by agents and editors: a notice in its own tag, or a marker for an attachment.
_NOTICE = re.compile(r"\A(?:\s*+<([a-z]++(?:[-_][a-z]++)++)(?: [^<>]*+)?>.*?(?:</\1>|\Z))+", re.S)
_ATTACHMENT = re.compile(
    r"""(?x) \[(?:Image|Pasted|Request[ ]interrupted)\b[^\[\]\n]{0,300}+\] | </?image\b[^<>\n]*+>
    | (?<!\S) (['"]) (?:[A-Z]:\\|~?/) [^'"\n]{1,300} \.(?:png|jpe?g|gif|webp) \1
    | (?<!\S) ['"@]? (?:[A-Z]:\\|~?/) \S{1,300} \.(?:png|jpe?g|gif|webp) ['"]?"""
)
_INPUT_NAME = r"""(?:user(?:'s)?[ _-](?:input|request|query|prompt|message|task|description)
    |my[ ]request(?:[ ]for[ ]\w+)?|arguments|feature[ ]description|用户(?:输入|请求|需求))"""
_INPUT_TAG = re.compile(rf"(?isx) <({_INPUT_NAME}|task|request|command-args)> (.*?) (?:</\1>|\Z)")
_INPUT_HEADING = re.compile(
    rf"""(?imx) ^(?: \#{{1,4}}[ ](?:\*\*)?{_INPUT_NAME}[:：*\ ]*+$
                   | (?:\#{{1,4}}[ ]|\*\*)?{_INPUT_NAME}(?:\*\*)?[:：](?:\*\*)? )"""
)
_TASK_HEADING = re.compile(
    r"(?im)^(?:#{1,4} (?:your |the )?(?:task|goal|objective|request|任务|目标)[:： ]*+$"
    r"|(?:#{1,4} |\*\*)?(?:your )?(?:task|goal|objective)(?:\*\*)?:(?:\*\*)?)"
)
_FENCED = re.compile(r"\s*+(`{3,}+)[\w-]*+\n(.*?)(?:^\1|\Z)", re.S | re.M)
_NEXT_HEADING = re.compile(r"^#{1,4} ", re.M)
_UNFILLED = re.compile(r"\$ARGUMENTS|\{\{args\}\}")
_DOCUMENT = re.compile(
    r"""(?x) \A [^\n#]{0,200}+ [\s-]*+ ^\#{1,2}[ ] (?!\d[.)])
    (?i:(?:\w+[ ])?(?:plan|spec|task|prd|feature|issue|计划)[ ]?[:：—-][ ]?)? (?P<title>[^\n]++)""",
    re.M,
)
_SECTION = re.compile(
    r"(?i)\W*(?:(?:context|background|overview|summary|instructions?|role|背景)\W*$"
    r"|context (?:from|and|&) |files mentioned)"
)
_ROLE = re.compile(r"\A(?:(?:You are|You're|Act as) (?:an?|the|my) [^.\n]{1,200}+[.\n]\s*+)+(?=\S)")
# How a saved prompt opens: it drills the assistant, or speaks of the user and of its own input.
_SAVED_PROMPT = re.compile(
    r"""(?mx) ^\W*+ (?: You\ must | You\ are\ \w+ing\ | You're\ not | IT\ IS\ CRITICAL )
    | the\ user\ typed | \$ARGUMENTS | \.specify/(?:scripts|memory)"""
)
_OPENING = 300
_LONGEST_PLAIN_REQUEST = 1000
_COMMAND = re.compile(r"(?:/|\$(?=[a-z]))(?P<name>[A-Za-z][\w:.-]*+)(?:\s++|\Z)")


class OwnWords(NamedTuple):
    text: str
    command: str = ""
    """The slash command or skill whose arguments `text` is."""
    heading: str = ""
    """The title of a plan or other document in `text`."""


def own_words(message: str) -> OwnWords:
    command = _COMMAND.match(message)
    text = message[command.end() :] if command else message
    filled_in = _filled_in(text)
    text = _NOTICE.sub("", text) if filled_in is None else filled_in
    text = _ROLE.sub("", _ATTACHMENT.sub("", text).strip())
    name = command["name"] if command else ""
    document = _DOCUMENT.match(text)
    if document and not _SECTION.match(document["title"]) and not _TASK_HEADING.search(document[0]):
        return OwnWords(text, name, document["title"])
    if (document or len(text) > _LONGEST_PLAIN_REQUEST) and (task := _TASK_HEADING.search(text)):
        text = f"{text[task.end() :].strip()}\n{text[: task.start()]}"
    return OwnWords(text, name)


def is_saved_prompt(text: str) -> bool:
    """Whether it is a template that does not mark the user's input."""
    return len(text) > _OPENING and bool(_SAVED_PROMPT.search(text[:_OPENING]))


def _filled_in(text: str) -> str | None:
    """The user's input to a template. None if the text is not a template."""
    if tag := _INPUT_TAG.search(text):
        # Later in a message, such a tag is more likely part of pasted markup.
        if text.startswith(("<", "#")) or "user" in tag[1].lower():
            return _UNFILLED.sub("", tag[2])
    elif heading := _INPUT_HEADING.search(text):
        return _UNFILLED.sub("", _section(text, heading.end()))
    return None


def _section(text: str, start: int) -> str:
    if fenced := _FENCED.match(text, start):
        return fenced[2]
    section = _NEXT_HEADING.split(text[start:], maxsplit=1)[0]
    # Input that starts on the heading's line ends with its paragraph.
    return (section.partition("\n\n")[0] if section.startswith(" ") else section).strip()
