"""Choosing a fast model: what it would be sent, which models a server has, and saving it."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from title_lsp.config_file import MODEL_KEYS, save_settings, saved_model
from title_lsp.errors import Failure
from title_lsp.masking import mask_secrets
from title_lsp.providers.http.endpoint import Endpoint
from title_lsp.providers.model import model_info
from title_lsp.providers.pool import ModelPool
from title_lsp.providers.targets import resolve_target
from title_lsp.settings import Settings, with_model

Choice = dict[str, Any]
"""`fastModel` and the settings that go with it."""

# A user name, or any query parameter but Azure's.
_URL_CREDENTIAL = re.compile(r"//[^/]*@|[?&](?!api-version=)")


def saved_url(saved: Choice, fast_model: str) -> str | None:
    """The saved `baseUrl`, if it is for the same provider."""
    return saved.get("baseUrl") if _is_same_provider(saved, fast_model) else None


def with_endpoint(saved: Choice, fast_model: str, url: str | None) -> Choice:
    """A key variable and extra fields stay only with the endpoint that they were saved for."""
    if _is_same_provider(saved, fast_model) and saved.get("baseUrl") == url:
        return saved | {"fastModel": fast_model}
    return {"fastModel": fast_model, "baseUrl": url} if url else {"fastModel": fast_model}


def set_model(file: Path, fast_model: str, url: str | None, key_variable: str | None) -> None:
    """Check a client's choice and save it. Nothing that looks like a key is written."""
    has_secret = any(mask_secrets(text) != text for text in (fast_model, key_variable or ""))
    if has_secret or _URL_CREDENTIAL.search(url or ""):
        raise Failure(
            "invalid_params",
            "Nothing was saved, because the choice seems to contain a key. Give the key apart from "
            "the URL and the names, for example in an environment variable.",
            remedy="choose_model",
        )
    choice = with_endpoint(saved_model(file), fast_model, url)
    if key_variable:
        choice["apiKeyEnv"] = key_variable
    model_info(with_model(Settings(), choice))
    save_settings(file, choice, remove=MODEL_KEYS)


def _is_same_provider(saved: Choice, fast_model: str) -> bool:
    return str(saved.get("fastModel")).partition(":")[0] == fast_model.partition(":")[0]


def what_is_sent(model: Mapping[str, Any]) -> str:
    return model_info(with_model(Settings(), model)).sends


async def served_models(provider: str, endpoint: Mapping[str, Any]) -> list[str]:
    """The names that a server lists. Raises `ModelError` if it cannot be reached."""
    target = resolve_target(with_model(Settings(), {**endpoint, "fastModel": f"{provider}:any"}))
    assert isinstance(target, Endpoint)
    pool = ModelPool(None)
    try:
        return await pool.served_models(target)
    finally:
        await pool.aclose()
