"""Finds Qwen Code's folders by its own rules."""

import io
import os
from contextlib import suppress
from pathlib import Path

from title_lsp.agents.agent import agent_home
from title_lsp.agents.host.settings_file import SettingsFile, read_config

_HOME, _RUNTIME = "QWEN_HOME", "QWEN_RUNTIME_DIR"


def locate(home: Path | None) -> tuple[Path, Path]:
    """Its home, which is the usual one unless given, and the folder for its sessions."""
    runtime: object = None
    if home is None:
        home, values = agent_home(_HOME, ".qwen"), dict(os.environ)
        for folder in [home] if values.get(_HOME) else [home, home.parent]:
            values = _variables(folder) | {name: value for name, value in values.items() if value}
        home = _folder(values.get(_HOME)) or home
        runtime = values.get(_RUNTIME)
        if os.environ.get(_RUNTIME):
            runtime = str(agent_home(_RUNTIME, ""))
    runtime = runtime or _variables(home).get(_RUNTIME)
    runtime = runtime or SettingsFile(home / "settings.json").get("advanced", "runtimeOutputDir")
    return home, _folder(runtime) or home


def _variables(folder: Path) -> dict[str, str]:
    """The two that matter, from a `.env` file. It holds keys too, so nothing else is kept."""
    text = read_config(folder / ".env")
    if _HOME not in text and _RUNTIME not in text:
        return {}
    from dotenv.parser import parse_stream

    lines = parse_stream(io.StringIO(text))
    return {line.key: line.value for line in lines if line.key in (_HOME, _RUNTIME) and line.value}


def _folder(chosen: object) -> Path | None:
    """A relative folder lies in each project, and nothing is read from those."""
    with suppress(RuntimeError):
        if isinstance(chosen, str) and (folder := Path(chosen).expanduser()).is_absolute():
            return folder
    return None
