import json
from pathlib import Path

import pytest

from tests.support.client import exchange
from tests.support.model import TITLE
from tests.support.qwen import QwenSession, titles
from tests.support.transcripts import said

pytestmark = pytest.mark.windows


async def test_server_lists_searches_and_titles(serve, project, model):
    session = QwenSession(project).talk(reply="结账页面加载很慢")
    QwenSession(f"{project}ping").talk()
    client = await serve(model.settings)
    assert list(await client.rows(scope="workspace")) == [session.id]
    found = await client.request("session/search", query="结账")
    assert [row["sessionId"] for row in found["sessions"]] == [session.id]
    assert (await client.rename(session.id, auto=True))["held"] is False
    assert titles(session.path)[-1]["customTitle"] == TITLE


async def test_installed_agent_titles_a_new_reply_that_polling_finds(
    serve, project, home, install_program
):
    stand_in = Path(__file__).parents[1] / "providers/agent_stand_in.py"
    install_program("claude", stand_in.read_text("utf-8"), "claude")
    (home / "plan.json").write_text(json.dumps({"says": json.dumps({"title": TITLE})}))
    session = QwenSession(project).user()
    client = await serve({"fastModel": "agent:claude"}, env={"WATCHFILES_FORCE_POLLING": "1"})
    await client.row(session.id)
    session.assistant()
    await client.title_of(session.id, title=TITLE)
    arguments = json.loads((home / "call.json").read_text())["arguments"]
    assert arguments[arguments.index("--tools") + 1] == ""
    assert [path.name for path in home.glob("title-lsp/cache/agent-calls/*")] == ["empty"]


async def test_any_fed_id_is_a_session_of_its_own(serve, model):
    ids = ["con", "nul", "aux.1", "com1", "lpt9.a.b", "plain", "plain."]
    client = await serve(model.settings)
    for session_id in ids:
        await client.turn(session_id, exchange(f"Fix the cart of {session_id}"))
        await client.title_of(session_id, title=TITLE)
        await client.request("session/mark", sessionId=session_id, pinned=True)
    await client.stop()

    client = await serve()
    assert (await client.rows()).keys() == set(ids)
    for session_id in ids:
        dialog = said(await client.request("session/read", sessionId=session_id))
        assert dialog == exchange(f"Fix the cart of {session_id}")


async def test_damaged_index_is_replaced_while_a_server_has_it_open(serve, cli, project, home):
    session = QwenSession(project).talk()
    client = await serve()
    await client.row(session.id)
    [index] = home.glob("title-lsp/cache/*.db")
    for path in (index, index.with_name(f"{index.name}-wal")):
        with path.open("r+b") as file:
            file.write(b"damage" * (path.stat().st_size // 6))
    listed = cli("list")
    assert (listed.stderr, session.id[:8] in listed.stdout) == ("", True)
    await client.rename(session.id, title="Mine")
    await client.row(session.id, title="Mine")
