"""Sends one prompt in one shape, and reads the reply."""

import asyncio
from typing import TYPE_CHECKING

from title_lsp.errors import ModelError
from title_lsp.providers.endpoint import Endpoint
from title_lsp.providers.exchange import Prompt, Reply, Shape, merged
from title_lsp.providers.faults import find_error, parse_json

if TYPE_CHECKING:
    from title_lsp.providers.transport import Transport


class ModelClient:
    def __init__(self) -> None:
        # Loopback has a transport of its own, which no proxy setting can divert or break.
        self._transports: dict[bool, Transport] = {}
        self._opening = asyncio.Lock()

    async def prepare(self, endpoint: Endpoint) -> "Transport":
        """Do the slow work of a first call, so that a caller can keep it out of its deadline."""
        endpoint.require_key()
        async with self._opening:
            if endpoint.is_loopback not in self._transports:
                transport = await asyncio.to_thread(_open_transport, endpoint)
                self._transports[endpoint.is_loopback] = transport
        return self._transports[endpoint.is_loopback]

    async def ask(self, endpoint: Endpoint, prompt: Prompt, shape: Shape) -> Reply:
        wire = endpoint.provider.wire
        request = wire.write(endpoint.model, prompt, shape)
        body = merged(request.body, shape.thinking[0] if shape.thinking else {})
        request = request._replace(body=merged(body, endpoint.extra_body))
        transport = await self.prepare(endpoint)
        response = await transport.post(endpoint, request)
        payload = parse_json(response.body)
        if error := find_error(endpoint, *response, payload):
            raise error
        reply = wire.read(payload)
        if reply is None:
            raise ModelError(
                f"What {endpoint.host} sent is not a model's reply. Check baseUrl, and the "
                "provider in fastModel.",
                status=response.status,
            )
        return reply

    async def aclose(self) -> None:
        while self._transports:
            await self._transports.popitem()[1].aclose()


def _open_transport(endpoint: Endpoint) -> "Transport":
    from title_lsp.providers.transport import Transport

    return Transport(use_proxies=not endpoint.is_loopback)
