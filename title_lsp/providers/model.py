"""What title-lsp needs of a fast model, however it is reached."""

from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple

from title_lsp.providers.endpoint import resolve_endpoint
from title_lsp.settings import Settings

AskEditor = Callable[[Mapping[str, object]], Awaitable[object]]
"""Sends `session/complete` with these params, and gives its result or raises ModelError."""


class ModelInfo(NamedTuple):
    name: str
    """As `fastModel` spells it."""
    host: str | None
    """Where excerpts go. None for the built-in titler alone."""
    sends: str
    """For a user: what is sent where, and what that spends."""
    calls_at_once: int


def model_info(settings: Settings, agent: str | None = None) -> ModelInfo:
    """The model for a session of `agent`, or in general. Raises `no_fast_model`. Opens no file."""
    name = settings.fast_model or ""
    if not (endpoint := resolve_endpoint(settings)):
        return ModelInfo(name, None, "Nothing leaves this machine.", 1)
    sends = f"An excerpt of each session, up to 1000 characters, is sent to {endpoint.host}."
    return ModelInfo(name, endpoint.host, sends, endpoint.calls_at_once)
