"""Work-done progress, whose cancel fires the request's token."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any
from uuid import uuid4

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from title_lsp.app.cancellation import Cancelled, Token
from title_lsp.lsp.connection import Call, Protocol
from title_lsp.lsp.framing import RequestId

_CREATE_SECONDS = 5

Report = Callable[[str, int, int], None]
"""Takes a message, how many are done, and of how many."""


class Progress:
    def __init__(self, protocol: Protocol) -> None:
        self.client_creates = False
        self._protocol = protocol
        self._tokens: dict[RequestId, Token] = {}

    def cancel(self, params: dict[str, Any]) -> None:
        name = params.get("token")
        if isinstance(name, RequestId) and name in self._tokens:
            self._tokens[name].fire(Cancelled())

    @asynccontextmanager
    async def shown(self, call: Call, title: str, *, create: bool = False) -> AsyncIterator[Report]:
        """Uses the request's progress token; with `create`, asks for one if it has none."""
        name = call.progress_token
        if name is None and create and self.client_creates:
            name = await self._create(call.token)
        if name is None:
            yield lambda message, done, total: None
            return

        def send(**value: object) -> None:
            self._protocol.notify(types.PROGRESS, types.ProgressParams(name, value))

        def report(message: str, done: int, total: int) -> None:
            percentage = 100 * done // total if total else 100
            send(kind="report", message=message, percentage=percentage, done=done, total=total)

        self._tokens[name] = call.token
        send(kind="begin", title=title, cancellable=True)
        try:
            yield report
        finally:
            self._tokens.pop(name, None)
            send(kind="end")

    async def _create(self, token: Token) -> str | None:
        name = str(uuid4())
        created = self._protocol.send_request_async(
            types.WINDOW_WORK_DONE_PROGRESS_CREATE, types.WorkDoneProgressCreateParams(name)
        )
        with suppress(JsonRpcException, TimeoutError):
            await token.race(asyncio.wait_for(created, _CREATE_SECONDS))
            return name
        return None
