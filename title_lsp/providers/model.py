"""What title-lsp needs of a fast model, however it is reached."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from title_lsp.providers.disclosure import NOTHING
from title_lsp.providers.http.exchange import Prompt
from title_lsp.providers.targets import resolve_target
from title_lsp.settings import Settings

AskEditor = Callable[[Mapping[str, object]], Awaitable[object]]
"""Sends `session/complete` with these params, and gives its result or raises ModelError."""

CANNOT_WORK = 404
"""The status of a `ModelError` that no HTTP reply caused, and that no retry will mend."""


class ModelInfo(NamedTuple):
    name: str
    """As `fastModel` spells it."""
    host: str | None
    """Where excerpts go. None for the built-in titler alone."""
    sends: str
    """For a user: what is sent where, and what that spends."""
    calls_at_once: int


@dataclass
class Budget:
    """What one title may still spend, over all its prompts."""

    requests: int


class Model(Protocol):
    async def complete(self, prompt: Prompt, budget: Budget) -> str:
        """What the model offers as the title, unchecked. Raises `ModelError` or `NoAnswer`.

        Cancelling it closes its socket, or ends its process.
        """


def model_info(settings: Settings, agent: str | None = None) -> ModelInfo:
    """The model for a session of `agent`, or in general. Raises `no_fast_model`. Opens no file."""
    name = settings.fast_model or ""
    if not (target := resolve_target(settings, agent)):
        return ModelInfo(name, None, NOTHING, 1)
    return ModelInfo(name, target.host, target.sends, target.calls_at_once)
