"""Finds what the user asked for in a message that a command, a template or a tool has wrapped."""

import re
from typing import NamedTuple

# What agents and editors add: a notice in a tag of its own, or the mark of an attachment.
_NOTICE = re.compile(r"\A(?:\s*+<([a-z]++(?:[-_][a-z]++)++)(?: [^<>]*+)?>.*?(?:</\1>|\Z))+", re.S)
_ATTACHMENT = re.compile(r"\[(?:Image|Pasted|Request interrupted)\b[^\[\]\n]{0,300}+\]")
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
    r"""(?x) \A (?P<lead>[^\n#]{0,200}+) [\s-]*+ ^\#{1,2}[ ]
    (?i:(?:\w+[ ])?(?:plan|spec|task|prd|feature|issue|计划)[ ]?[:：—-][ ]?)? (?P<title>[^\n]++)""",
    re.M,
)
_SECTION = re.compile(
    r"(?i)\W*(?:context|background|overview|summary|instructions?|role|files mentioned|背景)\b"
)
_ROLE = re.compile(r"\A(?:(?:You are|You're|Act as) (?:an?|the|my) [^.\n]{1,200}+[.\n]\s*+)+(?=\S)")
_LONGEST_PLAIN_REQUEST = 1000
_COMMAND = re.compile(r"(?:/|\$(?=[a-z]))(?P<name>[A-Za-z][\w:.-]*+)(?:\s++|\Z)")


class OwnWords(NamedTuple):
    text: str
    command: str = ""
    """The slash command or skill whose arguments `text` is."""
    headline: str = ""
    """The title or the stated task of a plan or other document that `text` hands over."""
    lead: str = ""
    """What was typed before that document."""
    is_in_template: bool = False


def own_words(message: str) -> OwnWords:
    command = _COMMAND.match(message)
    text = message[command.end() :] if command else message
    filled_in = _filled_in(text)
    text = _NOTICE.sub("", text) if filled_in is None else filled_in
    text = _ROLE.sub("", _ATTACHMENT.sub("", text).strip())
    name = command["name"] if command else ""
    document = _DOCUMENT.match(text)
    if document and not _SECTION.match(document["title"]) and not _TASK_HEADING.search(document[0]):
        headline = _as_sentence(document["title"], text[document.end() :])
        return OwnWords(text, name, headline, document["lead"].strip())
    if (document or len(text) > _LONGEST_PLAIN_REQUEST) and (task := _TASK_HEADING.search(text)):
        aim = _section(text, task.end()).partition("\n\n")[0]
        return OwnWords(f"{text[task.end() :].strip()}\n{text[: task.start()]}", name, aim)
    return OwnWords(text, name, is_in_template=bool(command) or filled_in is not None)


def _as_sentence(heading: str, text: str) -> str:
    """In one clause, and with capitals only on the words that the text below takes for names."""
    names = set(re.findall(r"(?<=[a-z] )[A-Z][a-z]++(?= [a-z])", text))
    names = {name for name in names if f" {name.lower()} " not in text}
    heading = re.sub(" ?(?:→|->) ?", " to ", re.sub(": | [—–-] ", " ", heading))
    return re.sub(
        r"(?<=[ -])[A-Z][a-z]++\b(?!\.\w)",
        lambda word: word[0] if word[0] in names else word[0].lower(),
        heading,
    )


def _filled_in(text: str) -> str | None:
    """What a template holds in its place for the user's words. None if it is no template."""
    if tag := _INPUT_TAG.search(text):
        # Further on, a tag of this name is more likely in pasted markup.
        if text.startswith(("<", "#")) or "user" in tag[1].lower():
            return _UNFILLED.sub("", tag[2])
    elif heading := _INPUT_HEADING.search(text):
        return _UNFILLED.sub("", _section(text, heading.end()))
    return None


def _section(text: str, start: int) -> str:
    if fenced := _FENCED.match(text, start):
        return fenced[2]
    section = _NEXT_HEADING.split(text[start:], maxsplit=1)[0]
    # Words on the label's own line end with their paragraph.
    return (section.partition("\n\n")[0] if section.startswith(" ") else section).strip()
