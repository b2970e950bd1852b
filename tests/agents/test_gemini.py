import json
import shutil
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.gemini import AFTER_SUMMARY, GeminiSession
from tests.support.qwen import PROMPT, REPLY, compact, records
from tests.support.transcripts import dialog, now
from title_lsp.agents.agent import Facts, Rewritten
from title_lsp.agents.gemini import Gemini
from title_lsp.agents.parsing.transcript import Transcript


@pytest.fixture
def session(project):
    return GeminiSession(project).talk()


def read_on(path, facts):
    """The new texts, and the facts as the index would give them back."""
    with Transcript(path) as transcript:
        texts = [message.text for message in Gemini().messages(transcript, facts, transcript.size)]
    return texts, Facts(**json.loads(json.dumps(asdict(facts))))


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


def test_ordinary_append_reads_only_the_new_bytes(session):
    for number in range(100):
        session.talk(f"Question {number}")
    _, facts = read_on(session.path, Facts())
    assert len(json.dumps(facts.notes)) < 2000
    # A reader that went back would now find no earlier dialog, and start over.
    session.path.write_bytes(b" " * facts.offset)
    for _ in range(20):
        session.user("More").tool_output("Output", said="Looking").title("Summary")
        texts, facts = read_on(session.path, facts)
        assert texts == ["More", "Looking"]


def test_patch_that_changes_nothing_visible_does_not_start_over(session):
    _, before = read_on(session.path, Facts())
    reply_end = before.reply_end
    parts = [{"text": "Hmm", "thought": True}, {"text": REPLY}]
    session.record({"$patch": {"updates": [{"id": session.messages[1]["id"], "content": parts}]}})
    texts, after = read_on(session.user("More").path, before)
    assert (texts, after.reply_end) == (["More"], reply_end)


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
    texts, facts = read_on(session.path, Facts())
    for added in appends:
        session.write(b"".join(map(compact, added)))
        whole, whole_facts = read_on(session.path, Facts())
        try:
            new, facts = read_on(session.path, facts)
            texts += new
        except Rewritten:
            texts, facts = whole, whole_facts
        assert texts == whole
        assert facts.updated_at == whole_facts.updated_at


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


def test_only_a_new_reply_counts_as_one_in_a_document_or_its_copy(session):
    header = records(session.path)[0]
    path = session.save_as_document().path
    document, size = json.loads(path.read_text()), path.stat().st_size
    for kind, is_reply in (("user", False), ("gemini", True)):
        document["messages"].append({"id": f"{kind}-2", "type": kind, "content": "More"})
        path.write_text(json.dumps(document, indent=2))
        assert (read_on(path, Facts())[1].reply_end > size) is is_reply

    copied = [{**header, "lastUpdated": "2999-01-01T00:00:00.000Z"}, *session.messages]
    path.with_suffix(".jsonl").write_bytes(b"".join(map(compact, copied)))
    texts, facts = read_on(path.with_suffix(".jsonl"), Facts())
    assert (texts, facts.reply_end) == ([PROMPT, REPLY], 0)
