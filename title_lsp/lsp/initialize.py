"""Reads settings and folders from raw params, which is needed before pygls has loaded."""

import os
from urllib.parse import unquote, urlsplit

SETTINGS_SECTION = "titleLsp"


def read_initialize(params: object) -> tuple[object, list[str]]:
    """The settings and the workspace folders of `initialize`."""
    if not isinstance(params, dict):
        return None, []
    options = params.get("initializationOptions")
    if isinstance(options, dict):
        options = options.get(SETTINGS_SECTION, options)
    folders = folder_paths(params.get("workspaceFolders") or [{"uri": params.get("rootUri")}])
    root_path = params.get("rootPath")
    return options, folders or ([root_path] if root_path and isinstance(root_path, str) else [])


def folder_paths(folders: object) -> list[str]:
    """The local ones among LSP workspace folders."""
    paths = []
    for folder in folders if isinstance(folders, list) else ():
        uri = folder.get("uri") if isinstance(folder, dict) else None
        if isinstance(uri, str) and uri.startswith("file:") and "//[" not in uri:
            parts = urlsplit(uri)
            path = unquote(parts.path)
            if os.name == "nt":
                path = f"//{parts.netloc}{path}" if parts.netloc else path.removeprefix("/")
            paths.append(os.path.normpath(path))
    return paths
