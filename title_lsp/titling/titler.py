"""The one way to a generated title, whichever fast model is set."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from title_lsp.errors import Failure
from title_lsp.providers.model import AskEditor
from title_lsp.providers.targets import resolve_target
from title_lsp.session import Message
from title_lsp.settings import Settings
from title_lsp.titling.prompt import Style

if TYPE_CHECKING:
    from title_lsp.providers.pool import ModelPool


class Titler:
    """Cancelling a `title` task closes its socket or ends its process, and frees its slot."""

    def __init__(self, ask_editor: AskEditor | None = None) -> None:
        self._ask_editor = ask_editor
        self._pool: ModelPool | None = None

    async def title(
        self,
        dialog: Sequence[Message],
        settings: Settings,
        *,
        style: Style = "sentence",
        urgent: bool = False,
        latest: bool = True,
        agent: str | None = None,
    ) -> str:
        """Raises `Failure`: `no_fast_model`, `empty_history`, `empty_result` or a `ModelError`."""
        # Most runs never make a title, and should not pay at start-up for what does.
        import asyncio

        from title_lsp.titling.gist import builtin_title, gist_of
        from title_lsp.titling.kebab import kebab_name

        target = resolve_target(settings, agent)
        gist = await asyncio.to_thread(gist_of, dialog, latest=latest)
        if not gist.dialog:
            raise Failure("empty_history", "There is nothing to title yet. Send a message first.")
        if target is None:
            title = await asyncio.to_thread(builtin_title, dialog, latest=latest)
            if title is None:
                message = "No request was found to name the session by. Type a title."
                raise Failure("empty_result", message)
        else:
            from title_lsp.providers.pool import ModelPool
            from title_lsp.titling.model_titler import model_title

            self._pool = self._pool or ModelPool(self._ask_editor)
            title = await model_title(
                self._pool, target, gist, settings.language, style, urgent=urgent
            )
        return kebab_name(title) if style == "kebab" else title

    async def aclose(self) -> None:
        if self._pool:
            await self._pool.aclose()
