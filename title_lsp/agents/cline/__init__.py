"""Cline, in the terminal and in editors. Its titles are local."""

import os
from pathlib import Path

from title_lsp.agents.cline.sessions import Sessions
from title_lsp.agents.cline.tasks import Tasks
from title_lsp.agents.host.editor_storage import user_folder_in, user_folders
from title_lsp.agents.host.folders import agent_home
from title_lsp.agents.source import Source

_EXTENSION = "globalStorage/saoudrizwan.claude-dev"


def sources(home: Path | None) -> list[Source]:
    """A home is like `~/.cline`, or an editor's `User` folder."""
    if home and (extension := user_folder_in(home) / _EXTENSION).is_dir():
        return [Tasks(extension)]
    usual, *others = user_folders(("Cursor", "Windsurf"), (".cursor-server", ".windsurf-server"))
    in_editors = [usual / _EXTENSION, *filter(os.path.isdir, (o / _EXTENSION for o in others))]
    if home:
        data = home if (home / "sessions").is_dir() else home / "data"
        sessions = data / "sessions"
        environment = {"CLINE_DATA_DIR": str(data), "CLINE_SESSION_DATA_DIR": str(sessions)}
    else:
        data = agent_home("CLINE_DATA_DIR", str(agent_home("CLINE_DIR", ".cline") / "data"))
        sessions, environment = agent_home("CLINE_SESSION_DATA_DIR", str(data / "sessions")), {}
    tasks = [Tasks(folder) for folder in (data, *in_editors)]
    return [Sessions(sessions, [each.root for each in tasks], environment), *tasks]
