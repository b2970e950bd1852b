"""Finds Qwen Code's folders by its own rules."""

import io
import os
from pathlib import Path

from title_lsp.agents.host.folders import absolute_folder, agent_home
from title_lsp.agents.host.small_files import read_settings, read_text
from title_lsp.json_values import object_in

ARCHIVE = "archive"
_HOME, _RUNTIME = "QWEN_HOME", "QWEN_RUNTIME_DIR"


def locate(home: Path | None) -> tuple[Path, Path]:
    """Its home, which is the usual one unless given, and the folder for its sessions."""
    runtime: object = None
    if home is None:
        home, values = agent_home(_HOME, ".qwen"), dict(os.environ)
        for folder in [home] if values.get(_HOME) else [home, home.parent]:
            values = _variables(folder) | {name: value for name, value in values.items() if value}
        home = absolute_folder(values.get(_HOME)) or home
        runtime = values.get(_RUNTIME)
        if os.environ.get(_RUNTIME):
            runtime = str(agent_home(_RUNTIME, ""))
    advanced = object_in(read_settings(home / "settings.json"), "advanced")
    runtime = runtime or _variables(home).get(_RUNTIME)
    runtime = runtime or advanced.get("runtimeOutputDir")
    return home, absolute_folder(runtime) or home


def _variables(folder: Path) -> dict[str, str]:
    """The two folder variables in a `.env` file. It holds keys too, so nothing else is kept."""
    text = read_text(folder / ".env")
    if _HOME not in text and _RUNTIME not in text:
        return {}
    from dotenv.parser import parse_stream

    lines = parse_stream(io.StringIO(text))
    return {line.key: line.value for line in lines if line.key in (_HOME, _RUNTIME) and line.value}


def is_archived(path: Path) -> bool:
    return path.parts[-3:-1] == ("chats", ARCHIVE)
