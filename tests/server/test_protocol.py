import json
import re
from unittest.mock import ANY

import pytest

from tests.support.client import EXCHANGE, refusal
from tests.support.qwen import fed_path, records
from tests.support.wire import Wire, frame, request

TURN = {"sessionId": "s1", "messages": EXCHANGE}


@pytest.mark.parametrize("arguments", [[], ["--stdio"], ["serve"], ["serve", "--stdio"]])
async def test_each_spelling_serves_and_announces_the_extension(serve, arguments):
    capabilities = (await serve(command=["title-lsp", *arguments])).initialized.capabilities
    assert capabilities.experimental == {"sessionTitles": {"version": 1}}
    assert capabilities.workspace.workspace_folders.change_notifications
    assert sorted(capabilities.execute_command_provider.commands) == [
        f"title-lsp.{name}" for name in ("list", "rename", "renameAuto", "titleAll")
    ]


async def test_bad_params_name_the_field(serve):
    client = await serve()
    for method, params, field in [
        ("turn", {"messages": []}, "sessionId"),
        *(
            ("turn", {**TURN, "sessionId": bad}, "sessionId")
            for bad in ("../x", "A", "latest", "a\n")
        ),
        ("turn", {**TURN, "sessionId": "a" * 129}, "sessionId"),
        ("turn", {**TURN, "messages": [{"role": "boss", "text": ""}]}, "messages.0.role"),
        ("turn", {**TURN, "messages": [{"role": "user"}]}, "text"),
        ("turn", {**TURN, "messages": [{"role": "user", "parts": [{"text": 1}]}]}, "parts.0"),
        ("turn", {**TURN, "cwd": "relative"}, "cwd"),
        ("turn", {**TURN, "interactive": "no"}, "interactive"),
        ("rename", {"sessionId": "s1"}, "title"),
        ("rename", {"sessionId": "s1", "auto": False}, "auto"),
        ("rename", {"sessionId": "s1", "title": "x", "args": "y"}, "args"),
        ("list", {"scope": "world"}, "scope"),
        *(("list", {"limit": bad}, "limit") for bad in (0, 1001, "5", True)),
        ("list", {"query": "x" * 1001}, "query"),
        ("list", {"cursor": "nonsense"}, "cursor"),
        ("read", {"sessionId": 7}, "sessionId"),
        ("close", {}, "sessionId"),
    ]:
        error = await refusal(client.request(f"session/{method}", **params))
        assert (error.code, error.data) == (-32602, {"reason": "invalid_params"})
        assert field in error.message
        assert not {"boss", "world"} & set(re.findall(r"\w+", error.message))
    assert await client.rows() == {}


def test_every_request_gets_a_reply():
    with Wire(initialize=False) as wire:
        assert wire.ask("session/list")["error"]["code"] == -32002
        assert wire.ask("initialize", {})["error"]["code"] == -32602
        opened = wire.ask("initialize", {"capabilities": {}, "rootUri": 5})["result"]
        assert opened["capabilities"] == {
            "textDocumentSync": {"openClose": False, "change": 0},
            "executeCommandProvider": {"commands": ANY, "workDoneProgress": True},
            "workspace": {"workspaceFolders": {"supported": True, "changeNotifications": True}},
            "experimental": {"sessionTitles": {"version": 1}},
        }
        assert wire.ask("initialize", {"capabilities": {}})["error"]["code"] == -32600
        for params in (None, [], {"unknown": {"jsonrpc": "2.0"}, "scope": None}):
            assert wire.ask("session/list", params)["result"]["sessions"] == []
        assert wire.ask("session/list", "text")["error"]["code"] == -32602
        assert wire.ask("workspace/executeCommand", {"command": "title-lsp.list"})["result"]
        assert wire.ask("workspace/executeCommand")["error"]["code"] == -32602
        for method in ("textDocument/hover", "workspace/symbol"):
            assert wire.ask(method, {})["error"]["code"] == -32601
        for body, code in [
            (b'{"jsonrpc":"2.0","id":1,"method":"session/list","params":{oops}}', -32700),
            (b'{"jsonrpc":"2.0","id":1,"method":"session/list","params":{"x":NaN}}', -32700),
            (b'{"id":1,"method":"session/list"}', -32600),
        ]:
            wire.send(frame(body))
            assert wire.reply()["error"]["code"] == code
        for body, code in [(b"{oops", -32700), (b"\xff\xfe", -32700), (b"[]", -32600)]:
            wire.send(frame(body))
            reply = wire.reply()
            assert (reply["id"], reply["error"]["code"]) == (None, code)
        wire.send(frame(b'{"jsonrpc":"2.0","id":9,"result":1}'))
        for method in (
            "$/cancelRequest",
            "workspace/didChangeConfiguration",
            "textDocument/didOpen",
        ):
            wire.send(frame({"jsonrpc": "2.0", "method": method, "params": 1}))
        wire.send(request(2, "session/list").replace(b"Content-Length", b"content-length"))
        assert wire.reply()["id"] == 2
        assert wire.ask("shutdown")["result"] is None
        assert wire.ask("session/list")["error"]["code"] == -32600
        wire.send(frame({"jsonrpc": "2.0", "method": "exit"}))
        assert wire.process.wait() == 0
        assert {note["method"] for note in wire.notifications} <= {"session/listChanged"}


def test_exit_without_shutdown_is_a_failure():
    with Wire() as wire:
        wire.send(frame({"jsonrpc": "2.0", "method": "exit"}))
        assert wire.process.wait() == 1


def test_what_was_sent_before_the_end_of_input_is_stored():
    with Wire(initialize=False) as wire:
        wire.send(
            request(1, "initialize", {"capabilities": {}})
            + request(2, "session/turn", TURN)
            + request(3, "session/rename", {"sessionId": "s1", "title": "Mine"})
        )
        wire.process.stdin.close()
        assert all("result" in wire.reply() for _ in range(3))
        assert wire.process.wait() == 0
    assert "Mine" in json.dumps(records(fed_path())[2])


async def test_indexer_imports_nothing_from_the_project(serve, project, monkeypatch):
    (project / "json.py").write_text("open('ran', 'w')")
    monkeypatch.chdir(project)
    await (await serve()).rows()
    assert not (project / "ran").exists()
