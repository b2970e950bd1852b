"""The one way to a generated title, whichever fast model is set."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from title_lsp.errors import Failure
from title_lsp.providers.endpoint import resolve_endpoint
from title_lsp.session import Message
from title_lsp.settings import Settings
from title_lsp.titling.prompt import Style

if TYPE_CHECKING:
    from title_lsp.titling.model_titler import ModelTitler


class Titler:
    """Cancelling a `title` task closes its socket and frees its slot."""

    def __init__(self) -> None:
        self._model_titler: ModelTitler | None = None

    async def title(
        self,
        dialog: Sequence[Message],
        settings: Settings,
        *,
        style: Style = "sentence",
        urgent: bool = False,
    ) -> str:
        """Raises `Failure`: `no_fast_model`, `empty_history`, `empty_result` or a `ModelError`."""
        # Most runs never make a title, and should not pay at start-up for what does.
        import asyncio

        from title_lsp.titling.excerpt import masked_dialog
        from title_lsp.titling.kebab import kebab_name

        endpoint = resolve_endpoint(settings)
        masked = await asyncio.to_thread(masked_dialog, dialog)
        if not masked:
            raise Failure("empty_history", "There is nothing to title yet. Send a message first.")
        if endpoint is None:
            title = await asyncio.to_thread(_builtin_title, dialog)
        else:
            from title_lsp.titling.model_titler import ModelTitler

            self._model_titler = self._model_titler or ModelTitler()
            title = await self._model_titler.title(
                masked, endpoint, settings.language, style, urgent=urgent
            )
        return kebab_name(title) if style == "kebab" else title

    async def aclose(self) -> None:
        if self._model_titler:
            await self._model_titler.aclose()


def _builtin_title(dialog: Sequence[Message]) -> str:
    from title_lsp.titling.builtin import guess_title

    title = guess_title(dialog, latest=True)
    if title is None:
        raise Failure("empty_result", "No request was found to name the session by. Type a title.")
    return title
