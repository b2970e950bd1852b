import shutil

import pytest

from tests.support.claude import ClaudeSession
from tests.support.gemini import GeminiSession
from tests.support.qwen import QwenSession, assert_whole, records, titles
from tests.support.terminal import on_terminal
from title_lsp.cli.arguments import parse

STARTS = [QwenSession, ClaudeSession, GeminiSession]


def auto_title(session, text):
    return session.title(text, "auto") if isinstance(session, QwenSession) else session.title(text)


@pytest.mark.parametrize("start", STARTS)
def test_typed_name_outlasts_auto_titles_that_nobody_asked_for(shelf, project, start):
    session = start(project).talk()
    shelf.rename(session, "Mine")
    for text in ("A guess", "Another guess"):
        auto_title(session, text)
        row = shelf.row(session)
        assert (row["title"], row["titleSource"], row["held"]) == ("Mine", "manual", False)


def test_qwens_own_rename_auto_wins(shelf, project):
    session = QwenSession(project).talk()
    shelf.rename(session, "Mine")
    entry = session.register()
    session.leaf = records(session.path)[-1]["uuid"]
    session.title("Asked for", "auto")
    assert shelf.title(session)[0] == "Mine"
    payload = {"phase": "invocation", "rawCommand": "/rename --auto"}
    session.add("system", subtype="slash_command", systemPayload=payload)
    entry.unlink()
    assert shelf.title(session) == ("Asked for", "auto")


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("earlier", [None, "Draft"])
def test_name_survives_a_synced_copy_that_lacks_it(shelf, project, start, earlier):
    session = start(project).talk()
    if earlier:
        shelf.rename(session, earlier)
    synced = shutil.copy(session.path, project / "synced")
    shelf.rename(session, "Mine")
    synced.replace(session.path)
    assert shelf.title(session) == ("Mine", "manual")
    assert b"Mine" in session.path.read_bytes()


def test_name_that_was_cleared_or_typed_again_in_the_agent_stays_so(shelf, project):
    session = QwenSession(project).talk().title("First")
    for text in ("First", ""):
        shelf.rename(session, "Mine")
        session.title(text)
        assert shelf.title(session)[0] == (text or None)


@pytest.mark.parametrize("is_running", [True, False])
def test_name_survives_a_pause_anywhere_in_a_rewrite(shelf, project, is_running):
    session = QwenSession(project).talk().title("Old").talk().title("Newer").talk()
    entry = session.register()
    if not is_running:
        entry.unlink()
    shelf.rename(session, "Mine")
    data = session.path.read_bytes()
    for cut in range(7, len(data) - 1, len(data) // 9):
        session.path.write_bytes(data[:cut])
        shelf.rows()
        session.write(data[cut:])
        assert session.path.read_bytes() == data
    entry.unlink(missing_ok=True)
    assert (shelf.title(session)[0], titles(session.path)[-1]["customTitle"]) == ("Mine", "Mine")
    assert_whole(session.path)


@pytest.mark.parametrize("by_us", [True, False])
def test_name_in_one_of_two_folders_shows(shelf, project, home, by_us):
    session = QwenSession(project).talk()
    other = session.base / "projects/-elsewhere/chats" / session.path.name
    other.parent.mkdir(parents=True)
    unnamed = session.path.read_bytes()
    shelf.rename(session, "Mine") if by_us else session.title("Mine")
    named_file, session.path = session.path, other
    session.write(unnamed).talk("Go on")
    row = shelf.row(session)
    assert (row["title"], row["path"]) == ("Mine", str(other))
    named_file.unlink()
    assert shelf.row(session).get("title") == ("Mine" if by_us else None)


def test_words_of_a_name_are_never_taken_for_flags(capsys):
    name = ["Document", "the", "--model", "flag", "properly"]
    options = parse(["--model", "builtin", "rename", "67b8", *name], "")
    assert (options.args, options.flags["fastModel"]) == (name, "builtin")
    assert parse(["rename", "67b8", "--auto", "--model", "builtin"], "").args == ["--auto"]
    assert parse(["rename", "67b8", "--", "-y"], "").args == ["--", "-y"]
    for flag, code in (("-h", 0), ("--help", 0), ("-y", 2)):
        with pytest.raises(SystemExit) as ended:
            parse(["rename", "67b8", flag], "")
        assert (ended.value.code, "usage:" in "".join(capsys.readouterr())) == (code, True)


def test_word_that_happens_to_be_an_id_asks_first(project, home):
    session = QwenSession(home / "blog").talk().title("Keep me")
    path = session.path.rename(session.path.with_name(f"bad0{session.id[4:]}.jsonl"))
    screen = on_terminal("rename", "bad", "cache", "headers", cwd=project, typed="\n")
    assert '"Keep me"' in screen
    assert [title["customTitle"] for title in titles(path)] == ["Keep me"]
