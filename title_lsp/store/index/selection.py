"""Which sessions a query is about, and that as SQL."""

from typing import NamedTuple

Clauses = tuple[str, tuple[object, ...]]
"""A piece of SQL, and the values of its parameters."""


class Selection(NamedTuple):
    roots: tuple[str, ...]
    folders: tuple[str, ...] = ()
    """The workspace. Each ends in a separator. With none, every folder counts."""
    under: tuple[str, ...] = ()
    """A further choice of folders, in the same form."""
    folder_name: str | None = None
    """Part of the folder's path, in lower case."""
    branch: str | None = None
    since: str | None = None
    until: str | None = None
    headless: bool | None = None
    pinned: bool | None = None
    hidden: bool | None = None
    """For these three: only the sessions that are, only those that are not, or None for both."""


def where(selection: Selection, *, every_copy: bool = False) -> Clauses:
    """A condition on `sessions AS s` that leaves one row for each selected session."""

    def within(table: str, folders: tuple[str, ...]) -> Clauses:
        spans = " OR ".join([f"+{table}.folder BETWEEN ? AND ?"] * len(folders))
        return f"({spans or 1})", tuple(end for folder in folders for end in span(folder))

    def placed(table: str) -> Clauses:
        # SQLite folds an empty list away, and then cannot use the index that it is told to.
        places = ", ".join("?" * len(selection.roots)) or "NULL"
        roots = f"{table}.listed AND +{table}.root IN ({places})"
        folders = within(table, selection.folders), within(table, selection.under)
        return _all((roots, selection.roots), *folders)

    # A session that was copied or is being moved has several copies, and `Row.rank` decides.
    twin, twin_values = placed("t")
    outranked = f"""SELECT 1 FROM sessions AS t INDEXED BY twins
        WHERE t.session_id = s.session_id AND t.agent = s.agent AND {twin}
        AND (NOT t.kept, t.updated_at, t.ref) > (NOT s.kept, s.updated_at, s.ref)"""
    filters = {
        "instr(lower(s.folder), ?)": selection.folder_name,
        "s.git_branch = ?": selection.branch,
        "s.updated_at >= ?": selection.since,
        "s.updated_at <= ?": selection.until,
        "(s.interactive IS 0) = ?": selection.headless,
        "s.pinned = ?": selection.pinned,
        "s.hidden = ?": selection.hidden,
    }
    return _all(
        placed("s"),
        *((condition, (value,)) for condition, value in filters.items() if value is not None),
        ("1", ()) if every_copy else (f"(s.twinned = 0 OR NOT EXISTS ({outranked}))", twin_values),
    )


def span(folder: str) -> tuple[str, str]:
    """Between these two lies every folder under `folder`."""
    return folder, folder + "\U0010ffff"


def _all(*clauses: Clauses) -> Clauses:
    return " AND ".join(sql for sql, _ in clauses), tuple(v for _, each in clauses for v in each)
