"""Finds the user's words, and when they were sent, in a prompt as Cursor sends it to the model."""

import re
from contextlib import suppress
from datetime import datetime

from title_lsp.times import format_time

_CONTEXT = re.compile(
    r"(?:\s*<(?!user_query)(\w+_\w+|timestamp|rules)\b[^<>]*>.*?(?:</\1>|\Z))*+", re.DOTALL
)
WRAPPERS = ("<timestamp>", "<system_", "<cursor_commands>", "<user_query>")
# What the Build button adds after a plan's name, and the text of a custom command.
_ADDED = re.compile(
    r"""^Implement\ the\ (?:plan\ as\ specified,\ it\ is\ attached
                          | following\ to-dos\ from\ the\ plan\ \()
        (?: .{0,20000}? you\ have\ completed\ all\ the\ (?:assigned\ )?to-?dos\. | [^\n]* )
      | ^---\ Cursor\ Command:\ [^\n]*\ ---$ .*? (?:^---\ End\ Command\ ---|\Z)""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_BUTTON = re.compile(
    r"""Execute\ the\ selected\ diff-tab\ ([\w-]+)\ action\. | Start\ multitasking
      | Issue\ reproduced,\ please\ proceed\.?
      | The\ issue\ has\ been\ fixed\.\ Please\ clean\ up\ the\ instrumentation\.""",
    re.VERBOSE,
)
_NOTICES = (
    "Briefly inform the user about the task result",
    "Perform any necessary follow-up actions in response to the",
    "The above subagent result is already visible",
    "The beginning of the above subagent result is already visible",
    "If the available MCP tools do not fully support",
    "Your previous response was interrupted. Continue from where",
    "Your conversation was summarized due to context",
    "[Previous conversation summary]:",
)
DELEGATION = "You are the forked subagent"
_TO_DO = re.compile(r"^1\. \[[^\]\n]*\] (.*)", re.MULTILINE)
_SENT = re.compile(
    r"<timestamp>\w+, (\w{3})\w*([^<(]+) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)</timestamp>"
)


def query_in(text: str) -> str:
    """Some notices are wrapped twice."""
    query = _unwrapped(text)
    return _unwrapped(query) if query.startswith(WRAPPERS) else query


def _unwrapped(text: str) -> str:
    """Blocks of context come first, and then the query, usually in a tag."""
    text = _CONTEXT.sub("", text, count=1)
    _, tagged, query = text.partition("<user_query>")
    return (query.rsplit("</user_query>", 1)[0] if tagged else text).strip()


def typed_words(query: str) -> str:
    is_typed = not query.startswith(_NOTICES) and not _BUTTON.fullmatch(query)
    return _ADDED.sub("", query).strip() if is_typed else ""


def is_plan(query: str) -> bool:
    return any(added.startswith("Implement") for added in _ADDED.findall(query))


def button_action(query: str) -> str:
    """What a button asked for, in a few words. Empty if the query is not from a button."""
    if is_plan(query):
        return to_do[1] if (to_do := _TO_DO.search(query)) else "Build the plan"
    button = _BUTTON.fullmatch(query)
    return (button[1] or "").replace("-", " ").capitalize() if button else ""


def time_sent(text: str) -> str | None:
    if found := _SENT.search(text):
        month, rest, sign, hours, minutes = found.groups("")
        offset = f"{sign or '+'}{hours:0>2}{minutes:0>2}"
        with suppress(ValueError, OverflowError):
            return format_time(
                datetime.strptime(f"{month}{rest} {offset}", "%b %d, %Y, %I:%M %p %z")
            )
    return None
