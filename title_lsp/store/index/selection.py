"""Which sessions a query covers, as a value and as SQL."""

import json
from typing import NamedTuple

Clauses = tuple[str, tuple[object, ...]]
"""A piece of SQL, and the values of its parameters."""

# A fork starts with a copy of its parent's entries. They count only if the parent is gone.
OWN_EVENT = """(e.entry >= s.fork_start OR NOT EXISTS (SELECT 1 FROM sessions AS parent
    WHERE parent.session_id = s.fork_of AND parent.agent = s.agent AND parent.listed))"""
_KINDS = {
    "untitled": "s.title IS NULL",
    "stale": "s.stale",
    "short": """s.turns <= 1 AND NOT EXISTS (SELECT 1 FROM events AS e
        WHERE e.number = s.number AND e.role = 'file')""",
}


class Selection(NamedTuple):
    roots: tuple[str, ...]
    folders: tuple[str, ...] = ()
    """The workspace. Each ends in a separator. With none, every folder counts."""
    repositories: tuple[str, ...] = ()
    """Without case. Their sessions count as the workspace's too, wherever their folder is."""
    under: tuple[str, ...] = ()
    """A further choice of folders, in the same form."""
    folder_name: str | None = None
    """Part of `Row.folder_text`."""
    branch: str | None = None
    since: str | None = None
    until: str | None = None
    files: tuple[str, ...] = ()
    """The session changed a file with one of these keys, or one whose key has `file_ending`."""
    file_ending: str | None = None
    commit: str | None = None
    kinds: tuple[str, ...] = ()
    """The session is all of these: `untitled`, `stale` or `short`."""
    ids: tuple[str, ...] | None = None
    headless: bool | None = None
    pinned: bool | None = None
    hidden: bool | None = None
    """For the last three, None means that the field is not filtered on."""

    @property
    def is_tallied(self) -> bool:
        """Whether it uses only the columns that the `tallies` table has."""
        rest = self._replace(folders=(), under=(), headless=None, pinned=None, hidden=None)
        return rest == Selection(self.roots)


def where(selection: Selection, *, every_copy: bool = False) -> Clauses:
    """A condition on `sessions AS s` that leaves one row for each selected session."""

    def within(table: str, folders: tuple[str, ...], repositories: tuple[str, ...] = ()) -> Clauses:
        tests = [f"+{table}.folder BETWEEN ? AND ?" for _ in folders]
        repository = f"substr({table}.folder_text, instr({table}.folder_text, char(10)) + 1)"
        tests += [f"{repository} = ?" for _ in repositories]
        ends = (end for folder in folders for end in span(folder))
        return f"({' OR '.join(tests) or 1})", (*ends, *repositories)

    def placed(table: str) -> Clauses:
        # SQLite optimises an empty list away, and then cannot use the index that the query names.
        roots = ", ".join("?" * len(selection.roots)) or "NULL"
        return _all(
            (f"{table}.listed AND +{table}.root IN ({roots})", selection.roots),
            within(table, selection.folders, selection.repositories),
            within(table, selection.under),
        )

    # A session that was copied or is being moved has several rows. This mirrors `Row.rank`.
    twin, twin_values = placed("t")
    outranked = f"""SELECT 1 FROM sessions AS t INDEXED BY twins
        WHERE t.session_id = s.session_id AND t.agent = s.agent AND {twin}
        AND (t.kept, t.fullness, t.updated_at, t.ref, t.root)
            > (s.kept, s.fullness, s.updated_at, s.ref, s.root)"""
    filters = {
        "instr(s.folder_text, ?)": selection.folder_name,
        "s.git_branch = ?": selection.branch,
        "s.updated_at >= ?": selection.since,
        "s.updated_at <= ?": None if selection.since else selection.until,
        "(s.interactive IS 0) = ?": selection.headless,
        "s.pinned = ?": selection.pinned,
        "s.hidden = ?": selection.hidden,
        "s.session_id IN (SELECT value FROM json_each(?))": (
            None if selection.ids is None else json.dumps(selection.ids)
        ),
    }
    return _all(
        placed("s"),
        *((condition, (value,)) for condition, value in filters.items() if value is not None),
        *((_KINDS[kind], ()) for kind in selection.kinds),
        *_by_events(selection),
        ("1", ()) if every_copy else (f"(s.twinned = 0 OR NOT EXISTS ({outranked}))", twin_values),
    )


def span(folder: str) -> tuple[str, str]:
    """The range of strings that holds `folder` and every folder under it."""
    return folder, folder + "\U0010ffff"


def _by_events(selection: Selection) -> list[Clauses]:
    def having(role: str, test: str, *values: object) -> Clauses:
        events = f"""SELECT 1 FROM events AS e INDEXED BY work WHERE e.number = s.number
            AND e.key NOT NULL AND e.role = '{role}' AND ({test}) AND {OWN_EVENT}"""
        return f"EXISTS ({events})", values

    found = []
    if files := selection.files:
        ending = selection.file_ending
        test = f"e.key IN ({', '.join('?' * len(files))}) OR substr('/' || e.key, ?) = ?"
        found.append(having("file", test, *files, -len(ending or ""), ending))
    if commit := selection.commit:
        # Either hash may be the shorter one.
        found.append(having("commit", "instr(e.key, ?) = 1 OR instr(?, e.key) = 1", commit, commit))
    if selection.since and selection.until:
        # Some agents record only when a session began and when it last changed.
        in_range = """(s.updated_at <= ? OR s.created_at BETWEEN ? AND ? OR EXISTS (
            SELECT 1 FROM events AS e WHERE e.number = s.number AND e.time BETWEEN ? AND ?))"""
        bounds = selection.since, selection.until
        found.append((in_range, (selection.until, *bounds, *bounds)))
    return found


def _all(*clauses: Clauses) -> Clauses:
    return " AND ".join(sql for sql, _ in clauses), tuple(v for _, each in clauses for v in each)
