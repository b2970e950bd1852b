"""Opens the model for a target, and keeps what its calls share."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

from title_lsp.errors import ModelError
from title_lsp.json_values import dig, objects, parse_json
from title_lsp.providers.editor import EditorModel
from title_lsp.providers.http.endpoint import Endpoint
from title_lsp.providers.http.exchange import Request, Shape
from title_lsp.providers.http.model import HttpModel
from title_lsp.providers.installed.agent_model import InstalledAgents
from title_lsp.providers.model import AskEditor, Model
from title_lsp.providers.slots import Slots
from title_lsp.providers.targets import AgentTarget, EditorTarget, Target

if TYPE_CHECKING:
    from title_lsp.providers.http.transport import Transport

T = TypeVar("T")

_LISTING_SECONDS = 5


class ModelPool:
    def __init__(self, ask_editor: AskEditor | None) -> None:
        self._ask_editor = ask_editor
        self._agents = InstalledAgents()
        self._slots: dict[tuple[str, int], Slots] = {}
        self._shapes: dict[str, Shape] = {}
        self._transports: dict[str | None, Transport] = {}
        self._editors: dict[str | None, EditorModel] = {}
        self._opening = asyncio.Lock()

    async def use(
        self, target: Target, work: Callable[[Model], Awaitable[T]], *, urgent: bool
    ) -> T:
        """Run `work` in a free slot, with a timeout. Unless urgent, it may be restarted."""
        model = await self.open(target)

        async def with_timeout() -> T:
            async with asyncio.timeout(target.timeout_seconds):
                return await work(model)

        limit = target.calls_at_once
        slots = self._slots.setdefault((target.host, limit), Slots(limit))
        try:
            return await slots.run(with_timeout, urgent=urgent)
        except TimeoutError:
            raise ModelError(
                f"No answer came from {target.host} within {target.timeout_seconds:g} seconds. "
                "Raise timeoutSeconds, or choose a faster model."
            ) from None

    def editor_refusal(self, target: Target) -> str | None:
        """Why the editor's model cannot work, if that was its last answer."""
        editor = self._editors.get(target.model) if isinstance(target, EditorTarget) else None
        return editor.refusal if editor else None

    async def served_models(self, endpoint: Endpoint) -> list[str]:
        """The names that a chat-completions server lists, if it lists any."""
        transport = await asyncio.to_thread(self._transport, endpoint)
        try:
            async with asyncio.timeout(_LISTING_SECONDS):
                response = await transport.send(endpoint, Request("/models", {}, {}))
        except TimeoutError:
            return []
        names = (entry.get("id") for entry in objects(dig(parse_json(response.body), "data")))
        return [name for name in names if isinstance(name, str) and name.isprintable()]

    async def aclose(self) -> None:
        while self._transports:
            await self._transports.popitem()[1].aclose()

    async def open(self, target: Target) -> Model:
        """Does the slow work of a first call, outside the deadline. Sends nothing."""
        if isinstance(target, EditorTarget):
            editor = EditorModel(target.model, self._ask_editor)
            return self._editors.setdefault(target.model, editor)
        if isinstance(target, AgentTarget):
            return await asyncio.to_thread(self._agents.open, target)
        target.require_key()
        async with self._opening:
            transport = await asyncio.to_thread(self._transport, target)
        return HttpModel(target, transport, self._shapes)

    def _transport(self, endpoint: Endpoint) -> "Transport":
        from title_lsp.providers.http.proxies import proxy_for
        from title_lsp.providers.http.transport import Transport

        # No proxy setting can divert or break a call to loopback.
        proxy = None if endpoint.is_loopback else proxy_for(endpoint.base_url)
        if proxy not in self._transports:
            self._transports[proxy] = Transport(proxy)
        return self._transports[proxy]
