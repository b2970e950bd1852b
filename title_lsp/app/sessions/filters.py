"""The filters of a list, a search and title-all, and their words in a search box."""

import os
import re
from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple

from title_lsp.agents.table import agent_names
from title_lsp.app.sessions import dates
from title_lsp.errors import Failure
from title_lsp.indexing.repository import Repository
from title_lsp.store.index.selection import Selection
from title_lsp.text import safe_line, shorten
from title_lsp.workspace import (
    Workspace,
    comparable,
    fold_case,
    fold_path,
    main_paths,
    repository_of,
    slashed,
)

KINDS = ("untitled", "stale", "short", "waiting")

_NAMES = ("agent", "in", "branch", "since", "until", "file", "commit", "is")
_SYNONYMS = {
    "agent": "agents tool cli",
    "in": "folder dir directory project repo cwd",
    "since": "date after from on day when time age newer",
    "until": "before to till older",
    "file": "path filename changed",
    "commit": "sha hash rev",
    "is": "status state kind",
}
_MARKS = ("pinned", "hidden")
_WORD = rf'(?i)"[^"]*"|(?<!\S)([a-z]+):("[^"]*"|{dates.SPACED}|\S*)'


class Filters(NamedTuple):
    scope: Literal["workspace", "all"] = "workspace"
    agents: Sequence[str] | None = None
    folder: str | None = None
    """An absolute path, which includes its subfolders, or else part of a path."""
    branch: str | None = None
    since: str | None = None
    until: str | None = None
    headless: bool | None = None
    hidden: bool | None = False
    pinned: bool | None = None
    file: str | None = None
    """A path, or its last parts."""
    commit: str | None = None
    kinds: Sequence[str] | None = None
    """A session must be all of these `KINDS`."""


EVERYTHING = Filters("all", hidden=None)


def select(repository: Repository, workspace: Workspace, filters: Filters) -> Selection:
    """Raises a Failure for a value that a filter cannot take."""
    values = [(name, getattr(filters, name)) for name in ("since", "until", "commit")]
    for name, value in [*values, *(("is", kind) for kind in filters.kinds or ())]:
        if value and (mistake := _value_error(name, value)):
            raise Failure("invalid_params", mistake)
    folder, kinds = os.path.expanduser(filters.folder or ""), filters.kinds or ()
    is_path = os.path.isabs(folder)
    agents = None if filters.agents is None else [name.lower() for name in filters.agents]
    selection = repository.selection(agents)._replace(
        folders=workspace.prefixes() if filters.scope == "workspace" else (),
        under=tuple({comparable(folder), comparable(os.path.realpath(folder))}) if is_path else (),
        folder_name=fold_case(folder) if folder and not is_path else None,
        branch=filters.branch or None,
        since=dates.read_bound(filters.since, end=False) if filters.since else None,
        until=dates.read_bound(filters.until, end=True) if filters.until else None,
        commit=filters.commit.lower() if filters.commit else None,
        kinds=tuple(kind for kind in kinds if kind != "waiting"),
        ids=_waiting(repository) if "waiting" in kinds else None,
        # `headless: true` includes those runs, and does not exclude the others.
        headless=False if filters.headless is False else None,
        pinned=filters.pinned,
        hidden=filters.hidden,
    )
    if file := filters.file:
        paths = main_paths(os.path.expanduser(file), next(iter(workspace.folders), ""))
        ending = None if is_whole_path(file) else fold_path(f"/{slashed(file)}")
        selection = selection._replace(files=tuple(map(fold_path, paths)), file_ending=ending)
    if selection.folders and (filters.file or filters.commit):
        # The work may have been done in a worktree that git no longer knows.
        own = [repository_of(folder) for folder in workspace.folders]
        names = map(fold_case, [*own, *map(os.path.basename, own)])
        selection = selection._replace(repositories=tuple(names))
    return selection


def is_whole_path(file: str) -> bool:
    """Whether it names one file, and not any file with these last parts."""
    return bool(re.match(r"(?:~|\.\.?|[A-Za-z]:)?[/\\]", file))


def take_filter_words(query: str, filters: Filters) -> tuple[str, Filters, list[str]]:
    """The query without words such as `agent:codex`, the filters with them, and any hints."""
    taken: dict[str, Any] = {}
    hints: list[str] = []

    def take(word: re.Match[str]) -> str:
        name, value = (word[1] or "").lower(), (word[2] or "").strip('"')
        if name not in _NAMES:
            if value and not value.startswith(("/", ":")) and (meant := _filter_meant(name)):
                hints.append(f"{name}: is not a filter, and was searched as text. Use {meant}:.")
            return word[0]
        # The box is read at each keystroke, so a bad value is skipped and does not fail.
        for each in filter(None, value.lower().split(",") if name in ("agent", "is") else [value]):
            if name == "is" and each in _MARKS:
                taken[each] = True
            elif mistake := _value_error(name, each, (*KINDS, *_MARKS)):
                hints.append(mistake)
            elif name == "agent":
                taken["agents"] = [*taken.get("agents", ()), each]
            elif name == "is":
                taken["kinds"] = [*taken.get("kinds", filters.kinds or ()), each]
            else:
                taken["folder" if name == "in" else name] = each
                if name in ("in", "commit") or (name == "file" and is_whole_path(each)):
                    taken["scope"] = "all"
        return ""

    # Most queries have no filter, and need not wait for the pattern to compile.
    rest = re.sub(_WORD, take, query) if ":" in query else query
    return rest.strip(), filters._replace(**taken), hints


def agent_hints(repository: Repository, filters: Filters) -> list[str]:
    known = [repository.fed.name, *agent_names()]
    return [
        f"{_quoted(name)} is not an agent. {_suggestion(name.lower(), known)}"
        for name in filters.agents or ()
        if name.lower() not in known
    ]


def empty_hints(repository: Repository, selection: Selection) -> list[str]:
    """Why valid filters may have selected nothing."""
    if selection.since and selection.until and selection.since > selection.until:
        return ["since is later than until. Swap them."]
    if selection.branch:
        branches = repository.queries.values(selection._replace(branch=None), "git_branch")
        if selection.branch not in branches and (near := _nearest(selection.branch, branches)):
            return [
                f"No session is on the branch {_quoted(selection.branch)}. Did you mean {near}?"
            ]
    if name := selection.folder_name:
        in_scope = Selection(selection.roots, selection.folders)
        paths = repository.queries.values(in_scope, "repository")
        is_known = any(name in fold_case(path) for path in paths)
        if not is_known and (near := _nearest(name, [*map(os.path.basename, paths)])):
            return [f"No project is named {_quoted(name)}. Did you mean {near}?"]
    return []


def _waiting(repository: Repository) -> tuple[str, ...]:
    statuses = (each for source in repository.sources for each in source.status().items())
    return tuple(sorted(session_id for session_id, status in statuses if status == "waiting"))


def _value_error(name: str, value: str, kinds: Collection[str] = KINDS) -> str | None:
    if name in ("since", "until") and not dates.read_bound(value, end=False):
        near = _nearest(value, dates.WORDS)
        advice = f"Did you mean {near}?" if near else f"Use one such as {dates.EXAMPLES}."
        return f"{name}: {_quoted(value)} is not a date. {advice}"
    if name == "commit" and not re.fullmatch("[0-9a-fA-F]{7,64}", value):
        return f"commit: {_quoted(value)} is not a hash. Give at least 7 of its hex digits."
    if name == "is" and value not in KINDS:
        return f"is: {_quoted(value)} is not a kind of session. {_suggestion(value, kinds)}"
    return None


def _filter_meant(name: str) -> str | None:
    meant = next((own for own, others in _SYNONYMS.items() if name in others.split()), None)
    return meant or (_nearest(name, _NAMES, 0.75) if len(name) > 3 else None)


def _suggestion(word: str, known: Collection[str]) -> str:
    started = (name for name in known if name.startswith(word) or word.startswith(name))
    near = _nearest(word, known) or next(started, None)
    return f"Did you mean {near}?" if near else f"Use one of: {', '.join(known)}."


def _nearest(word: str, known: Collection[str], cutoff: float = 0.7) -> str | None:
    from difflib import get_close_matches  # Imported here, since it is rarely needed.

    by_lower = {name.lower(): name for name in known}
    return next(map(by_lower.get, get_close_matches(word.lower(), by_lower, 1, cutoff)), None)


def _quoted(text: str) -> str:
    return f'"{shorten(safe_line(text), 40)}"'
