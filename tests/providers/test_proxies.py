import asyncio
import socket
from urllib.parse import urlsplit

import pytest

from tests.support.model import TITLE
from title_lsp.errors import ModelError
from title_lsp.providers.http.proxies import proxy_for

REMOTE = "http://model.invalid/v1"


@pytest.fixture
def only_loopback(monkeypatch):
    """If the proxy were passed over, the test fails here and not in a name lookup."""
    resolve = socket.getaddrinfo

    def guarded(host, *args, **options):
        assert host in ("127.0.0.1", b"127.0.0.1")
        return resolve(host, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "http_proxy", "ALL_PROXY"])
@pytest.mark.usefixtures("only_loopback")
async def test_a_remote_host_is_reached_through_the_proxy(ask, other_model, monkeypatch, variable):
    monkeypatch.setenv(variable, other_model.url.removesuffix("/v1"))
    assert await ask(base_url="http://model.invalid/v1") == TITLE
    assert other_model.calls[0].path == "http://model.invalid/v1/chat/completions"


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
async def test_loopback_never_goes_through_a_proxy(ask, model, other_model, monkeypatch, host):
    monkeypatch.setenv("HTTP_PROXY", other_model.url.removesuffix("/v1"))
    await ask(base_url=model.url.replace("127.0.0.1", host))
    assert (len(model.calls), other_model.calls) == (1, [])


@pytest.mark.usefixtures("only_loopback")
async def test_an_unusable_proxy_is_named_and_spares_loopback(ask, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "gopher://ann:" + "hunter2@127.0.0.1:9")
    with pytest.raises(ModelError, match="ALL_PROXY") as raised:
        await ask(base_url="http://model.invalid/v1")
    assert "hunter2" not in str(raised.value)
    assert await ask() == TITLE


@pytest.fixture
async def socks(model):
    """A SOCKS 5 server that leads only to `model`. Gives its address and what it was asked."""
    asked = []

    async def relay(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    async def serve(reader, writer):
        async def counted():
            return await reader.readexactly((await reader.readexactly(1))[0])

        assert await reader.readexactly(1) == b"\5"
        if 2 in await counted():
            writer.write(b"\5\2")
            await reader.readexactly(1)
            asked.extend([await counted(), await counted()])
            writer.write(b"\1\0")
        else:
            writer.write(b"\5\0")
        assert await reader.readexactly(4) == b"\5\1\0\3"
        asked.append(await counted())
        await reader.readexactly(2)
        back, onward = await asyncio.open_connection("127.0.0.1", urlsplit(model.url).port)
        writer.write(b"\5\0\0\1" + bytes(6))
        await asyncio.gather(relay(reader, onward), relay(back, writer))

    async with await asyncio.start_server(serve, "127.0.0.1") as server:
        yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}", asked


@pytest.mark.parametrize(
    ("start", "credentials"),
    [("socks5://", []), ("socks5h://", []), ("socks://", []), ("socks5://a:b@", [b"a", b"b"])],
)
@pytest.mark.usefixtures("only_loopback")
async def test_a_socks_proxy(ask, socks, monkeypatch, start, credentials):
    address, asked = socks
    monkeypatch.setenv("all_proxy", f"{start}{address}/")
    monkeypatch.setenv("no_proxy", "localhost,127.0.0.0/8,[::1],::1,fd00::/8")
    assert await ask(base_url=REMOTE) == TITLE
    assert asked == [*credentials, b"model.invalid"]


@pytest.mark.usefixtures("only_loopback")
async def test_a_proxy_that_does_not_speak_socks(ask, monkeypatch):
    async def refuse(reader, writer):
        await reader.read(3)
        writer.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")
        writer.close()

    async with await asyncio.start_server(refuse, "127.0.0.1") as server:
        monkeypatch.setenv("all_proxy", f"socks5://127.0.0.1:{server.sockets[0].getsockname()[1]}")
        with pytest.raises(ModelError, match="through a proxy"):
            await ask(base_url=REMOTE)


@pytest.mark.usefixtures("only_loopback")
async def test_only_the_proxy_in_use_must_be_usable(ask, other_model, monkeypatch):
    monkeypatch.setenv("all_proxy", "socks4://127.0.0.1:9")
    monkeypatch.setenv("http_proxy", urlsplit(other_model.url).netloc)
    assert await ask(base_url=REMOTE) == TITLE


@pytest.mark.parametrize(
    ("exceptions", "direct", "proxied"),
    [
        ("corp.test", "corp.test llm.corp.test LLM.Corp.Test.", "mycorp.test corp.test.invalid"),
        (".corp.test, *.lab.test", "llm.corp.test llm.lab.test", "other.test"),
        ("a.test:8443 b.test:443", "a.test:8443 b.test", "a.test b.test:8443"),
        ("https://a.test,http://b.test", "a.test", "b.test"),
        ("192.0.2.0/25,192.0.2.200", "192.0.2.7 192.0.2.200:81", "192.0.2.201 a.test [fd00::1]"),
        ("fd00::/8", "[fd12::1]:8000", "[2001:db8::1] 192.0.2.7 a.test"),
        ("[fd00::]/8", "[fd12::1]", "[2001:db8::1]"),
        ("[fd00::1],fd00::2,[fd00::3]:81", "[fd00:0::1] [fd00::2] [fd00::3]:81", "[fd00::3]"),
        ("a.test,*", "b.test 192.0.2.7", ""),
        ("<local>,[,:,::/999,a.test:port,.,,", "", "a.test [fd00::1]"),
    ],
)
def test_no_proxy(monkeypatch, exceptions, direct, proxied):
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:9")
    monkeypatch.setenv("NO_PROXY", exceptions)
    hosts = [*direct.split(), *proxied.split()]
    assert [host for host in hosts if proxy_for(urlsplit(f"https://{host}"))] == proxied.split()
