"""Changes settings in `config.toml`. The user's comments and other keys stay."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Whitespace

from title_lsp.errors import Failure
from title_lsp.system.files import write_atomically
from title_lsp.system.folders import make_private_folder

MODEL_KEYS = ("fastModel", "baseUrl", "apiKeyEnv", "extraBody")
_BOM = "\ufeff"
_STRING_OR_COMMENT = re.compile(r""""(?:[^"\\\n]|\\.)*"|'[^'\n]*'|(#[^\r\n]*)""")


def saved_model(file: Path) -> dict[str, Any]:
    """Those of `MODEL_KEYS` that the file sets."""
    table = _parse(file, _read(file)).unwrap()
    return {key: table[key] for key in MODEL_KEYS if key in table}


def save_settings(file: Path, values: Mapping[str, Any], remove: Collection[str] = ()) -> None:
    """Set `values`, and take out the keys in `remove` that are not among them."""
    text = _read(file)
    document = _parse(file, text)
    before = document.unwrap()
    for key, value in values.items():
        if value != before.get(key):
            document[key] = value
    for index, (name, item) in enumerate(document.body):
        if name and name.key in remove and name.key not in values:
            # A table also holds the comments that lead up to the next one.
            removed = tomlkit.document().append(name, item).as_string()
            comments = filter(None, _STRING_OR_COMMENT.findall(removed))
            document.body[index] = None, Whitespace("".join(f"{line}\n" for line in comments))
    changed = (_BOM if text.startswith(_BOM) else "") + document.as_string()
    if "\r\n" in text:
        changed = re.sub("\r?\n", "\r\n", changed)
    try:
        # Atomically, since running servers read it as soon as it changes.
        make_private_folder(file.resolve().parent)
        write_atomically(file.resolve(), changed.encode())
    except OSError as error:
        raise Failure("write_failed", f"{file} cannot be written: {error.strerror}.") from None


def _read(file: Path) -> str:
    try:
        return file.read_bytes().decode()
    except FileNotFoundError:
        return ""
    except (OSError, UnicodeError) as error:
        raise Failure("write_failed", f"{file} cannot be read: {error}.") from None


def _parse(file: Path, text: str) -> tomlkit.TOMLDocument:
    try:
        return tomlkit.parse(text.removeprefix(_BOM))
    except TOMLKitError as error:
        message = f"{file} is not valid TOML: {error}. Fix it and try again."
        raise Failure("write_failed", message, remedy="edit_settings") from None
