import json
import os
import shutil
from pathlib import Path
from urllib.parse import quote

import pytest
from filelock import FileLock

from tests.support.homes import install_home
from tests.support.library import Shelf
from tests.support.stores import stored
from title_lsp.agents.grok import titles
from title_lsp.agents.source import Changed, Unsafe
from title_lsp.session import Title

TYPED = Title("Typed in the agent", "manual")


@pytest.fixture
def session(home):
    """Recorded from Grok Build 1.0.41, with a subagent and a fork."""
    expected = install_home(home, "grok")[0]
    return stored("grok")[expected["id"]]


@pytest.fixture(autouse=True)
def short_wait(monkeypatch):
    monkeypatch.setattr(titles, "_LOCK_SECONDS", 0)


def summary_file(session):
    return Path(session.ref).with_name("summary.json")


def edit_summary(session, **fields):
    path = summary_file(session)
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))
    return session.read_on()


def added_by(session, *updates):
    """What the updates add, when they are read one at a time."""
    count = len(session.said)
    for update in updates:
        with open(session.ref, "a") as file:
            print(json.dumps({"timestamp": 1800000000, "params": {"update": update}}), file=file)
        session = session.read_on()
    return session.said[count:]


def chunk(role, text, **meta):
    return {"sessionUpdate": f"{role}_message_chunk", "content": {"text": text}, "_meta": meta}


def result(text):
    update = {"sessionUpdate": "tool_call_update", "toolCallId": "call", "status": "completed"}
    return update | {"content": [{"content": {"text": text}}]}


def test_recorded_session_has_the_typed_words_and_no_undone_turn(session):
    assert [text for role, text in session.said if role == "user"] == [
        "Tell me about the walrus please",
        "Tell me about the heron please",
        "Teal",
        "See @notes.md and then: Tell me about the otter please",
        "/tidy the imports",
        "Tell me about the lynx please",
    ]
    assert "mistake" not in str(session.said)
    assert (session.summary.title, session.summary.git_branch) == (TYPED, "main")


def test_recorded_steps_tell_changed_files_errors_and_commits(session):
    entries = session.reading.entries
    assert [e.text for e in entries if e.changed] == ["/home/dev/shop/cart.py", "cart.py"]
    assert [e.text[8:] for e in entries if e.role == "commit"] == ["Add the cart"]
    assert ("error", "ls: cannot access 'missing': No such file or directory") in session.said


def test_fork_is_listed_and_a_subagent_or_a_copy_is_not(session):
    shutil.copytree(folder := Path(session.ref).parent, f"{folder}-copy")
    [fork] = [each for each in stored("grok").values() if each.ref != session.ref]
    assert fork.summary.fork_of == session.handle.id
    assert fork.said[: fork.summary.fork_start] == session.said


def test_chunks_of_a_reply_are_one_message(session):
    parts = (chunk("agent", text) for text in ("Round", "ing is ", "fixed."))
    assert added_by(session, *parts) == [("assistant", "Rounding is fixed.")]


@pytest.mark.parametrize(
    ("update", "typed"),
    [
        (chunk("user", "A task ended", hideFromScrollback=True), None),
        (chunk("user", "Check the build", displayAsCron=True), None),
        (chunk("user", "A template", displayText="/loop 5m build"), "/loop 5m build"),
        (
            chunk("user", "The user sent a message meanwhile:\n<user_query>Stop</user_query>\nGo"),
            "Stop",
        ),
        (result("The user wants to revise the plan. The user said:\nShorter"), "Shorter"),
        (
            result(
                'User has answered your questions: "How?"="Up", "Where?"="Other" user notes: '
                "In the cart. You can now continue."
            ),
            "Up\nIn the cart",
        ),
    ],
)
def test_only_what_the_user_typed_is_a_prompt(session, update, typed):
    assert added_by(session, update) == ([("user", typed)] if typed else [])


def test_start_of_the_first_prompt_is_a_title_only_if_it_is_ours(session):
    prompt = session.said[0][1]
    session = edit_summary(session, generated_title=prompt, title_is_manual=False)
    assert session.summary.title is None
    assert session.retitle(Title(prompt, "auto")).summary.title == (prompt, "auto")


def test_write_changes_only_the_title(session):
    path = summary_file(session)
    before, log = json.loads(path.read_text()), Path(session.ref).read_bytes()
    session.retitle(Title("Ours", "auto")).retitle(None).retitle(Title("Zoë 结账", "manual"))
    changed = dict.fromkeys(("generated_title", "session_summary"), "Zoë 结账")
    assert (json.loads(path.read_text()), Path(session.ref).read_bytes()) == (before | changed, log)


def test_write_gives_way_to_a_typed_name_a_lock_and_damage(session):
    store, path, ours = session.source.titles, summary_file(session), Title("Ours", "auto")
    with pytest.raises(Changed):
        store.write(session.handle, ours, None)
    with FileLock(f"{path}.lock"), pytest.raises(Unsafe, match="locked"):
        store.write(session.handle, ours, TYPED)
    assert session.read_on().summary.title == TYPED
    path.write_text("{")
    with pytest.raises(Unsafe, match="damaged"):
        store.write(session.handle, ours, None)
    assert path.read_text() == "{"


def test_session_that_was_moved_is_listed_in_its_new_folder(session, project):
    old = Path(session.ref).parents[1]
    old.rename(old.with_name(quote(str(project), safe="")))
    assert {row["cwd"] for row in Shelf(project).rows().values()} == {str(project)}


def test_only_a_live_process_makes_a_session_running(session, home):
    entries = [{"session_id": "open", "pid": os.getpid()}, {"session_id": "old", "pid": 2**30}]
    (home / ".grok/active_sessions.json").write_text(json.dumps(entries))
    assert session.source.running() == {"open"}


@pytest.mark.parametrize(
    ("days", "expiry"), [("7", "2026-01-08T00:00:00.000Z"), ("0", None), ("[", None)]
)
def test_expiry_follows_the_setting(session, home, days, expiry):
    (home / ".grok/config.toml").write_text(f"[storage]\r\ncleanup_ttl_days = {days}\r\n")
    assert session.source.expiry(session.handle, "2026-01-01T00:00:00.000Z") == expiry
