import json
from pathlib import Path
from unittest import mock

import pytest

from tests.support.cursor import Editor, prompt, reply, write_store, write_transcript
from tests.support.stores import stored
from title_lsp.agents.cursor import editor as editor_chats
from title_lsp.agents.table import open_sources
from title_lsp.session import Entry
from title_lsp.workspace import slug

SHELL = {"type": "tool-call", "toolName": "Shell", "args": {"command": "ls tests"}}


@pytest.fixture
def editor():
    editor = Editor()
    yield editor
    editor.connection.close()


def tool(name, params, **fields):
    return {"type": 2, "toolFormerData": {"name": name, "params": json.dumps(params), **fields}}


def test_editor_chat_has_its_steps_and_only_the_turns_that_it_shows(editor):
    editor.chat(
        "a",
        "Why does <user_info> show?",
        {"type": 2, "text": "", "thinking": {"text": "Weighing it."}},
        tool(
            "run_terminal_cmd",
            {"command": "ls tests"},
            result='{"output": "No such file", "exitCodeV2": 2}',
        ),
        tool("run_terminal_cmd", {"command": "pwd"}, result='{"output": "/shop", "exitCodeV2": 0}'),
        tool("list_dir", {"path": "src"}),
        tool("read_file_v2", {"targetFile": "a.py"}, error='{"clientVisibleErrorMessage": "Gone"}'),
        {"type": 1, "text": "A background task ended", "isSimulatedMsg": True},
        {"type": 2, "text": "Done."},
    )
    editor.put("bubbleId:a:undone", {"type": 1, "text": "Rewrite it in Rust"})
    editor.put("composerData:old", {"conversation": [{"type": 1, "text": "Inline"}]})
    editor.connection.execute("INSERT INTO cursorDiskKV VALUES ('composerData:null', NULL)")
    sessions = stored("cursor")
    assert sessions.keys() == {"a", "old"}
    assert sessions["old"].said == [("user", "Inline")]
    assert sessions["a"].said == [
        ("user", "Why does <user_info> show?"),
        ("command", "ls tests"),
        ("error", "No such file"),
        ("command", "pwd"),
        ("file", "a.py"),
        ("error", "Gone"),
        ("assistant", "Done."),
    ]
    assert sessions["a"].source.launch(sessions["a"].handle, "/") is None


def test_headers_of_each_version_give_folder_title_archive_and_subagents(editor):
    for chat in ("table", "list", "child", "none"):
        editor.chat(chat, "Hello", name="Old name")
    editor.chat("own", "Hello", workspaceIdentifier={"uri": {"fsPath": "/own"}})
    editor.chat("bubble", {"type": 1, "text": "Hello", "workspaceUris": ["file:///bubble"]})
    editor.workspace("w", "/shop")
    editor.header("table", "w", archived=1, name="Renamed")
    editor.header("child", "w", subagent=1)
    listed = [{"composerId": "list", "workspaceIdentifier": {"id": "w"}}]
    editor.put("composer.composerHeaders", {"allComposers": listed}, "ItemTable")
    summaries = {chat: session.summary for chat, session in stored("cursor").items()}
    assert {chat: summary.cwd for chat, summary in summaries.items()} == {
        "table": "/shop",
        "list": "/shop",
        "own": "/own",
        "bubble": "/bubble",
        "none": None,
    }
    assert [chat for chat in summaries if summaries[chat].archived] == ["table"]
    assert summaries["table"].title == ("Renamed", None)


def test_survey_reads_few_chats_and_still_finds_every_change(editor):
    for number in range(100):
        editor.chat(f"c{number}", "Hello", name="Before")
    sessions = stored("cursor")
    source = sessions["c0"].source
    known = {chat: session.reading.stamp for chat, session in sessions.items()}

    def stale():
        return {ref for ref, _ in source.survey(known, None).stale}

    with mock.patch.object(editor_chats, "_stamp", wraps=editor_chats._stamp) as stamps:
        assert stale() == set()
    assert stamps.call_count == editor_chats.CHECKED_NEWEST + editor_chats.CHECKED_IN_TURN

    editor.chat("c5", "Hello", "Again")
    editor.header("c6", name="Renamed")
    editor.put("bubbleId:c99:b0", {"type": 1, "text": "Rewritten"})
    assert stale() == {"c5", "c6", "c99"}
    editor.connection.execute(
        "UPDATE cursorDiskKV SET value = replace(value, 'Before', 'Behind')"
        " WHERE key = 'composerData:c0'"
    )
    assert "c0" in set().union(*(stale() for _ in range(4)))
    editor.connection.execute("DELETE FROM cursorDiskKV WHERE key = 'composerData:c7'")
    assert source.survey(known, None).gone == ["c7"]


def test_steady_writes_are_surveyed_less_often(editor):
    editor.chat("a", "Hello")
    source = stored("cursor")["a"].source
    before = source.watches()
    editor.chat("a", "Hello", "Again")
    assert source.watches() != before

    with mock.patch.object(editor_chats, "time", wraps=editor_chats.time) as clock:
        clock.thread_time.side_effect = [0, 1]
        source.survey({}, None)
        before = source.watches()
        editor.chat("a", "Hello", "Again", "And again")
        assert source.watches() == before
        clock.monotonic.return_value = clock.monotonic() + 31
        assert source.watches() != before


@pytest.mark.parametrize("journal", ["wal", "delete"])
def test_cursor_can_write_while_a_chat_is_read(journal):
    editor = Editor(journal=journal)
    editor.chat("a", "Hello")
    session = stored("cursor")["a"]
    files = set(editor.path.parent.iterdir())
    with editor_chats.read_only(editor.path, session.source.tables) as reader:
        session.source.load(reader, "a")
        editor.connection.execute("BEGIN EXCLUSIVE")
        editor.connection.execute("ROLLBACK")
    assert set(editor.path.parent.iterdir()) == files
    editor.connection.close()


def test_cli_chat_has_compacted_turns_once_and_no_undone_turn_or_context(project):
    summary = prompt("Summary so far") | {"providerOptions": {"cursor": {"isSummary": True}}}
    failure = {"type": "tool-result", "result": "Exit code: 2\n\nNo such file"}
    context = {
        "role": "user",
        "content": "<user_info>\nOS: linux\n</user_info>\n<rules>Be kind</rules>",
    }
    path = write_store(
        "a",
        project,
        [context, summary, reply("Second", SHELL), {"role": "tool", "content": [failure]}],
        compacted=[
            {"role": "system", "content": "You are"},
            prompt("First"),
            reply("Second", SHELL),
        ],
        undone=[prompt("Rewrite it in Rust")],
    )
    write_transcript("a", slug(str(project)), prompt("First"))
    session = stored("cursor")["a"]
    assert session.said == [
        ("user", "First"),
        ("assistant", "Second"),
        ("command", "ls tests"),
        ("error", "Exit code: 2\nNo such file"),
    ]
    assert (session.ref, session.summary.cwd, session.summary.title) == (
        str(path),
        str(project),
        None,
    )
    assert session.source.launch(session.handle, str(project)).argv == ["agent", "--resume", "a"]
    assert session.source.launch(session.handle, "/elsewhere") is None

    path.with_name("meta.json").write_text('{"cwd": "/moved", "title": "Named"}')
    assert session.source.survey({}, [path.with_name("meta.json")]).stale
    summary = session.read_on().summary
    assert (summary.cwd, summary.title) == ("/moved", ("Named", None))


def test_transcript_is_read_only_where_no_database_has_the_chat(editor, home):
    (folder := home / "my.shop" / "web-app").mkdir(parents=True)
    editor.chat("in-editor", "Hello")
    write_store("damaged", folder, [prompt("Hello")]).write_bytes(b"?" * 4096)
    sent = "<timestamp>Monday, Sep 14, 2026, 8:46 AM (UTC-3:30)</timestamp>\n"
    sent += "<user_query>Hi</user_query>"
    for chat in ("in-editor", "damaged", "alone"):
        path = write_transcript(chat, slug(str(folder)), {"role": "user", "content": sent})
    source = next(s for s in open_sources(["cursor"], {}) if s.root.name == "projects")
    readings = {Path(ref).stem: source.read_all(ref) for ref, _ in source.survey({}, None).stale}
    assert readings["in-editor"].summary.skipped == "the same chat is in one of Cursor's databases"
    for chat in ("damaged", "alone"):
        assert readings[chat].entries == [Entry("user", "Hi", "2026-09-14T12:16:00.000Z")]
        assert readings[chat].summary.cwd == str(folder)
    assert source.survey({}, [path]).stale


def test_transcript_follows_the_name_in_its_database():
    write_transcript("a", "home-dev-shop", prompt("Hello"))
    write_store("a", "/home/dev/shop", [])
    session = stored("cursor")["a"]
    store = write_store("a", "/home/dev/shop", [], name="A much longer name" * 9)
    assert session.source.survey({session.ref: session.reading.stamp}, [store]).stale
    assert session.read_on().summary.title.text.startswith("A much longer name")


def test_oldest_transcripts_are_text(home):
    (folder := home / ".cursor/projects/gone/agent-transcripts").mkdir(parents=True)
    (folder.parent / ".workspace-trusted").write_text('{"workspacePath": "/was/here"}')
    (folder / "a.txt").write_bytes(
        b"user:\r\n<user_query>\r\nFix it\r\n</user_query>\r\n\r\nassistant:\r\n[Thinking] Hm\r\n"
        b"  more\r\nLooking.\r\n[Tool call] Shell\r\n  command: ls\r\n\r\n[Tool result] Shell\r\n"
        b"  a.py\r\nFixed.\r\n"
    )
    session = stored("cursor")["a"]
    assert [text for _, text in session.said] == ["Fix it", "Looking.", "ls", "Fixed."]
    assert session.summary.cwd == "/was/here"
    assert session.source.launch(session.handle, "/was/here") is None
