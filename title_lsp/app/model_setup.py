"""Choosing a fast model: what it would be sent, which models a server has, and saving it."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from title_lsp.config_file import MODEL_KEYS, save_settings, saved_model
from title_lsp.errors import Failure
from title_lsp.indexing.repository import Repository
from title_lsp.masking import mask_secrets
from title_lsp.providers.http.endpoint import Endpoint
from title_lsp.providers.model import model_info
from title_lsp.providers.targets import resolve_target
from title_lsp.settings import Settings, with_model

Choice = dict[str, Any]
"""`fastModel` and the settings that go with it."""

_URLS = "base URLs"
# A user name, or any query parameter but Azure's.
_URL_CREDENTIAL = re.compile(r"//[^/]*@|[?&](?!api-version=)")


def saved_urls(repository: Repository) -> dict[str, str]:
    """The `baseUrl` that was last chosen for each provider."""
    urls: dict[str, object] = repository.ledger.try_note(_URLS) or {}
    with suppress(Failure):
        saved = saved_model(repository.folders.config_file)
        urls[provider_of(saved)] = saved.get("baseUrl")
    return {name: url for name, url in urls.items() if isinstance(url, str) and not _has_key(url)}


def with_endpoint(saved: Choice, fast_model: str, url: str | None) -> Choice:
    """A key variable and extra fields stay only with the endpoint that they were saved for."""
    choice = {"fastModel": fast_model}
    if provider_of(saved) == provider_of(choice) and saved.get("baseUrl") == url:
        return saved | choice
    return choice | {"baseUrl": url} if url else choice


def checked_choice(file: Path, fast_model: str, url: str | None, variable: str | None) -> Choice:
    """Validate a client's choice. Nothing that looks like a key may reach `config.toml`."""
    has_secret = any(mask_secrets(text) != text for text in (fast_model, variable or ""))
    if has_secret or _has_key(url or ""):
        raise Failure(
            "invalid_params",
            "Nothing was saved, because the choice seems to contain a key. Give the key apart from "
            "the URL and the names, for example in an environment variable.",
            remedy="choose_model",
        )
    choice = with_endpoint(saved_model(file), fast_model, url)
    if variable:
        choice["apiKeyEnv"] = variable
    model_info(with_model(Settings(), choice))
    return choice


def save_model(repository: Repository, choice: Choice) -> None:
    """The URL that this replaces is remembered, for a user who returns to that provider."""
    urls = saved_urls(repository)
    save_settings(repository.folders.config_file, choice, remove=MODEL_KEYS)
    urls.pop(provider_of(choice), None)
    repository.ledger.try_set_note(_URLS, urls or None)


def provider_of(choice: Choice) -> str:
    return str(choice.get("fastModel")).partition(":")[0]


def _has_key(url: str) -> bool:
    return bool(_URL_CREDENTIAL.search(url)) or mask_secrets(url) != url


def what_is_sent(model: Mapping[str, Any]) -> str:
    return model_info(with_model(Settings(), model)).sends


async def served_models(provider: str, endpoint: Mapping[str, Any]) -> list[str]:
    """The names that a server lists. Raises `ModelError` if it cannot be reached."""
    from title_lsp.providers.pool import ModelPool

    target = resolve_target(with_model(Settings(), {**endpoint, "fastModel": f"{provider}:any"}))
    assert isinstance(target, Endpoint)
    pool = ModelPool(None)
    try:
        return await pool.served_models(target)
    finally:
        await pool.aclose()
