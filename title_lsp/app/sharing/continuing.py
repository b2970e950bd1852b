"""Works out the command that starts another agent with a session's brief."""

import re
from collections.abc import Sequence
from pathlib import Path

from title_lsp import handover
from title_lsp.agents.table import AGENTS
from title_lsp.app.sharing.brief import Brief
from title_lsp.app.sharing.resuming import start_folder
from title_lsp.errors import Failure
from title_lsp.protocol.results import ResumeResult, SessionRow
from title_lsp.session import Entry, Handle
from title_lsp.system.programs import find_program
from title_lsp.text import shorten
from title_lsp.workspace import plain_path

_REQUEST = (
    "Read the brief below, say in a few sentences where the work stands, and wait for my next "
    "message. Do not run or change anything yet."
)
_NPM_SHIM = r'"%~?dp0%?\\([^"%]+)"\s+%\*'


def installed_targets() -> dict[str, str]:
    """The display names of the installed agents that take a first prompt, by name."""
    rows = AGENTS.values()
    return {row.name: row.display_name for row in rows if row.start and find_program(row.program)}


def plan(
    session: Handle, row: SessionRow, entries: Sequence[Entry], into: str, chosen: str | None
) -> ResumeResult:
    agent = AGENTS.get(into)
    if not (agent and agent.start):
        names = ", ".join(each.name for each in AGENTS.values() if each.start)
        cause = f"A session cannot be continued in {into[:40]!a}. Choose one of: {names}."
        raise Failure("invalid_params", cause)
    name, *arguments = agent.command(agent.start, first_prompt(row, entries))
    folder, note = start_folder(session, row, chosen)
    result: ResumeResult = {"argv": [*_without_shim(name), *arguments], "cwd": plain_path(folder)}
    return {**result, "note": note} if note else result


def first_prompt(row: SessionRow, entries: Sequence[Entry]) -> str:
    """The brief, after a sentence of ours, because agents run a leading `!` or `/`."""
    if not any(entry.message for entry in entries):
        raise Failure("empty_history", "This session has no messages to continue from.")
    brief = Brief(row, entries, _escape)
    title = shorten(brief.clean(row["label"]), 100)
    opening = handover.opening(handover.Origin(row["agent"], row["sessionId"], title))
    ending = (
        "Numbers in brackets are entries. If I ask for more than the brief has, read on with the "
        "title-lsp MCP tool read_session, or run: "
        f"title-lsp show {row['agent']}:{row['sessionId']} --steps --from ENTRY"
    )
    return brief.write(f"{opening}\n{_REQUEST}", ending)


def _escape(text: str) -> str:
    """`@path` attaches a file, and in Codex `$name` loads a skill, anywhere in a prompt."""
    return re.sub(r"\$(?=[a-z])", "$\u2060", text.replace("@", "\\@"))


def _without_shim(name: str) -> list[str]:
    """Windows runs a `.cmd` file through its shell, so npm's is replaced by what it starts."""
    program = Path(find_program(name) or name)
    if program.suffix.lower() not in (".cmd", ".bat"):
        return [name]
    if found := re.search(_NPM_SHIM, program.read_text(errors="replace")):
        script = program.parent.joinpath(*found[1].split("\\"))
        if script.suffix.lower() == ".exe":
            return [str(script)]
        if script.suffix.lower() in (".js", ".mjs", ".cjs") and (node := find_program("node.exe")):
            return [node, str(script)]
    cause = f"{program} is a script for the Windows shell, which would run parts of the brief."
    advice = "Paste the output of title-lsp continue ID --print into the agent instead."
    raise Failure("cannot_resume", cause, advice=advice)
