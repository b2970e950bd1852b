import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.gemini import AFTER_SUMMARY, GeminiSession
from tests.support.qwen import PROMPT, REPLY, compact, records
from tests.support.transcripts import dialog, now
from title_lsp.agents.gemini import Gemini, chat


@pytest.fixture
def session(project):
    return GeminiSession(project).talk()


def register(session, project):
    (session.base / "projects.json").write_text(json.dumps({"projects": {str(project): "shop"}}))


EDITS = {
    "repeated id": (lambda m: {**m[2], "content": "Edited"}, [PROMPT, REPLY, "Edited", "Done"]),
    "rewind": (lambda m: {"$rewindTo": m[2]["id"]}, [PROMPT, REPLY]),
    "patch": (
        lambda m: {"$patch": {"id": m[2]["id"], "content": [{"text": "Edited"}]}},
        [PROMPT, REPLY, "Edited", "Done"],
    ),
    "updates": (
        lambda m: {"$patch": {"updates": [{"id": m[2]["id"], "content": "Edited"}]}},
        [PROMPT, REPLY, "Edited", "Done"],
    ),
    "removal and order": (
        lambda m: {"$patch": {"removeIds": [m[2]["id"]], "orderIds": [m[1]["id"]]}},
        [PROMPT, "Done", REPLY],
    ),
    "all messages": (lambda m: {"$set": {"messages": [m[0], m[3]]}}, [PROMPT, "Done"]),
}


@pytest.mark.parametrize("edit", EDITS)
async def test_edits_are_replayed_live_and_trigger_nothing(serve, model, session, project, edit):
    make, expected = EDITS[edit]
    session.talk("Albatross", "Done")
    client = await serve(model.settings)
    await client.rows(lambda rows: session.id in rows, query="albatross")
    session.record(make(session.messages))
    await client.rows(lambda rows: not rows, query="albatross")
    assert await dialog(client, session) == expected

    await client.title_of(GeminiSession(project).talk("A new request").id)
    assert len(model.calls) == 1


async def test_rewind_at_the_end_of_a_large_file(serve, session):
    session.talk("Albatross", "Done")
    for _ in range(5):
        session.tool_output("x" * 2**20)
    session.record({"$rewindTo": session.messages[2]["id"]})
    client = await serve()
    assert (list(await client.rows()), await client.rows(query="albatross")) == ([session.id], {})


def test_ordinary_append_does_not_replay_the_file(session, monkeypatch):
    for number in range(100):
        session.talk(f"Question {number}")
    reading = Gemini().read(str(session.path), None)
    assert len(reading.cursor) < 3000
    monkeypatch.delattr(chat, "Dialog")
    for _ in range(20):
        session.user("More").tool_output("Output", said="Looking").title("Summary")
        reading = Gemini().read(str(session.path), reading.cursor)
        assert [entry.text for entry in reading.entries] == ["More", "Looking"]


def test_patch_that_changes_nothing_visible_does_not_start_over(session):
    before = Gemini().read(str(session.path), None)
    parts = [{"text": "Hmm", "thought": True}, {"text": REPLY}]
    session.record({"$patch": {"updates": [{"id": session.messages[1]["id"], "content": parts}]}})
    after = Gemini().read(str(session.user("More").path), before.cursor)
    assert (after.start, [entry.text for entry in after.entries]) == (2, ["More"])


IDS = st.integers(0, 24).map(str)
TEXTS = st.sampled_from(["", "One", "Two", AFTER_SUMMARY])
MESSAGES = st.builds(
    lambda key, kind, text: {
        "id": key,
        "timestamp": f"2026-12-25T15:00:{int(key):02}.000Z",
        "type": kind,
        "content": text,
    },
    IDS,
    st.sampled_from(["user", "gemini", "info"]),
    TEXTS,
)
CHANGES = st.one_of(
    st.fixed_dictionaries({"$rewindTo": IDS}),
    st.builds(lambda key, text: {"$patch": {"id": key, "content": text}}, IDS, TEXTS),
    st.builds(lambda ids: {"$patch": {"removeIds": ids[:1], "orderIds": ids}}, st.lists(IDS)),
    st.builds(lambda messages: {"$set": {"messages": messages}}, st.lists(MESSAGES)),
)


@given(st.lists(st.lists(MESSAGES, max_size=30) | st.lists(CHANGES, max_size=2), max_size=12))
def test_reading_in_steps_equals_reading_at_once(project, appends):
    session = GeminiSession(project)
    source, ref = Gemini(), str(session.path)
    grown = source.read_all(ref)
    for added in appends:
        session.write(b"".join(map(compact, added)))
        whole, grown = source.read_all(ref), source.read_all(ref, grown)
        assert grown.entries == whole.entries
        assert grown.summary.updated_at == whole.summary.updated_at


async def test_dialog_is_what_the_screen_showed(serve, session):
    session.user("/about").user("?").add("info", "HIDDEN")
    session.user("Explain @a.py", "HIDDEN", displayContent=[{"text": "Explain @a.py"}])
    session.record({"$patch": {"id": session.messages[-1]["id"], "content": "HIDDEN"}})
    assert await dialog(await serve(), session) == [PROMPT, REPLY, "Explain @a.py"]


async def test_compression_shows_no_summary_and_hides_no_turn(serve, session):
    session.talk("Go on", "Done").talk("Go on", "Done")
    client = await serve()
    await client.row(session.id)
    session.compress("Summary: HIDDEN", keeping=2).talk("More", "Sure")
    session.compress("<scratchpad>HIDDEN</scratchpad>", keeping=2).talk("Albatross", "Yes")
    await client.rows(lambda rows: session.id in rows, query="albatross")

    said = [PROMPT, REPLY, "Go on", "Done", "Go on", "Done", "More", "Sure", "Albatross", "Yes"]
    assert await dialog(client, session) == said
    assert (await client.rows(query="coupon"))[session.id]["firstPrompt"] == PROMPT
    assert await client.rows(query="hidden") == {}
    session.record({"$rewindTo": session.messages[2]["id"]})
    assert await dialog(client, session) == said[:6]


async def test_write_sets_the_summary_and_not_the_time(serve, session):
    before = session.path.read_bytes()
    await (await serve()).rename(session.id, title="Mine")
    assert session.path.read_bytes() == before + b'{"$set":{"summary":"Mine"}}\n'


async def test_empty_file_with_the_same_id_does_not_undo_a_choice(serve, session, project):
    GeminiSession(project, sessionId=session.id).user("<session_context>Linux</session_context>")
    client = await serve()
    await client.rename(session.id, title="Mine")
    await client.stop()
    row = await (await serve()).row(session.id)
    assert (row["path"], row["titleSource"]) == (str(session.path), "manual")


async def test_subagents_are_not_sessions(serve, session, project):
    GeminiSession(project, kind="subagent").talk()
    nested = GeminiSession(project).talk()
    (session.path.parent / session.id).mkdir()
    nested.path.rename(session.path.parent / session.id / nested.path.name)
    assert list(await (await serve()).rows()) == [session.id]


async def test_folder_is_looked_up_once_gemini_registers_it(serve, project):
    session = GeminiSession(project, hashed=True).talk()
    client = await serve()
    assert (await client.row(session.id))["cwd"] == ""
    register(session, project)
    await client.row(session.id, cwd=str(project))


async def test_copy_that_gemini_migrated_is_the_one_that_counts(serve, project):
    old = GeminiSession(project, hashed=True).talk()
    shutil.copytree(old.folder, old.folder.with_name("shop"))
    register(old, project)
    before = old.path.read_bytes()
    client = await serve()
    await client.rename(old.id, title="Mine")
    row = await client.row(old.id)
    assert (row["cwd"], row["titleSource"]) == (str(project), "manual")
    assert old.path.read_bytes() == before


async def test_single_document_is_read_and_never_appended_to(serve, model, session):
    header = records(session.path)[0]
    before = session.save_as_document(summary="Old summary").path.read_bytes()
    client = await serve(model.settings)
    row = await client.row(session.id)
    assert (row["title"], row["titleSource"], row["firstPrompt"]) == ("Old summary", "auto", PROMPT)
    assert (await client.rename(session.id, title="Mine"))["held"] is True

    resumed = session.path.with_suffix(".jsonl")
    copied = [{**header, "lastUpdated": now(), "summary": "Old summary"}, *session.messages]
    resumed.write_bytes(b"".join(map(compact, copied)))
    await client.row(session.id, title="Mine", titleSource="manual", held=False, path=str(resumed))
    assert records(resumed)[-1] == {"$set": {"summary": "Mine"}}
    assert session.path.read_bytes() == before
