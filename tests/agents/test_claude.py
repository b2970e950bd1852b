import os
import shutil

import pytest

from tests.support.claude import ClaudeSession
from tests.support.model import TITLE
from tests.support.qwen import PROMPT, REPLY
from tests.support.transcripts import dialog


@pytest.fixture
def session(project):
    return ClaudeSession(project).talk()


def shown(row):
    return row.get("title"), row.get("titleSource")


@pytest.mark.parametrize("mebibytes", [0, 1, 60, 70])
async def test_manual_title_beats_later_auto_ones(serve, model, session, mebibytes):
    session.title("First auto").manual_title("First name").manual_title("Typed in Claude")
    for _ in range(mebibytes):
        session.tool_output("x" * 2**20).title("Later auto")
    session.title("Last auto")
    client = await serve(model.settings)
    assert shown(await client.row(session.id)) == ("Typed in Claude", "manual")

    await client.rename(session.id, auto=True)
    written = {"type": "custom-title", "customTitle": TITLE, "sessionId": session.id}
    assert session.last_record() == written
    assert shown(await client.row(session.id)) == (TITLE, "auto")


async def test_regenerated_title_over_an_auto_one_stays_auto(serve, model, session):
    session.title("Made by Claude")
    await (await serve(model.settings)).rename(session.id, auto=True)
    assert session.last_record() == {"type": "ai-title", "aiTitle": TITLE, "sessionId": session.id}


async def test_choice_survives_claude_repeating_the_auto_title_it_replaced(serve, model, session):
    session.title("Made by Claude")
    client = await serve(model.settings)
    await client.rename(session.id, auto=True)
    session.title("Made by Claude").user("Albatross")
    await client.rows(lambda rows: session.id in rows, query="albatross")
    await client.row(session.id, title=TITLE, held=False)
    assert session.last_record()["aiTitle"] == TITLE


async def test_sidecar_counts_only_without_a_manual_record(serve, session):
    session.title("Made by Claude")
    client = await serve()
    await client.row(session.id)
    session.sidecar("In the sidecar")
    await client.title_of(session.id, title="In the sidecar", titleSource="manual")
    session.manual_title("In a record")
    await client.title_of(session.id, title="In a record")
    session.manual_title("")
    await client.row(session.id, title="Made by Claude", titleSource="auto")


async def test_regenerated_title_outranks_the_sidecar(serve, model, session):
    session.sidecar("In the sidecar")
    await (await serve(model.settings)).rename(session.id, auto=True)
    assert session.last_record()["customTitle"] == TITLE


async def test_rename_in_claude_wins_against_a_call_in_flight(serve, model, project):
    model.holding = True
    client = await serve(model.settings)
    session = ClaudeSession(project).talk()
    call = await model.call()
    session.manual_title("Typed in Claude")
    await call.closed()
    assert shown(await client.row(session.id)) == ("Typed in Claude", "manual")


async def test_running_session_is_marked_and_still_written(serve, session):
    entry = session.register()
    client = await serve()
    assert (await client.row(session.id))["running"] is True
    assert (await client.rename(session.id, title="Mine"))["held"] is False
    entry.unlink()
    assert (await client.row(session.id))["running"] is False


async def test_headless_until_someone_joins_it(serve, project):
    session = ClaudeSession(project, entrypoint="sdk-cli").talk()
    client = await serve()
    assert (await client.row(session.id))["interactive"] is False
    session.entrypoint = "cli"
    session.talk()
    await client.row(session.id, interactive=True)


async def test_subagents_are_not_sessions(serve, session, project):
    nested = session.path.with_suffix("") / "subagents"
    nested.mkdir(parents=True)
    shutil.copy(session.path, nested / "agent-a1.jsonl")
    shutil.copy(session.path, session.path.with_name("agent-a2.jsonl"))
    ClaudeSession(project).user(isSidechain=True).assistant(isSidechain=True)
    assert list(await (await serve()).rows()) == [session.id]


async def test_dialog_is_what_was_typed_and_said(serve, session):
    for flag in ("isMeta", "isCompactSummary", "isSidechain"):
        session.user("HIDDEN", **{flag: True})
    session.user("HIDDEN", origin={"kind": "task-notification"})
    session.assistant("HIDDEN", isApiErrorMessage=True).assistant("HIDDEN", model="<synthetic>")
    session.add(type="system", subtype="local_command", content="HIDDEN")
    queued = {"type": "queued_command", "prompt": "Typed meanwhile", "commandMode": "prompt"}
    session.add(attachment=queued, type="attachment")
    session.add(attachment={**queued, "commandMode": "task-notification"}, type="attachment")
    session.blocks({"type": "thinking", "thinking": "HIDDEN"}, {"type": "text", "text": "Noted"})
    assert await dialog(await serve(), session) == [PROMPT, REPLY, "Typed meanwhile", "Noted"]


async def test_folder_is_where_the_session_began(serve, session, project):
    session.cwd = str(project / "src")
    session.talk()
    row = await (await serve()).row(session.id)
    assert (row["cwd"], row["gitBranch"]) == (str(project), "main")


@pytest.mark.parametrize("write_back", [True, False])
async def test_stale_copy_in_another_project_does_not_undo_a_choice(
    serve, model, session, write_back
):
    copy = session.path.parents[1] / "-old-name" / session.path.name
    copy.parent.mkdir()
    shutil.copy(session.manual_title("First name").path, copy)
    os.utime(copy, (1e9, 1e9))
    session.talk("Later work").manual_title("Second name")
    client = await serve({**model.settings, "writeBack": write_back})
    await client.row(session.id)
    await client.rename(session.id, auto=True)
    await client.stop()
    assert shown(await (await serve()).row(session.id)) == (TITLE, "auto")
