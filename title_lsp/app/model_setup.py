"""What can be learned of a fast model before it is tried."""

from collections.abc import Mapping
from typing import Any

from title_lsp.providers.http.endpoint import Endpoint
from title_lsp.providers.model import model_info
from title_lsp.providers.pool import ModelPool
from title_lsp.providers.targets import resolve_target
from title_lsp.settings import Settings, with_model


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
