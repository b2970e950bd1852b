import asyncio
import gzip
import itertools
import json
import shutil
import socket
import ssl
import subprocess
import time

import pytest

from tests.providers.replies import chat
from tests.support.model import TITLE, Reply
from title_lsp.errors import ModelError
from title_lsp.providers.http.exchange import Request
from title_lsp.providers.http.transport import Transport
from title_lsp.providers.targets import resolve_target
from title_lsp.settings import Settings

MIB = 1 << 20
GZIP = {"content-encoding": "gzip"}


def padded(size):
    return json.dumps(chat().body).encode().rjust(size)


async def test_a_reply_of_exactly_the_limit(ask, model):
    model.script = [Reply(padded(MIB)), Reply(gzip.compress(padded(MIB)), headers=GZIP)]
    assert [await ask(), await ask()] == [TITLE, TITLE]


@pytest.mark.parametrize(
    "reply",
    [
        lambda call: Reply(padded(MIB + 1)),
        lambda call: Reply(gzip.compress(padded(50 * MIB), 1), headers=GZIP),
        lambda call: Reply(itertools.repeat(b" " * 65536)),
    ],
    ids=["plain", "compressed", "endless"],
)
async def test_a_reply_over_the_limit(ask, model, reply):
    model.default = reply
    with pytest.raises(ModelError, match="over 1 MiB"):
        await ask()
    assert len(model.calls) == 1


async def test_a_call_can_be_cancelled_at_every_step_of_connecting():
    transport = Transport(None)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        endpoint = resolve_target(Settings(fast_model="compatible:tiny", base_url=url))
        for steps in range(30):
            call = asyncio.create_task(transport.send(endpoint, Request("/", {}, {"a": 1})))
            for _ in range(steps):
                await asyncio.sleep(0)
            call.cancel()
            await asyncio.wait([call], timeout=30)
            assert call.cancelled()
    await transport.aclose()


async def test_broken_compression(ask, model):
    model.default = Reply(b"not gzip", headers=GZIP)
    with pytest.raises(ModelError, match="failed"):
        await ask()


async def test_a_model_that_drips_for_ever_meets_the_deadline(ask, model):
    def drip():
        while True:
            yield b"\n"
            time.sleep(0.01)

    model.default = Reply(drip())
    with pytest.raises(ModelError, match="Raise timeoutSeconds") as raised:
        await ask(timeout_seconds=1)
    assert raised.value.status is None
    [call] = model.calls
    await call.closed()


async def test_a_server_that_is_not_running(ask):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(ModelError, match="server is running") as raised:
            await ask(base_url=f"http://127.0.0.1:{unused.getsockname()[1]}")
    assert raised.value.status is None


async def test_a_redirect_is_not_followed(ask, model, other_model):
    model.default = Reply(b"", 307, {"location": f"{other_model.url}/chat/completions"})
    with pytest.raises(ModelError, match="Redirects are not followed"):
        await ask()
    assert other_model.calls == []


@pytest.fixture
def private_authority(model, tmp_path):
    """Puts `model` behind TLS, and gives the certificate of the authority that vouches for it."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    new = "openssl req -x509 -days 2 -nodes -newkey rsa:2048"
    for options in (
        "-subj /CN=authority -keyout ca.key -out ca.pem -addext keyUsage=keyCertSign",
        "-subj /CN=model -keyout model.key -out model.pem -CA ca.pem -CAkey ca.key"
        " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run(f"{new} {options}".split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "model.pem", tmp_path / "model.key")
    model._server.socket = context.wrap_socket(model._server.socket, server_side=True)
    model.url = model.url.replace("http:", "https:")
    return tmp_path / "ca.pem"


async def test_a_private_authority_can_be_trusted(ask, private_authority, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(private_authority))
    assert await ask() == TITLE


@pytest.mark.usefixtures("private_authority")
async def test_an_unknown_authority_gets_nothing(ask, model):
    with pytest.raises(ModelError, match="SSL_CERT_FILE"):
        await ask()
    assert model.calls == []
