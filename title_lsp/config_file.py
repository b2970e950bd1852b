"""Saves the choice of fast model in `config.toml`, which is the user's own file."""

import os
import re
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Whitespace

from title_lsp.errors import Failure
from title_lsp.system.folders import make_private_folder

MODEL_KEYS = ("fastModel", "baseUrl", "apiKeyEnv", "extraBody")
_BOM = "\ufeff"
_STRING_OR_COMMENT = re.compile(r""""(?:[^"\\\n]|\\.)*"|'[^'\n]*'|(#[^\r\n]*)""")


def saved_model(file: Path) -> dict[str, Any]:
    """Those of `MODEL_KEYS` that the file sets."""
    table = _parse(file, _read(file)).unwrap()
    return {key: table[key] for key in MODEL_KEYS if key in table}


def save_model(file: Path, model: Mapping[str, Any]) -> None:
    """Make `model` all that the file says of `MODEL_KEYS`. Comments and other keys stay."""
    text = _read(file)
    document = _parse(file, text)
    before = document.unwrap()
    for key in MODEL_KEYS:
        if key in model and model[key] != before.get(key):
            document[key] = model[key]
    for index, (name, item) in enumerate(document.body):
        if name and name.key in MODEL_KEYS and name.key not in model:
            # A table also holds the comments that lead up to the next one.
            removed = tomlkit.document().append(name, item).as_string()
            comments = filter(None, _STRING_OR_COMMENT.findall(removed))
            document.body[index] = None, Whitespace("".join(f"{line}\n" for line in comments))
    changed = document.as_string()
    if "\r\n" in text:
        changed = re.sub("\r?\n", "\r\n", changed)
    try:
        _replace(file.resolve(), _BOM * text.startswith(_BOM) + changed)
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
        message = f"{file} is not valid TOML: {error}. Mend that first."
        raise Failure("write_failed", message) from None


def _replace(file: Path, text: str) -> None:
    """In one step, since running servers read it as soon as it changes."""
    make_private_folder(file.parent)
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        draft = Path(folder, file.name)
        draft.touch(0o600)
        draft.write_bytes(text.encode())
        if file.exists():
            shutil.copymode(file, draft)
        os.replace(draft, file)
