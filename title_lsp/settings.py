"""Settings, merged from `config.toml`, the environment and the editor or command line."""

import json
import math
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from title_lsp.errors import Failure

EDITOR = "the editor"
COMMAND_LINE = "the command line"
ENVIRONMENT = "the environment"


@dataclass(frozen=True)
class Settings:
    fast_model: str | None = None
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    api_key_env: str | None = None
    extra_body: Mapping[str, Any] = field(default_factory=dict, repr=False)
    timeout_seconds: float | None = None
    language: str | None = None
    auto_title: bool = True
    refresh_titles: bool = False
    interactive: bool = True
    agents: tuple[str, ...] | None = None
    write_back: bool = True
    homes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    resume_args: Mapping[str, Sequence[str]] = field(default_factory=dict)
    keep: Literal["pinned", "all", "none"] = "pinned"
    mcp_scope: Literal["project", "all"] = "project"
    symbols: bool = False


class Loaded(NamedTuple):
    settings: Settings
    origins: dict[str, str]
    """For each key that is set, the layer that it came from."""
    mistakes: list[str]
    warnings: list[str]


class _Kind(NamedTuple):
    expected: str
    accepts: Callable[[Any], object]
    from_text: Callable[[str], object] = str


def _is_text(value: object) -> bool:
    return isinstance(value, str)


def _matches(pattern: str) -> Callable[[object], object]:
    return lambda value: isinstance(value, str) and re.fullmatch(pattern, value)


def _is_json_object(value: object) -> bool:
    # TOML has dates and infinities, which a request body cannot carry.
    try:
        return isinstance(value, dict) and bool(json.dumps(value, allow_nan=False))
    except (TypeError, ValueError):
        return False


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(map(_is_text, value))


def _is_texts_by_agent(value: object) -> bool:
    return isinstance(value, dict) and all(map(_is_texts, value.values()))


def _is_homes(value: Any) -> bool:
    # A relative folder would be read from whichever project is open.
    return _is_texts_by_agent(value) and all(
        os.path.isabs(os.path.expanduser(home)) for homes in value.values() for home in homes
    )


_SWITCH_WORDS = dict.fromkeys(("1", "true", "yes", "on"), True)
_SWITCH_WORDS |= dict.fromkeys(("0", "false", "no", "off"), False)
_SWITCH = _Kind(
    "true or false",
    lambda value: isinstance(value, bool),
    lambda text: _SWITCH_WORDS.get(text.strip().lower(), text),
)
_KINDS = {
    "fastModel": _Kind("text, such as builtin or ollama:MODEL", _is_text),
    "baseUrl": _Kind("a URL that starts with http:// or https://", _matches(r"https?://\S+")),
    "apiKey": _Kind("text", _is_text),
    "apiKeyEnv": _Kind("the name of an environment variable", _matches(r"[A-Za-z_]\w*")),
    "extraBody": _Kind("a table of JSON values", _is_json_object, json.loads),
    "timeoutSeconds": _Kind(
        "a number above 0",
        lambda value: type(value) in (int, float) and 0 < value < math.inf,
        float,
    ),
    "language": _Kind("text, such as German", _is_text),
    "autoTitle": _SWITCH,
    "refreshTitles": _SWITCH,
    "interactive": _SWITCH,
    "agents": _Kind(
        "a list of agent names",
        _is_texts,
        lambda text: text.replace(",", " ").split(),
    ),
    "writeBack": _SWITCH,
    "homes": _Kind(
        'a table of absolute folders, such as { claude = ["~/.claude-work"] }',
        _is_homes,
        json.loads,
    ),
    "resumeArgs": _Kind(
        'a table of lists, such as { claude = ["--verbose"] }', _is_texts_by_agent, json.loads
    ),
    "keep": _Kind("pinned, all or none", _matches("pinned|all|none")),
    "mcpScope": _Kind("project or all", _matches("project|all")),
    "symbols": _SWITCH,
}
KEYS = tuple(_KINDS)
_MODEL_KEYS = ("fastModel", "baseUrl", "apiKey", "apiKeyEnv", "extraBody")
_TABLES = ("extraBody", "homes", "resumeArgs")
_DISABLING_VARIABLES = ("QWEN_DISABLE_AUTO_TITLE", "TITLE_LSP_DISABLE_AUTO_TITLE")
# The safe value of each setting that permits something, for when it cannot be read.
_CAUTIOUS: dict[str, Any] = {
    "fastModel": None,
    "autoTitle": False,
    "writeBack": False,
    "mcpScope": "project",
}


def field_name(key: str) -> str:
    """The `Settings` attribute for a key as users spell it."""
    return re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), key)


def load_settings(config_file: Path, given: object = None, given_by: str = EDITOR) -> Loaded:
    """Merge the layers. A mistake is reported, and falls back to the safe value."""
    mistakes: list[str] = []
    warnings: list[str] = []
    values: dict[str, Any] = {}
    origins: dict[str, str] = {}
    layers = {str(config_file): _read_config(config_file), ENVIRONMENT: _read_environment()}
    for origin, raw in {**layers, given_by: given or {}}.items():
        layer = _check_layer(origin, raw, mistakes, warnings)
        if "fastModel" in layer:
            for key in _MODEL_KEYS:
                values.pop(key, None)
                origins.pop(key, None)
        for key, value in layer.items():
            if key in _MODEL_KEYS and "fastModel" not in layer:
                warnings.append(f"{key} in {origin} is ignored: set fastModel there too.")
            else:
                values[key], origins[key] = value, origin
    for variable in _DISABLING_VARIABLES:
        if _SWITCH.from_text(os.environ.get(variable) or "0") is not False:
            values["autoTitle"], origins["autoTitle"] = False, variable
    if "agents" in values:
        values["agents"] = tuple(values["agents"])
    settings = Settings(**{field_name(key): value for key, value in values.items()})
    return Loaded(settings, origins, mistakes, warnings)


def with_model(settings: Settings, given: Mapping[str, Any]) -> Settings:
    """Replace the model if `given` names one. The old model's URL and key are dropped."""
    mistakes: list[str] = []
    layer = _check_layer(EDITOR, dict(given), mistakes, [])
    if mistakes:
        raise Failure("invalid_params", mistakes[0].replace(f" in {EDITOR}", ""))
    if "fastModel" not in layer:
        return settings
    blank = Settings()
    names = {field_name(key): key for key in _MODEL_KEYS}
    return replace(settings, **{n: layer.get(key, getattr(blank, n)) for n, key in names.items()})


def put_model_in_environment(flags: Mapping[str, str | None]) -> None:
    """Pass `serve`'s flags as the layer below the editor's, and unset another model's keys."""
    for key in _MODEL_KEYS if flags.get("fastModel") else ():
        os.environ["TITLE_LSP_" + field_name(key).upper()] = flags.get(key) or ""


def _read_config(config_file: Path) -> object:
    """The parsed file, or the error from reading it."""
    # A broken link counts as an unreadable file, not as no file: it may have turned things off.
    if not os.path.lexists(config_file):
        return {}

    import tomllib

    try:
        table = tomllib.loads(text := config_file.read_text(encoding="utf-8-sig"))
    except tomllib.TOMLDecodeError as error:
        unseen = " It has a no-break space: type a plain one." if "\xa0" in text else ""
        return ValueError(f"it is not valid TOML. {error}.{unseen}")
    except (OSError, ValueError) as error:
        return error
    # TOML puts a line that is added at the end of a file into the last table.
    for name, value in table.items():
        if isinstance(value, dict) and (strays := sorted(value.keys() & _CAUTIOUS)):
            return ValueError(f"{strays[0]} is inside [{name}]. Move it above the first table.")
    return table


def _read_environment() -> dict[str, object]:
    layer = {}
    for key, kind in _KINDS.items():
        if text := os.environ.get("TITLE_LSP_" + field_name(key).upper()):
            try:
                layer[key] = kind.from_text(text)
            except ValueError:
                layer[key] = text
    known = {"TITLE_LSP_" + field_name(key).upper() for key in _KINDS} | {*_DISABLING_VARIABLES}
    for variable, text in os.environ.items():
        is_stray = variable.startswith("TITLE_LSP_") and variable not in known
        if is_stray and variable != "TITLE_LSP_HOME" and text and _switch_meant_off(variable, text):
            layer[variable] = text
    return layer


def _check_layer(
    origin: str, raw: object, mistakes: list[str], warnings: list[str]
) -> dict[str, Any]:
    if not isinstance(raw, dict):
        cause = raw if isinstance(raw, Exception) else "they must be an object"
        mistakes.append(f"The settings in {origin} cannot be read: {cause}")
        return dict(_CAUTIOUS)
    layer: dict[str, Any] = {}
    cautious: dict[str, Any] = {}
    for key, value in raw.items():
        if key not in _KINDS:
            warnings.append(f"{key} in {origin} is not a setting. Known: {', '.join(KEYS)}.")
            if switch := _switch_meant_off(key, value):
                cautious[switch] = False
                warnings[-1] += f" It is taken as {switch} = false."
        elif key == "apiKey" and origin != EDITOR:
            warnings.append(f"apiKey in {origin} is ignored: name a variable with apiKeyEnv.")
        elif value is None or value == "" or (key in _TABLES and value == []):
            continue  # Editors send these for a setting that is not set.
        elif _KINDS[key].accepts(value):
            layer[key] = value
        else:
            # The value stays out of the message, since it may be a key in the wrong place.
            hint = ", without quotes" if _is_only_quoted(_KINDS[key], value) else ""
            mistakes.append(f"{key} in {origin} must be {_KINDS[key].expected}{hint}.")
            affected = "fastModel" if key in _MODEL_KEYS else key
            if affected in _CAUTIOUS:
                cautious[affected] = _CAUTIOUS[affected]
    return layer | cautious


def _switch_meant_off(key: str, value: object) -> str | None:
    """The switch that a misspelt key, such as `writeback` or `disableAutoTitles`, turns off."""
    from difflib import get_close_matches

    letters = re.sub("[^a-z]", "", key.removeprefix("TITLE_LSP_").lower())
    name = re.sub("^(disabled?|no)", "", letters)
    switches = {"autotitle": "autoTitle", "writeback": "writeBack"}
    close = get_close_matches(name, switches, 1, 0.8)
    leaves_on = _SWITCH.from_text(str(value)) is (name == letters)
    return switches[close[0]] if close and not leaves_on else None


def _is_only_quoted(kind: _Kind, value: object) -> bool:
    """Whether `value` is the right number or switch, written as text."""
    try:
        meant = kind.from_text(value) if isinstance(value, str) else None
    except ValueError:
        return False
    return isinstance(meant, bool | float) and bool(kind.accepts(meant))
