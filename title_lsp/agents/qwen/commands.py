"""Qwen Code's slash commands. Each is recorded after it ran, and before the prompt that it made."""

import math
import re
from datetime import datetime

from title_lsp.agents.parsing.state import ReadState
from title_lsp.json_values import Record, text_in

# Older versions do not say whether a command went to the model. These never do.
_LOCAL = """
    ? about agents approval-mode arena auth branch btw bug clear compress context continue copy
    delete diff dir directory docs doctor editor effort exit export extensions forget fork help
    hooks ide insight language login manage-models mcp memory model new permissions quit recap
    rename reset restore resume rewind rollback settings setup-github stats status summarize
    summary tag tasks terminal-setup theme tools trust usage vim
""".split()  # noqa: SIM905
_ASKS_FOR_TITLE = re.compile(r"/(?:rename|tag)(?:\s+--auto)?\s*")
_EXPANDS_WITHIN_SECONDS = 2


def note_command(state: ReadState, payload: Record, time: str | None) -> None:
    typed = text_in(payload, "rawCommand") or ""
    if payload.get("phase") != "invocation":
        return
    is_sent = payload.get("sentToModel")
    is_local = is_sent is False or (not is_sent and typed[1:].partition(" ")[0] in _LOCAL)
    state.pending["command"] = None if is_local else [typed, time, bool(is_sent)]
    state.notes["asking"] = asking = bool(_ASKS_FOR_TITLE.fullmatch(typed))
    if asking and state.summary.title and state.summary.title.source == "auto":
        state.summary.title_asked = True


def note_title(state: ReadState) -> None:
    """Call this after each title record."""
    summary = state.summary
    is_auto = summary.title is not None and summary.title.source == "auto"
    summary.title_asked = is_auto and (state.notes.pop("asking", False) or summary.title_asked)


def expanded_in(texts: list[str], time: str | None, state: ReadState) -> str | None:
    """The command as it was typed, if this prompt is what it expanded to."""
    state.notes.pop("asking", None)
    if not (command := state.pending.pop("command", None)):
        return None
    typed, ran, is_sent = str(command[0]), command[1], command[2]
    words = typed.partition(" ")[2].strip()
    if is_sent or (words and any(words in text for text in texts)):
        return typed
    # Nobody types a prompt that fast.
    return typed if 0 <= _seconds(time) - _seconds(ran) < _EXPANDS_WITHIN_SECONDS else None


def _seconds(time: str | None) -> float:
    try:
        return datetime.fromisoformat(time or "").timestamp()
    except ValueError:
        return math.nan
