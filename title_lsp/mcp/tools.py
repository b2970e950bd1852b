"""Writes the tools' answers. They go to the agent's vendor, so they are scoped and masked."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from title_lsp.app.library import Library
from title_lsp.app.sessions.filters import Filters
from title_lsp.app.sharing.brief import QUOTED, Brief, fitting, quote, size
from title_lsp.app.sharing.transcript import masker
from title_lsp.errors import Failure
from title_lsp.mcp.scanning import Scanning
from title_lsp.protocol.results import MAX_QUERY, MAX_ROWS, SessionRow
from title_lsp.session import Entry, Handle
from title_lsp.text import safe_line, safe_text, shorten
from title_lsp.workspace import Workspace, comparable, repository_of

_ROOM = 6800  # Bytes. With the lines around it, an answer stays under 8 KB.
_FOUND, _LISTED = 10, 30
_INCOMPLETE = "The index is still being built, so sessions may be missing. Ask again soon."


class Tools:
    def __init__(self) -> None:
        self._folder = os.getcwd()
        self._project = repository_of(self._folder)
        # The home folder holds every project, so only its own sessions count.
        self._is_home = Path.home().resolve().is_relative_to(self._folder)
        self._workspace = Workspace([self._folder, self._project])
        self._library = Library(folders=self._workspace.folders)
        self._scanning = Scanning(self._library)

    def search(self, query: str, file: str | None, since: str | None, agent: str | None) -> str:
        heading = self._begin()
        agents = [name.strip() for name in agent.split(",")] if agent else None
        filters = Filters("all" if self._is_all else "workspace", agents, since=since, file=file)
        wanted = _FOUND if query.strip() else _LISTED
        query = safe_line(query[:MAX_QUERY])
        page = self._library.search(filters, query, MAX_ROWS if self._is_home else wanted)
        rows = [row for row in page["sessions"] if self._allows(row)]
        lines = fitting(map(self._row, rows[:wanted]), _ROOM)
        total = len(rows) + (0 if self._is_home else page["total"] - len(page["sessions"]))
        if not lines:
            # A hint beside rows may say that a hidden session matches better.
            hint = None if page["total"] else page.get("hint")
            advice = shorten(hint or "Try other or fewer words, or no filter.", 300)
            return f"{heading}\nNo session in this scope matches. {advice}"
        ending = "Call read_session with an id for its brief, and with entry for the dialog there."
        if total > len(lines):
            ending += " For the others, search with more words, or with file, since or agent."
        order = "best" if query.strip() else "newest"
        summary = f"Showing {len(lines)} of {total} sessions, {order} first. {QUOTED}"
        return "\n".join([heading, summary, *lines, "", ending])

    def read(self, name: str, entry: int | None, offset: int) -> str:
        heading = self._begin()
        session, row = self._find(name.strip(), heading)
        heading += f"\nSession {row['agent']}:{row['sessionId']}"
        entries = self._library.entries(session)
        if entry is None:
            ending = "Numbers in brackets are entries. Pass one as entry to read the dialog there."
            return Brief(row, entries).write(heading, ending)
        if entry >= len(entries):
            raise Failure("invalid_params", f"The last entry is {len(entries) - 1}.")
        return "\n".join([heading, QUOTED, *_dialog(entries, entry, offset, masker(row, entries))])

    @property
    def _is_all(self) -> bool:
        return self._library.settings.mcp_scope == "all"

    def _begin(self) -> str:
        """Brings the settings and the index up to date, and returns the lines that say so."""
        self._library.reload()
        where = "only" if self._is_home else "with its worktrees"
        scope = (
            f"the project {shorten(safe_line(self._project), 100)} {where}; other projects are "
            'not covered unless the user sets mcpScope = "all" in title-lsp'
        )
        heading = f"Scope: {'all projects' if self._is_all else scope}."
        return heading if self._scanning.wait() else f"{heading}\n{_INCOMPLETE}"

    def _allows(self, row: SessionRow) -> bool:
        if row.get("hidden") or self._is_all:
            return not row.get("hidden")
        if self._is_home:
            return comparable(row["cwd"]) == comparable(self._folder)
        return row.get("projectPath") == self._project or self._workspace.holds(row["cwd"])

    def _find(self, name: str, heading: str) -> tuple[Handle, SessionRow]:
        agent, _, prefix = safe_line(name).rpartition(":")
        exact = self._library.find(prefix, agent or None)
        sessions = [exact] if exact else self._library.starting_with(prefix, agent or None)
        rows = ((each, self._library.row(each)) for each in sessions if exact or len(prefix) > 3)
        allowed = [(each, row) for each, row in rows if self._allows(row)]
        if len(allowed) != 1:
            # The same words for a hidden session, so that its existence is not revealed.
            problem = "Several sessions have" if allowed else "No session in this scope has"
            raise Failure("not_found", f"{heading}\n{problem} that id. Use one from a search.")
        return allowed[0]

    def _row(self, row: SessionRow) -> str:
        mask = masker(row)
        facts = [
            f"{row['agent']}:{row['sessionId']}",
            row["updatedAt"][:10],
            f"{row['turns']} turns",
        ]
        if row.get("running"):
            facts.append("open now, perhaps this conversation")
        place = row["cwd"] if self._is_all else "", mask(row.get("gitBranch", ""))
        title = " · ".join(filter(None, [mask(row["label"]), *place]))
        matches = (
            quote(mask(match["text"]), 260, f"[{match['entry']}] {match['role']}: ")
            for match in row.get("matches", ())
            if "entry" in match
        )
        return "\n".join(["", " · ".join(facts), quote(title, 300), *matches])


def _dialog(
    entries: Sequence[Entry], first: int, offset: int, mask: Callable[[str], str]
) -> list[str]:
    """The two entries before `first`, shortened, and then as many whole entries as fit."""

    def label(number: int) -> str:
        return f"[{number}] {entries[number].role}: "

    def text(number: int) -> str:
        return mask(safe_text(entries[number].text))

    def whole(number: int, content: str) -> str:
        return "> " + label(number) + content.replace("\n", "\n> ")

    before = range(max(first - 2, 0), first) if not offset else ()
    lines = [quote(text(number), 300, label(number)) for number in before]
    room = _ROOM - size("\n".join(lines))
    rest = text(first)[offset:]
    numbers = range(first, len(entries))
    shown = fitting((whole(n, rest if n == first else text(n)) for n in numbers), room)
    if not shown:
        part = rest[:room]
        while size(whole(first, part)) > room:
            part = part[: len(part) * 9 // 10]
        return [
            *lines,
            whole(first, part),
            f"Read on with entry={first}, offset={offset + len(part)}.",
        ]
    following = first + len(shown)
    is_last = following == len(entries)
    ending = f"Read on with entry={following}. The last entry is {len(entries) - 1}."
    return [*lines, *shown, "That is the end of the session." if is_last else ending]
