"""Cursor, as an editor and in the terminal. Its formats are not published, so titles are local."""

import os
from pathlib import Path

from title_lsp.agents.cursor.chats import Chats
from title_lsp.agents.cursor.editor import EditorChats
from title_lsp.agents.cursor.folders import Folders
from title_lsp.agents.cursor.transcripts import Transcripts
from title_lsp.agents.host.editor_storage import user_folder, user_folder_in
from title_lsp.agents.host.folders import agent_home
from title_lsp.agents.source import Source


def sources(home: Path | None) -> list[Source]:
    """A home is like `~/.cursor`, or the editor's `User` folder."""
    if home and (user_folder_in(home) / "globalStorage").is_dir():
        return [EditorChats(user_folder_in(home))]
    editor = EditorChats(user_folder("Cursor"))
    projects = (home or agent_home("CURSOR_DATA_DIR", ".cursor")) / "projects"
    folders = Folders(projects, editor.workspaces)
    environment = dict.fromkeys(("CURSOR_CONFIG_DIR", "CURSOR_DATA_DIR"), str(home)) if home else {}
    chats = Chats((home or _configuration()) / "chats", folders, environment)
    return [editor, chats, Transcripts(projects, folders, chats, editor)]


def _configuration() -> Path:
    moved = agent_home("XDG_CONFIG_HOME", ".config") / "cursor"
    usual = moved if os.path.isdir(moved / "chats") else Path.home() / ".cursor"
    return agent_home("CURSOR_CONFIG_DIR", str(usual))
