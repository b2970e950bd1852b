"""opencode, and the agents that are built on it."""

import os
from collections.abc import Iterator
from pathlib import Path

from title_lsp.agents.host.folders import agent_home, walk
from title_lsp.agents.opencode.database import Database
from title_lsp.agents.opencode.storage import Storage
from title_lsp.agents.source import Source
from title_lsp.agents.table import AGENTS


def sources(home: Path | None, name: str = "opencode") -> Iterator[Source]:
    """`home` is a folder that holds the databases, or one database."""
    data_variable, database_variable = AGENTS[name].home_variables

    def pointing_at(database: Path) -> dict[str, str]:
        environment = {database_variable: str(database)}
        if database.parent.name == name:
            # The account's sign-in and snapshots are beside the database.
            environment[data_variable] = str(database.parent.parent)
        return environment

    if home and home.suffix == ".db":
        yield Database(name, home, pointing_at(home))
        return
    # opencode follows XDG on macOS and Windows too.
    folder = home or agent_home(data_variable, ".local/share") / name
    usual, chosen = folder / f"{name}.db", os.environ.get(database_variable)
    environment = pointing_at(usual) if home else {}
    is_chosen = chosen and chosen != ":memory:" and not home
    yield Database(name, folder / str(chosen) if is_chosen else usual, environment)
    # Builds of other release channels have a file each. Kilo's once had opencode's name.
    channels = {path for each in (name, "opencode") for path in walk(folder, (f"{each}-*.db",))}
    yield from (Database(name, path, pointing_at(path)) for path in sorted(channels))
    if os.path.isdir(folder / "storage" / "session"):
        yield Storage(name, [usual, *sorted(channels)], environment)
