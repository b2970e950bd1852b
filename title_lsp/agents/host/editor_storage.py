"""Where VS Code and the editors built on it keep their state, and each window's folder."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from title_lsp.agents.base.document import read_bytes
from title_lsp.agents.host.folders import agent_home
from title_lsp.agents.host.small_files import read_json_file
from title_lsp.agents.source import Busy
from title_lsp.json_values import object_in, parse_json, text_in

_OTHER_BUILDS = ("Code - Insiders", "Code - OSS", "VSCodium", "VSCodium - Insiders")
_SERVERS = (".vscode-server", ".vscode-server-insiders", ".vscodium-server", ".openvscode-server")
_URI = re.compile(r"(file|vscode-remote)://([^/]*)(/[^?#]*)")
_DRIVE = re.compile(r"/[A-Za-z]:")
_FIRST_ROOT = re.compile(r'"folders"\s*:\s*\[[^\]]*?"path"\s*:\s*("[^"]*")')


def user_folder(build: str) -> Path:
    """The `User` folder of a desktop build."""
    if sys.platform == "win32":
        return agent_home("APPDATA", "AppData/Roaming") / build / "User"
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support" / build / "User"
    return agent_home("XDG_CONFIG_HOME", ".config") / build / "User"


def user_folders(more_builds: Iterable[str] = (), more_servers: Iterable[str] = ()) -> list[Path]:
    """The `User` folder of VS Code, and of each other build and server that exists."""
    home = Path.home()
    others = [
        *map(user_folder, (*_OTHER_BUILDS, *more_builds)),
        *(home / server / "data" / "User" for server in (*_SERVERS, *more_servers)),
        agent_home("XDG_DATA_HOME", ".local/share") / "code-server" / "User",
        home / ".var/app/com.visualstudio.code/config/Code/User",
    ]
    for variable, below in (("VSCODE_PORTABLE", "user-data"), ("VSCODE_APPDATA", "Code")):
        if os.environ.get(variable):
            others.append(agent_home(variable, "") / below / "User")
    return [user_folder("Code"), *filter(os.path.isdir, others)]


def user_folder_in(home: Path) -> Path:
    """One of `homes` is a `User` folder, or the `--user-data-dir` that holds it."""
    return home if home.name == "User" or (home / "workspaceStorage").is_dir() else home / "User"


def uri_path(uri: object) -> str | None:
    """The path in a file's URI, which is stored as text or as its parts. It may be remote."""
    if isinstance(uri, dict) and uri.get("scheme") in ("file", "vscode-remote"):
        scheme, host, path = uri["scheme"], text_in(uri, "authority"), text_in(uri, "path") or ""
    elif isinstance(uri, str) and (parts := _URI.match(uri)):
        scheme, host, path = parts[1], parts[2], unquote(parts[3])
    else:
        return None
    if _DRIVE.match(path):
        return path[1].upper() + path[2:].replace("/", "\\")
    return os.path.normpath(f"//{host}{path}") if host and scheme == "file" else path or None


def workspace_folder(storage: Path) -> str | None:
    """The project folder for a folder in `workspaceStorage`, or the first of several."""
    described = read_json_file(storage / "workspace.json") or read_json_file(storage / "meta.json")
    if folder := uri_path(described.get("folder")):
        return folder
    if not (file := uri_path(described.get("workspace") or described.get("configuration"))):
        return None
    return os.path.normpath(os.path.join(os.path.dirname(file), _first_root(Path(file))))


def folder_by_name(storage: Path, files: Iterable[str]) -> str | None:
    """A server keeps only the folder's name, so look for it above the `files` that were used."""
    name = text_in(read_json_file(storage / "meta.json"), "name")
    if not name:
        return None
    candidates = _candidate_folders(storage, name, files)
    return next((str(path) for path in candidates if path.name == name), None)


def _candidate_folders(storage: Path, name: str, files: Iterable[str]) -> Iterator[Path]:
    for file in files:
        # From the top, since a package is often named after its project.
        yield from reversed(Path(file).parents)
    last_opened = object_in(read_json_file(storage.parents[2] / "coder.json"), "query")
    yield Path(text_in(last_opened, "folder") or "")
    if os.path.isdir(Path.home() / name):
        yield Path.home() / name


def _first_root(workspace: Path) -> str:
    # The file may have comments, so it is searched and not parsed.
    try:
        text = read_bytes(workspace).decode(errors="replace")
    except (OSError, ValueError, Busy):
        return ""
    found = _FIRST_ROOT.search(text)
    return str(parse_json(found[1]) or "") if found else ""
