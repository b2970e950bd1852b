import json
import os
import shutil
from pathlib import Path

import pytest

from tests.support.homes import install_home
from tests.support.library import Shelf
from tests.support.stores import stored
from title_lsp.agents.source import Changed, Unsafe
from title_lsp.session import Title

TYPED = Title("Typed in the agent", "manual")


@pytest.fixture
def session(home):
    """Recorded from Kimi Code 2.1.0, with a subagent and a fork."""
    expected = install_home(home, "kimi")[1]
    return stored("kimi")[expected["id"]]


def state_file(session):
    return Path(session.ref).parents[2] / "state.json"


def after(session, *records):
    with open(session.ref, "a") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    return session.read_on()


def message(*texts, role="user", **fields):
    content = [{"type": "text", "text": text} for text in texts]
    stored = {"role": role, "content": content, **fields}
    return {"type": "context.append_message", "message": stored}


def test_recorded_session_has_the_typed_words_and_no_undone_turn(session):
    assert [text for role, text in session.said if role == "user"] == [
        "Tell me about the walrus please",
        "Tell me about the heron please",
        "Teal",
        "See @notes.md and then: Tell me about the otter please",
        "/skill:tidy the imports",
        "Tell me about the lynx please",
        "Tell me about the badger please",
    ]
    assert "mistake" not in str(session.said)
    assert (session.summary.title, session.summary.cwd) == (TYPED, "/home/dev/shop")


def test_recorded_steps_tell_changed_files_errors_and_commits(session):
    entries = session.reading.entries
    assert [e.text for e in entries if e.changed] == ["/home/dev/shop/cart.py", "cart.py"]
    assert [e.text[8:] for e in entries if e.role == "commit"] == ["Add the cart"]
    assert ("error", "read failed: path does not exist") in session.said


def test_fork_is_listed_and_a_subagent_or_a_copy_is_not(session):
    shutil.copytree(folder := state_file(session).parent, f"{folder}-copy")
    [fork] = [each for each in stored("kimi").values() if each.ref != session.ref]
    assert fork.summary.fork_of == session.handle.id
    assert fork.said[: fork.summary.fork_start] == session.said[:-2]


def test_undo_takes_a_turn_with_what_was_typed_during_it(session):
    longer = after(session, message("First"), message("Also", origin={"inTurn": True}))
    assert longer.said[-2:] == [("user", "First"), ("user", "Also")]
    assert after(longer, {"type": "context.undo", "count": 1}).said == session.said


PLUGIN = {"kind": "plugin_command", "trigger": "user-slash", "pluginId": "git"}


@pytest.mark.parametrize(
    ("record", "typed"),
    [
        (message("A task ended", origin={"kind": "task"}), None),
        (message("Check the build", origin={"kind": "cron_job"}), None),
        (message("A skill", origin={"kind": "skill_activation", "trigger": "model-tool"}), None),
        (message("A skill", "Tidy up", origin={"skillActivations": [{}]}), "Tidy up"),
        (message("A template", origin=PLUGIN | {"commandName": "push"}), "/git:push"),
        (message("<system>Resized</system>", '<image path="a.png"></image>', "Why?"), "Why?"),
        ({"type": "interaction.resolved", "response": {"feedback": "Shorter"}}, "Shorter"),
    ],
)
def test_only_what_the_user_typed_is_a_prompt(session, record, typed):
    assert after(session, record).said[len(session.said) :] == ([("user", typed)] if typed else [])


def test_imported_messages_give_their_steps(session):
    call = {"id": "a", "function": {"name": "Shell", "arguments": '{"command": "make"}'}}
    reply = message("Building", role="assistant", toolCalls=[call])
    said = after(session, reply, message("No rule", role="tool", toolCallId="a", isError=True)).said
    assert said[-3:] == [("assistant", "Building"), ("command", "make"), ("error", "No rule")]


@pytest.mark.parametrize(
    ("state", "title"),
    [
        ({"title": "Fix the", "titleKind": "replaceable", "isCustomTitle": False}, None),
        ({"title": "Made", "titleKind": "generated", "isCustomTitle": False}, ("Made", "auto")),
        ({"title": "Mine", "isCustomTitle": True}, ("Mine", "manual")),
        ({"title": "New Session", "customTitle": "Mine"}, ("Mine", "manual")),
    ],
)
def test_title_has_the_source_that_its_kind_says(session, state, title):
    state_file(session).write_text(json.dumps(state))
    assert session.read_on().summary.title == title


def test_write_changes_only_the_title(session):
    path = state_file(session)
    before, log = json.loads(path.read_text()), Path(session.ref).read_bytes()
    session.retitle(Title("Ours", "auto")).retitle(None).retitle(Title("Zoë 结账", "manual"))
    assert json.loads(path.read_text()) == before | {"title": "Zoë 结账"}
    assert Path(session.ref).read_bytes() == log


def test_write_gives_way_to_a_typed_name_and_damage(session):
    store, path, ours = session.source.titles, state_file(session), Title("Ours", "auto")
    with pytest.raises(Changed):
        store.write(session.handle, ours, None)
    path.write_text("{")
    with pytest.raises(Unsafe, match="damaged"):
        store.write(session.handle, ours, None)
    assert path.read_text() == "{"


def test_title_is_held_while_its_server_runs(session, home, project):
    (server := home / ".kimi-code/server/instances/one.json").parent.mkdir(parents=True)
    server.write_text(json.dumps({"pid": os.getpid()}))
    shelf = Shelf(project)
    assert shelf.rename(session.handle, "Mine")["held"] is True
    assert session.read_on().summary.title == TYPED
    server.unlink()
    assert shelf.row(session.handle)["held"] is False
    assert session.read_on().summary.title == ("Mine", "manual")
