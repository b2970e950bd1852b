import json
import os
import uuid
from pathlib import Path

import pytest

from tests.real_agents.clis import Claude, Codex, Gemini, OldQwen, Qwen
from tests.real_agents.wire import OWN_TITLE, answer, question
from tests.support.client import exchange
from tests.support.model import TITLE
from tests.support.qwen import records, titles

pytestmark = [pytest.mark.agents, pytest.mark.timeout(900)]

NAME = "Zoo budget, ask Zoë"


def assert_history(request, *topics):
    said = [text for topic in topics for text in (question(topic), answer(topic))]
    assert [text for text in said if text not in request] == []
    assert sorted(said, key=request.rindex) == said


async def row_about(client, topic):
    def matching(rows):
        return [row for row in rows.values() if row.get("firstPrompt") == question(topic)]

    [row] = matching(await client.rows(matching))
    return row


async def dialog_of(client, row):
    page = await client.request("session/read", sessionId=row["sessionId"])
    return [{key: message[key] for key in ("role", "text")} for message in page["messages"]]


def dialog_about(*topics):
    return [message for topic in topics for message in exchange(question(topic), answer(topic))]


@pytest.mark.parametrize("kind", [Claude, Codex, Gemini, Qwen, OldQwen])
async def test_rename_is_listed_resumes_whole_and_leaves_continue_alone(install, serve, kind):
    agent = install(kind)
    agent.chat("walrus", "heron")
    agent.chat("otter")
    assert_history(agent.carry_on(), "otter")

    client = await serve()
    row = await row_about(client, "walrus")
    assert await dialog_of(client, row) == dialog_about("walrus", "heron")
    assert (await client.rename(row["sessionId"], title=NAME))["held"] is False

    agent.assert_lists(NAME)
    continued = agent.carry_on()
    assert_history(continued, "otter")
    assert question("walrus") not in continued
    assert_history(agent.resume(row["sessionId"]), "walrus", "heron")

    agent.assert_lists(NAME)
    await client.stop()
    row = await row_about(client := await serve(), "walrus")
    assert (row["title"], row["titleSource"], row["held"]) == (NAME, "manual", False)
    assert (await dialog_of(client, row))[:4] == dialog_about("walrus", "heron")


@pytest.mark.parametrize("kind", [Claude, Codex, Gemini, Qwen, OldQwen])
async def test_dialog_has_no_injected_text_and_outlasts_compaction(install, serve, project, kind):
    for name in ("AGENTS", "CLAUDE", "GEMINI", "QWEN"):
        (project / f"{name}.md").write_text("INJECTED instructions")
    (project / "notes.md").write_text("INJECTED notes\n" * 1500)
    agent, client = install(kind), await serve()
    terminal = agent.open()
    agent.ask(terminal, "walrus")
    with_file = f"See @notes.md and then: {question('heron')}"
    terminal.submit(with_file, lambda: answer("heron") in terminal.screen())
    agent.ask(terminal, "otter")
    agent.compact(terminal)
    agent.ask(terminal, "lynx")
    agent.quit(terminal)

    assert any("INJECTED" in json.dumps(call.body) for call in agent.model.calls)
    await client.rows(bool, query="lynx")
    assert await dialog_of(client, await row_about(client, "walrus")) == [
        *dialog_about("walrus"),
        *exchange(with_file, answer("heron")),
        *dialog_about("otter", "lynx"),
    ]
    assert await client.rows(query="injected") == {}


@pytest.mark.parametrize("kind", [Claude, Codex, Gemini])
async def test_rename_while_it_runs_is_written_at_once_and_kept(install, serve, kind):
    agent, client = install(kind), await serve()
    terminal = agent.open()
    agent.ask(terminal, "walrus")
    session_id = (await row_about(client, "walrus"))["sessionId"]
    if kind is not Gemini:
        await client.row(session_id, title=OWN_TITLE)
    assert (await client.row(session_id)).get("running") is (True if kind is Claude else None)

    assert (await client.rename(session_id, title=NAME))["held"] is False
    agent.ask(terminal, "heron")
    agent.quit(terminal)
    agent.assert_lists(NAME)
    assert_history(agent.resume(session_id), "walrus", "heron")
    row = await client.row(session_id)
    assert (row["title"], row["titleSource"]) == (NAME, "manual")
    assert not row.get("running")


async def test_regenerated_title_shows_over_claudes_own_rename(install, serve, other_model):
    agent = install(Claude)
    terminal = agent.open()
    agent.ask(terminal, "walrus")
    terminal.submit("/rename Typed inside", lambda: "renamed to" in terminal.screen())
    agent.quit(terminal)

    client = await serve(other_model.settings)
    row = await row_about(client, "walrus")
    assert (row["title"], row["titleSource"]) == ("Typed inside", "manual")
    await client.rename(row["sessionId"], auto=True)
    agent.assert_lists(TITLE)
    assert_history(agent.resume(row["sessionId"]), "walrus")
    agent.assert_lists(TITLE)


@pytest.mark.parametrize("kind", [Qwen, OldQwen])
async def test_qwen_resumes_a_session_that_we_titled(install, serve, other_model, kind):
    agent = install(kind)
    agent.env["QWEN_DISABLE_AUTO_TITLE"] = "1"
    client = await serve(other_model.settings)
    agent.chat("walrus", "heron")
    row = await row_about(client, "walrus")
    await client.row(row["sessionId"], title=TITLE, titleSource="auto", held=False)

    assert records(row["path"])[-1]["subtype"] == "custom_title"
    agent.assert_lists(TITLE)
    assert_history(agent.resume(row["sessionId"]), "walrus", "heron")


@pytest.mark.parametrize("kind", [Qwen, OldQwen])
async def test_qwen_resumes_a_fed_session(install, serve, other_model, kind):
    agent, session_id = install(kind), str(uuid.uuid4())
    agent.env["QWEN_RUNTIME_DIR"] = os.environ["TITLE_LSP_HOME"]
    client = await serve(other_model.settings)
    call = {"id": "call_7", "name": "read_file"}
    asked, answered = dialog_about("walrus")
    tool_turn = [
        {"role": "model", "parts": [{"functionCall": {**call, "args": {"file_path": "zoo.md"}}}]},
        {
            "role": "tool",
            "parts": [{"functionResponse": {**call, "response": {"output": "Tusks"}}}],
        },
    ]
    await client.turn(session_id, [asked, *tool_turn, answered])
    await client.title_of(session_id)
    await client.turn(session_id, dialog_about("heron"))
    await client.request("session/close", sessionId=session_id)

    agent.assert_lists(TITLE)
    request = agent.resume(session_id)
    assert_history(request, "walrus", "heron")
    assert "zoo.md" in request
    assert "Tusks" in request


@pytest.mark.parametrize("kind", [Qwen, OldQwen])
async def test_rename_while_qwen_runs_is_held_until_it_exits(install, serve, kind):
    agent, client = install(kind), await serve()
    terminal = agent.open()
    agent.ask(terminal, "walrus")
    row = await row_about(client, "walrus")
    older = {"customTitle": "Typed inside", "titleSource": "manual"}
    terminal.submit("/rename Typed inside", lambda: older in titles(row["path"]))

    assert (await client.rename(row["sessionId"], title=NAME))["held"] is True
    agent.ask(terminal, "heron")
    assert NAME not in [title["customTitle"] for title in titles(row["path"])]
    agent.quit(terminal)

    await client.row(row["sessionId"], title=NAME, titleSource="manual", held=False)
    agent.assert_lists(NAME)
    assert_history(agent.resume(row["sessionId"]), "walrus", "heron")


async def test_gemini_resumes_a_single_document_and_then_takes_its_title(install, serve):
    agent = install(Gemini)
    agent.chat("walrus")
    [recorded] = Path.home().glob(".gemini/tmp/*/chats/*.jsonl")
    header, *lines = records(recorded)
    document = {**header, "messages": [line for line in lines if "id" in line]}
    document["lastUpdated"] = document["messages"][-1]["timestamp"]
    recorded.with_suffix(".json").write_text(json.dumps(document, indent=2))
    recorded.unlink()

    client = await serve()
    session_id = (await row_about(client, "walrus"))["sessionId"]
    assert (await client.rename(session_id, title=NAME))["held"] is True
    assert_history(agent.resume(session_id), "walrus")
    await client.row(session_id, title=NAME, titleSource="manual", held=False)
    agent.assert_lists(NAME)
