"""The sessions that the real CLIs wrote, as they are and as files get mangled."""

import json
import os

import pytest

from tests.support.qwen import compact, records
from tests.support.recorded import EXPECTED, FOLDERS, install_recorded
from tests.support.transcripts import said

FILLER = "x" * 62_000
PADDING = {
    "qwen": {"type": "system", "subtype": "ui_telemetry", "systemPayload": {"text": FILLER}},
    "claude": {"type": "api-request-shape", "shape": {"system": FILLER}},
    "codex": {"type": "response_item", "payload": {"type": "reasoning", "content": FILLER}},
    "gemini": {"$set": {"memoryScratchpad": {"workflowSummary": FILLER}}},
}


@pytest.fixture(autouse=True)
def recorded(home):
    for folder in FOLDERS:
        install_recorded(home, folder)


def assert_as_expected(rows, home):
    assert rows.keys() == {session["id"] for session in EXPECTED}
    for session in EXPECTED:
        row = rows[session["id"]]
        for field in ("agent", "cwd", "title", "firstPrompt"):
            assert row.get(field) == session[field]
        assert row["path"] == str(home / session["file"])
        assert row["label"] == (session["title"] or row["label"]) != ""
        assert row["resume"][0] == session["agent"]
        assert row["resume"][-1] == session["id"]
        if session["titleSourceOnDisk"] or session["agent"] == "gemini":
            assert row.get("titleSource") == session["titleSource"]
        else:
            assert "titleSource" not in row
        on_disk = session["interactive"] if session["interactiveOnDisk"] else None
        assert row.get("interactive") is on_disk


async def everything(client):
    rows = await client.rows()
    return [(row, await client.request("session/read", sessionId=key)) for key, row in rows.items()]


async def test_all_21_list_as_expected(serve, home):
    assert len(EXPECTED) == 21
    assert_as_expected(await (await serve()).rows(), home)


def test_command_line_lists_the_same(cli, home):
    listed = json.loads(cli("list", "--all", "--json").stdout)["sessions"]
    assert_as_expected({row["sessionId"]: row for row in listed}, home)


async def test_padded_to_real_sizes(serve, home):
    for session in EXPECTED:
        path, padding = home / session["file"], compact(PADDING[session["agent"]])
        first, rest = path.read_bytes().split(b"\n", 1)
        path.write_bytes(first + b"\n" + padding * 2 + rest + padding * 2)
    assert_as_expected(await (await serve()).rows(), home)


async def test_every_agents_dialog_is_what_was_said(serve):
    client = await serve()
    prompt = "What does the project readme say about running tests?"
    with_tool_call = [session for session in EXPECTED if session["firstPrompt"] == prompt]
    assert len(with_tool_call) == 4
    for session in with_tool_call:
        assert said(await client.request("session/read", sessionId=session["id"])) == [
            {"role": "user", "text": prompt},
            {"role": "assistant", "text": "The readme says to run the tests with make test."},
        ]


def rewritten(path, **options):
    return "".join(json.dumps(record, **options) + "\n" for record in records(path)).encode()


MANGLINGS = {
    "crlf": lambda path: path.read_bytes().replace(b"\n", b"\r\n"),
    "byte-order mark": lambda path: b"\xef\xbb\xbf" + path.read_bytes(),
    "blank lines": lambda path: b"\n" + path.read_bytes().replace(b"\n", b"\n\n \t\n"),
    "half an emoji": lambda path: path.read_bytes().replace(b'Why?"', b'Why?\\ud83d"'),
    "torn end": lambda path: path.read_bytes() + path.read_bytes().splitlines()[-1][:-9],
    "torn character": lambda path: path.read_bytes() + '{"text":"😀'.encode()[:-2],
    "no last newline": lambda path: path.read_bytes().rstrip(),
    "spaced": lambda path: rewritten(path),
    "sorted keys": lambda path: rewritten(path, sort_keys=True, separators=(",", ":")),
    "unknown records": lambda path: path.read_bytes().replace(
        b"\n", b'\n{"type":"new-kind","payload":[],"message":7}\n[1]\n{"type":{}}\n'
    ),
}


async def test_mangled_files_give_the_same_rows_and_dialog(serve, home):
    before = await everything(client := await serve())
    await client.stop()
    paths = [*(home / s["file"] for s in EXPECTED), home / ".codex" / "session_index.jsonl"]
    clean = {path: (path.read_bytes(), path.stat()) for path in paths}
    for name, mangled in MANGLINGS.items():
        for path, (data, status) in clean.items():
            path.write_bytes(data)
            path.write_bytes(mangled(path))
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))  # It sets `expiresAt`.
        client = await serve(env={"TITLE_LSP_HOME": str(home / name)})
        assert await everything(client) == before, name
        await client.stop()


async def test_unreadable_files_hide_no_other(serve, home):
    for session in {session["agent"]: session for session in EXPECTED}.values():
        path = home / session["file"]
        named = path.name.replace(session["id"][:8], "{:08x}").format
        path.with_name(named(1)).write_bytes(bytes(range(256)) * 64)
        path.with_name(named(2)).write_bytes(b'{"a":' * 100_000)
        path.with_name(named(3)).mkdir()
        path.with_name(named(4)).symlink_to(path)
        os.mkfifo(path.with_name(named(5)))
        path.with_name(named(6)).touch(0)
    assert_as_expected(await (await serve()).rows(), home)
