import json
import os
from pathlib import Path
from unittest import mock

import pytest

from tests.support.cursor import Editor, prompt, reply, write_store, write_transcript
from tests.support.stores import everything_stored, stored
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

    path.with_name("meta.json").write_text('{"title": "Named"}')
    assert session.source.survey({}, [path.with_name("meta.json")]).stale
    assert session.read_on().summary.title == ("Named", None)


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


BUILD = (
    "Implement the plan as specified, it is attached for your reference. Do NOT edit the plan file"
    " itself.\n\nTo-do's from the plan have already been created. Don't stop until you have"
    " completed all the to-dos."
)
BUILD_SOME = (
    "Implement the following to-dos from the plan (the plan is attached for your reference).\n\n"
    "1. [tax] Add the tax table\n\nDon't stop until you have completed all the assigned to-dos."
)
SUBAGENT_DONE = "The above subagent result is already visible to the user. DO NOT repeat it."
QUESTIONS = {
    "questions": [
        {"id": "db", "prompt": "Which store?", "options": [{"id": "pg", "label": "Postgres"}]},
        {"id": "when", "prompt": "When?"},
        {"id": "who", "prompt": "Who?"},
    ]
}


def in_every_store(editor, *prompts):
    editor.chat("editor", *prompts, {"type": 2, "text": "Done."})
    messages = [*map(prompt, prompts), reply("Done.")]
    write_store("cli", "/shop", messages)
    write_transcript("transcript", "shop", *messages)
    return stored("cursor")


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        (f"Tax rules\n\n{BUILD}", "Tax rules"),
        (BUILD, None),
        (f"{BUILD}\nSkip the tests", "Skip the tests"),
        (BUILD_SOME, None),
        (
            "Implement the plan as specified in plan.md",
            "Implement the plan as specified in plan.md",
        ),
        ("Execute the selected diff-tab commit-and-push action.", None),
        ("Start multitasking", None),
        ("Issue reproduced, please proceed.", None),
        ("The issue has been fixed. Please clean up the instrumentation.", None),
        ("Briefly inform the user about the task result and perform any follow-up actions.", None),
        ("Perform any necessary follow-up actions in response to the subagent completion.", None),
        ("Your previous response was interrupted. Continue from where you left off.", None),
        (f"<timestamp>Monday</timestamp>\n<user_query>{SUBAGENT_DONE}</user_query>", None),
        ('<system_notification source="goal">Keep going</system_notification>', None),
        ("/tidy cart\n\n--- Cursor Command: tidy.md ---\nTidy.\n--- End Command ---", "/tidy cart"),
    ],
)
def test_buttons_and_notices_are_not_the_users_words(editor, sent, typed):
    sessions = in_every_store(editor, "Hello", sent).values()
    prompts = [[text for role, text in each.said if role == "user"] for each in sessions]
    assert prompts == [["Hello", typed] if typed else ["Hello"]] * 3


@pytest.mark.parametrize(
    ("sent", "opening"),
    [
        (BUILD, "Build the plan"),
        (BUILD_SOME, "Add the tax table"),
        ("Execute the selected diff-tab commit-and-push action.", "Commit and push"),
    ],
)
def test_chat_with_only_a_button_still_has_a_prompt(editor, sent, opening):
    sessions = in_every_store(editor, sent).values()
    assert [each.said[0] for each in sessions] == [("user", opening)] * 3


def test_forked_subagent_is_not_a_session(editor):
    assert in_every_store(editor, "Hello", "You are the forked subagent; continue.") == {}
    assert {each.summary.skipped for each in everything_stored("cursor")} == {"a subagent's run"}


def test_answers_to_questions_are_the_users_messages(editor):
    answers = [
        {"questionId": "db", "selectedOptionIds": ["pg"], "freeformText": "version 17"},
        {"questionId": "when", "freeformText": "Friday\nat noon"},
    ]
    editor.chat("editor", tool("ask_question", QUESTIONS, result=json.dumps({"answers": answers})))
    result = (
        "User questions responses:\nQuestion db: Selected option(s) pg, freeform: version 17\n"
        "Question when: Friday\nat noon\nQuestion who: No answer provided"
    )
    call = {"type": "tool-call", "toolName": "AskQuestion", "toolCallId": "1", "args": QUESTIONS}
    answered = {"type": "tool-result", "toolCallId": "1", "result": result}
    write_store("cli", "/shop", [reply("", call), {"role": "tool", "content": [answered]}])
    expected = [
        ("assistant", "Which store?"),
        ("user", "Postgres\nversion 17"),
        ("assistant", "When?"),
        ("user", "Friday\nat noon"),
    ]
    assert [each.said for each in stored("cursor").values()] == [expected] * 2


def test_changed_files_and_commits(editor):
    made, patch = "[main 1a2b3c4] Fix", "*** Begin Patch\n*** Update File: b.py\n"
    editor.chat(
        "editor",
        tool("read_file_v2", {"targetFile": "read.py"}),
        tool("edit_file_v2", {"relativeWorkspacePath": "a.py"}),
        tool("search_replace", {"file_path": "no.py"}, userDecision="rejected"),
        tool("apply_patch", None, rawArgs=patch),
        tool("run_terminal_cmd", {"command": "git commit"}, result=json.dumps({"output": made})),
    )
    blocks = []
    for key, name, given, result in (
        ("1", "Read", {"path": "read.py"}, {}),
        ("2", "StrReplace", {"path": "a.py"}, {}),
        ("3", "Write", {"path": "no.py"}, {"isError": True}),
        ("4", "ApplyPatch", patch, {}),
        ("5", "Shell", {"command": "git commit"}, {"result": f"Exit code: 0\n\n{made}"}),
    ):
        blocks.append({"type": "tool-call", "toolName": name, "toolCallId": key, "args": given})
        blocks.append({"type": "tool-result", "toolCallId": key, **result})
    write_store("cli", "/shop", [reply("", *blocks)])
    for session in map(stored("cursor").get, ["editor", "cli"]):
        assert [e.text for e in session.reading.entries if e.changed] == ["a.py", "b.py"]
        assert session.said[-1] == ("commit", "1a2b3c4 Fix")


def test_editor_chat_whose_list_of_messages_is_in_pages(editor):
    editor.chat("a", "One", "Two", "Undone", fullConversationHeadersOnly=[], headerLog={"count": 2})
    editor.put("composerConvHeaders:a:000000", [{"bubbleId": "b0"}])
    session = stored("cursor")["a"]
    editor.put("composerConvHeaders:a:000001", [{"bubbleId": "b1"}, {"bubbleId": "b2"}])
    assert session.read_on().said == [("user", "One"), ("user", "Two")]


def test_transcript_stands_in_for_an_editor_chat_that_lost_its_messages(editor):
    editor.chat("a", "Hello")
    editor.connection.execute("DELETE FROM cursorDiskKV WHERE key = 'bubbleId:a:b0'")
    write_transcript("a", "shop", prompt("Hello"))
    assert stored("cursor")["a"].said == [("user", "Hello")]


def test_times_are_those_of_the_prompts():
    messages = [
        {"role": "user", "content": f"<timestamp>{sent}</timestamp>\n<user_query>Hi</user_query>"}
        for sent in (
            "Monday, Sep 14, 2026, 8:46 AM (UTC)",
            "Friday, October 2, 2026, 1:05 PM (UTC+8)",
        )
    ]
    write_transcript("transcript", "shop", *messages)
    write_store("cli", "/shop", messages, createdAt=None)
    times = [(s.summary.created_at, s.summary.updated_at) for s in stored("cursor").values()]
    assert times == [("2026-09-14T08:46:00.000Z", "2026-10-02T05:05:00.000Z")] * 2


def test_chats_follow_a_renamed_project(editor, project):
    old = project.with_name("before")
    store = write_store("cli", project, [prompt("Hello")])
    store.with_name("meta.json").write_text(json.dumps({"cwd": str(old)}))
    transcript = write_transcript("transcript", slug(str(project)), prompt("Hello"))
    marker = transcript.parents[2] / ".workspace-trusted"
    marker.write_text(json.dumps({"workspacePath": str(old)}))
    editor.workspace("w", project)
    editor.chat("editor", "Hello", workspaceIdentifier={"id": "w", "uri": old.as_uri()})
    sessions = stored("cursor")
    assert [each.summary.cwd for each in sessions.values()] == [str(project)] * 3
    assert sessions["cli"].source.launch(sessions["cli"].handle, str(project))


def test_fuller_copy_of_a_chat_is_the_one_listed(cli):
    fuller = write_transcript("a", "shop", prompt("Hello"), reply("Hi"), prompt("Count the yaks"))
    os.utime(fuller, (1e9, 1e9))
    write_transcript("a", "empty-window", prompt("Hello"))
    [row] = json.loads(cli("list", "--all", "--json").stdout)["sessions"]
    assert row["turns"] == 2
    assert "Count the yaks" in cli("show", "a").stdout
