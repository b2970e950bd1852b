"""What title-lsp needs of a fast model, however it is reached."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from title_lsp.providers.disclosure import NOTHING
from title_lsp.providers.prompt import Json, Prompt
from title_lsp.providers.targets import resolve_target
from title_lsp.settings import Settings

AskEditor = Callable[[Mapping[str, object]], Awaitable[object]]
"""Sends `session/complete` with these params, and gives its result or raises ModelError."""
Check = Callable[[], Awaitable[object]]
"""Runs before each request, and raises if it must not be sent any more."""


class ModelInfo(NamedTuple):
    host: str | None
    """Where excerpts go. None for the built-in titler."""
    sends: str
    """Tells a user what is sent where, and what that costs."""
    calls_at_once: int


@dataclass
class Budget:
    """The requests that one task may still make, over all its prompts."""

    check: Check | None = None
    requests: int = 4

    async def spend(self) -> None:
        if self.check:
            await self.check()
        self.requests -= 1


class Model(Protocol):
    async def complete(self, prompt: Prompt, budget: Budget) -> Json:
        """An object with the field of the prompt's form. Raises `ModelError` or `NoAnswer`.

        Cancelling it closes its socket, or ends its process.
        """


def model_info(settings: Settings, agent: str | None = None) -> ModelInfo:
    """The model for a session of `agent`, or in general. Raises `no_fast_model`. Opens no file."""
    if not (target := resolve_target(settings, agent)):
        return ModelInfo(None, NOTHING, 1)
    return ModelInfo(target.host, target.sends, target.calls_at_once)
