import os
import stat
from pathlib import Path

from tests.support.client import EXCHANGE, exchange, reason
from tests.support.qwen import QwenSession, assert_whole, compact, fed_path, records, titles
from tests.support.transcripts import said

MINE = {"customTitle": "Mine", "titleSource": "manual"}


async def test_turn_is_stored_in_qwen_codes_format_and_layout(serve, home):
    client = await serve()
    call = {"functionCall": {"name": "mcp", "args": {"jsonrpc": "2.0", "from": 1, "_meta": {}}}}
    response = {"functionResponse": {"name": "mcp", "response": {"type_name": "a-b"}}}
    messages = [
        EXCHANGE[0],
        {"role": "model", "parts": [call]},
        {"role": "tool", "parts": [response]},
    ]
    await client.turn(messages=messages, cwd="/srv/café 😀")

    assert fed_path() == home / "title-lsp/projects/-srv-caf----/chats/s1.jsonl"
    stored = records(fed_path())
    assert [(r["type"], r["message"]["role"]) for r in stored] == [
        ("user", "user"),
        ("assistant", "model"),
        ("tool_result", "user"),
    ]
    assert [r["message"]["parts"] for r in stored[1:]] == [[call], [response]]
    assert {(r["sessionId"], r["cwd"], r["titleLsp"]["format"]) for r in stored} == {
        ("s1", "/srv/café 😀", 1)
    }
    assert_whole(fed_path())


async def test_session_keeps_its_file_whichever_folder_a_later_turn_names(serve, project):
    await (await serve()).turn()
    other = await serve(folders=[])
    await other.turn(cwd="/elsewhere")
    assert len(records(fed_path())) == 4
    assert (await other.row())["cwd"] == str(project)


async def test_resent_message_is_skipped_also_by_another_server(serve):
    first, second = await serve(), await serve()
    messages = [{**message, "id": f"m{n}"} for n, message in enumerate(EXCHANGE * 2)]
    await first.turn(messages=[messages[0], messages[0], messages[1]])
    assert await second.turn(messages=messages[:2]) == "no_reply"
    await second.turn(messages=messages[:3])
    await first.turn(messages=messages)
    assert [r["titleLsp"]["messageId"] for r in records(fed_path())] == ["m0", "m1", "m2", "m3"]
    assert_whole(fed_path())


async def test_session_with_no_message_can_be_named(serve, project):
    client = await serve()
    assert await client.turn(messages=[]) == "no_reply"
    assert await client.rows() == {}
    await client.rename(title="Mine")
    assert (await client.row())["cwd"] == str(project)


async def test_turn_for_a_found_session_is_read_only(serve, project):
    client = await serve()
    session = QwenSession(project).talk()
    before = session.path.read_bytes()
    assert await reason(client.turn(session.id)) == "read_only"
    assert session.path.read_bytes() == before


async def test_title_stays_near_the_end(serve):
    client = await serve()
    await client.turn()
    await client.rename(title="Mine")
    for _ in range(10):
        await client.turn(messages=exchange("More", "x" * 10_000))
        data = fed_path().read_bytes()
        assert len(data) - data.rindex(b'"custom_title"') < 33 * 1024
    assert titles(fed_path()) == [MINE] * 3
    assert len(client.titles) == 1
    assert_whole(fed_path())


async def test_close_and_shutdown_repeat_the_title_that_is_on_disk(serve):
    client = await serve()
    await client.turn()
    await client.rename(title="Mine")
    last = records(fed_path())[-1]
    legacy = {"customTitle": "From elsewhere"}
    with fed_path().open("ab") as file:
        file.write(
            compact(last | {"uuid": "u", "parentUuid": last["uuid"], "systemPayload": legacy})
        )

    await client.request("session/close", sessionId="s1")
    assert titles(fed_path()) == [MINE, legacy, legacy]
    await client.turn()
    await client.lsp.shutdown_async(None)
    assert records(fed_path())[-1]["systemPayload"] == legacy
    await client.stop()
    assert titles(fed_path()) == [MINE, legacy, legacy, legacy]
    assert_whole(fed_path())


async def test_turn_after_a_torn_line_loses_nothing(serve):
    client = await serve()
    await client.turn()
    with fed_path().open("ab") as file:
        file.write(b'{"uuid":"torn","parentUuid":"')
    await client.turn()
    assert len(records(fed_path())) == 4
    assert_whole(fed_path())


async def test_read_pages_the_visible_dialog(serve):
    client = await serve()
    parts = [{"text": "Hmm", "thought": True}, {"text": "Two\x1b[2J"}, {"text": "\nlines"}]
    await client.turn(
        messages=[
            {"role": "user", "text": "Half an emoji \ud83d"},
            {"role": "tool", "text": "output"},
            {"role": "assistant", "parts": parts},
            {"role": "user", "text": "Third"},
        ]
    )
    first = await client.request("session/read", sessionId="s1", limit=2)
    assert said(first) == [
        {"role": "user", "text": "Half an emoji \ufffd"},
        {"role": "assistant", "text": "Two\nlines"},
    ]
    rest = await client.request("session/read", sessionId="s1", cursor=first["nextCursor"])
    assert (said(rest), "nextCursor" in rest) == ([{"role": "user", "text": "Third"}], False)


async def test_our_files_are_the_users_alone_and_in_the_usual_folders(serve, model, home):
    del os.environ["TITLE_LSP_HOME"]
    client = await serve(model.settings)
    await client.turn()
    await client.title_of()
    assert (home / ".local/share/title-lsp/ledger.db").is_file()
    ours = [path for path in home.rglob("*") if "title-lsp" in path.relative_to(home).parts]
    assert Path(home, ".cache/title-lsp") in ours
    assert [path for path in ours if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
