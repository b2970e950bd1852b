"""One HTTP exchange, bounded in size. This loads httpx, so import it only to make a call."""

import json
import os
import ssl
import zlib
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import httpx
import socksio
import truststore

from title_lsp import __version__
from title_lsp.errors import ModelError
from title_lsp.providers.http.endpoint import Endpoint
from title_lsp.providers.http.exchange import Request

MAX_REPLY_BYTES = 1 << 20
_HEADERS = {
    "accept": "application/json",
    "accept-encoding": "identity",
    "content-type": "application/json",
    "user-agent": f"title-lsp/{__version__}",
}
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
_FAILURES = (
    httpx.HTTPError,
    httpx.InvalidURL,
    socksio.SOCKSError,
    OSError,
    UnicodeError,
    zlib.error,
)


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


class Transport:
    """Building one reads certificates and imports modules, so do it off the event loop."""

    def __init__(self, proxy: str | None) -> None:
        self._has_proxy = proxy is not None
        try:
            proxy_trust = _system_trust() if proxy and proxy.startswith("https:") else None
            self._client = httpx.AsyncClient(
                headers=_HEADERS,
                verify=_system_trust(),
                proxy=httpx.Proxy(proxy, ssl_context=proxy_trust) if proxy else None,
                trust_env=False,
                follow_redirects=False,
                timeout=None,  # httpx's timeouts restart with each byte. The caller sets one.
            )
        except (ValueError, httpx.InvalidURL):
            raise ModelError(
                "The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY cannot be used. Its URL must "
                "start with http://, https:// or socks5://.",
                needs_setup=True,
            ) from None

    async def send(self, endpoint: Endpoint, request: Request) -> Response:
        try:
            async with self._client.stream(
                "POST" if request.body else "GET",
                endpoint.url(request.path),
                headers=request.headers | endpoint.key_headers(),
                content=json.dumps(request.body).encode() if request.body else None,
            ) as response:
                body = await _read_body(response, endpoint.host)
                return Response(response.status_code, response.headers, body)
        except _FAILURES as error:
            cause = endpoint.quote(str(error)) or type(error).__name__
            raise ModelError(
                f"The call to {endpoint.host} failed: {cause}. {self._advice(endpoint, cause)}"
            ) from None

    async def aclose(self) -> None:
        await self._client.aclose()

    def _advice(self, endpoint: Endpoint, cause: str) -> str:
        if "certificate" in cause.lower():
            return "Add its issuer to the system's certificates, or name it in SSL_CERT_FILE."
        if self._has_proxy:
            return "It went through a proxy: check that, the proxy variables and baseUrl."
        if endpoint.is_loopback:
            return "Check that the server is running, and baseUrl."
        return "Check the network and baseUrl."


def _system_trust() -> ssl.SSLContext:
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # The stores of macOS and Windows do not read OpenSSL's variable.
    if bundle := os.environ.get("SSL_CERT_FILE"):
        # A stale variable must not stop a call that needs no certificate.
        with suppress(OSError):
            context.load_verify_locations(bundle)
    return context


async def _read_body(response: httpx.Response, host: str) -> bytes:
    # httpx would inflate a chunk whole, and 64 KiB of gzip can hold 64 MiB.
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += chunk
        if len(body) > MAX_REPLY_BYTES:
            break
    else:
        if response.headers.get("content-encoding", "").lower() in ("gzip", "deflate"):
            body[:] = zlib.decompressobj(_GZIP_OR_ZLIB).decompress(body, MAX_REPLY_BYTES + 1)
    if len(body) > MAX_REPLY_BYTES:
        raise ModelError(
            f"The reply from {host} is over 1 MiB. Check that baseUrl is a model endpoint.",
            status=response.status_code,
        )
    return bytes(body)
