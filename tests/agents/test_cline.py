import json
import os
from pathlib import Path

import pytest

from tests.support.homes import install_home
from tests.support.stores import everything_stored, stored

ID = "1798200000000"
WARNING = "Warning: this is a legacy conversation, which means tool names may have changed."
LONG = "Move the whole billing export to the new queue, " * 4


def save(*messages, **manifest):
    folder = Path.home() / ".cline/data/sessions" / ID
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{ID}.messages.json").write_text(json.dumps({"messages": messages}))
    (folder / f"{ID}.json").write_text(json.dumps({"cwd": "/shop", **manifest}))
    return stored("cline")[ID]


def save_task(*messages):
    folder = Path.home() / ".cline/data/tasks" / ID
    folder.mkdir(parents=True)
    shown = [{"type": "say", "say": kind, "text": text} for kind, text in messages]
    (folder / "ui_messages.json").write_text(json.dumps(shown))


def user(text, **metadata):
    return {"role": "user", "content": [{"type": "text", "text": text}], "metadata": metadata}


def call(name, given):
    return {"role": "assistant", "content": [{"type": "tool_use", "name": name, "input": given}]}


def test_recorded_sessions_have_their_steps_and_answers_and_no_notices(home):
    install_home(home, "cline-recorded")
    sessions = stored("cline")
    roles, texts = zip(*sessions["1798274424750_x1sa8"].said, strict=True)
    assert " ".join(roles) == "user command command error file file error file assistant assistant"
    assert texts[2:4] == (
        "ls tests",
        "[Command exited with code 2]\nls: cannot access 'tests': No such file or directory",
    )
    assert sessions["1798274428674_l8l25"].said[2:] == [
        ("user", "Which rounding mode should I use for that?"),
        ("assistant", "Are these prices shown to customers?"),
        ("user", "Only on invoices"),
        ("assistant", "Use half-up."),
    ]
    assert {each.summary.git_branch for each in sessions.values()} == {"main"}
    assert {each.summary.skipped for each in everything_stored("cline")} == {
        None,
        "a subagent's run",
    }


def test_recorded_workflow_is_shown_as_its_command(home):
    install_home(home, "cline-recorded")
    (workflows := home / ".cline/workflows").mkdir()
    (workflows / "triage.md").write_text(
        "---\ndescription: Bugs\n---\nFind the cause of the bug below.\nThen propose a fix.\n"
    )
    assert stored("cline")["1798274619094_fkltc"].said[0] == (
        "user",
        "/triage the export drops rows",
    )


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (
            user('<user_command slash="triage">Template</user_command> rows drop'),
            ["/triage rows drop"],
        ),
        (
            user(
                '<user_command slash="team">spawn a team of agents for the following task: '
                "port it</user_command>"
            ),
            ["/team port it"],
        ),
        (user('<user_input mode="act">[TASK RESUMPTION] Go on.</user_input>'), []),
        (user("Summary so far", kind="compaction_summary", userRunSpan=3), []),
        (user("You repeat yourself", kind="loop_detection_notice"), []),
        ({"role": "user", "content": "Plain text"}, ["Plain text"]),
        (call("run_commands", "ls"), ["ls"]),
        (call("run_commands", {"commands": [{"command": "git", "args": ["log"]}]}), ["git log"]),
        (call("read_files", {"paths": ["a", {"filePath": "b"}]}), ["a", "b"]),
        (call("apply_patch", {"input": "*** Begin Patch\n*** Update File: a\n"}), ["a"]),
    ],
)
def test_message_is_read_as_cline_shows_it(message, expected):
    assert [text for _, text in save(message).said] == expected


@pytest.mark.parametrize(
    ("prompt", "title", "typed"),
    [
        ("Fix it\nsoon", "Fix it", False),
        ("Fix it\nsoon", "Fix it soon (fork)", False),
        (LONG, LONG[:120], False),
        (LONG, LONG[:47] + "...", False),
        ('<user_command slash="go">Template</user_command>', "Template", False),
        (LONG, "Move the whole", True),
    ],
)
def test_start_of_the_prompt_is_no_title(prompt, title, typed):
    assert bool(save(user(prompt), prompt=prompt, metadata={"title": title}).summary.title) == typed


def test_title_in_the_manifest_is_noticed():
    session = save(user("Hello"))
    save(user("Hello"), metadata={"title": "Greeting"})
    manifest = Path(session.ref).with_name(f"{ID}.json")
    assert session.source.survey({session.ref: session.reading.stamp}, [manifest]).stale
    assert session.read_on().summary.title == ("Greeting", "manual")


def test_older_task_starts_with_the_users_words_and_names_its_folder():
    save_task(
        ("text", "Fix the cart"),
        ("api_req_started", json.dumps({"request": "# Current Working Directory (/a (b)) Files"})),
        ("reasoning", "Weighing it."),
        ("command", "npm testREQ_APP"),
        ("tool", '{"tool": "readFile", "path": "cart.js"}'),
        ("tool", '{"tool": "listFilesTopLevel", "path": "src"}'),
        ("followup", '{"question": "Round up?", "selected": "Yes"}'),
        ("api_req_failed", '{"message": "Overloaded"}'),
        ("completion_result", "Fixed.HAS_CHANGES"),
    )
    session = stored("cline")[ID]
    assert session.said == [
        ("user", "Fix the cart"),
        ("command", "npm test"),
        ("file", "cart.js"),
        ("assistant", "Round up?"),
        ("user", "Yes"),
        ("error", "Overloaded"),
        ("assistant", "Fixed."),
    ]
    assert session.summary.cwd == "/a (b)"
    assert session.source.launch(session.handle, "/") is None


def test_resumed_older_task_is_not_read_from_what_the_model_was_sent():
    session = save(
        user("<task>\nFix the cart\n</task><environment_details>Open tabs</environment_details>"),
        user("[read_file for 'cart.js'] Result: code"),
        user(WARNING),
        user("Now the tests"),
    )
    assert [text for _, text in session.said] == ["Fix the cart", "Now the tests"]
    save_task(("task", "Fix the cart"), ("completion_result", "Fixed."))
    entries = session.source.read_all(session.ref).entries
    assert [entry.text for entry in entries] == ["Fix the cart", "Fixed.", "Now the tests"]


def test_running_needs_an_open_status_and_the_process_that_wrote_it():
    session = save(status="idle", pid=os.getpid())
    assert session.source.running() == {ID}
    os.utime(Path(session.ref).with_name(f"{ID}.json"), (1000, 1000))
    assert session.source.running() == set()
    for status, pid in (("completed", os.getpid()), ("running", 2**31 - 1)):
        save(status=status, pid=pid)
        assert session.source.running() == set()


def test_session_is_resumed_in_its_own_home_and_kept_with_its_manifest(home):
    install_home(work := home / "work", "cline-recorded")
    session = stored("cline", work / ".cline")[session_id := "1798274619094_fkltc"]
    launch = session.source.launch(session.handle, "/elsewhere")
    assert launch.argv == ["cline", "--id", session_id]
    assert launch.env["CLINE_DATA_DIR"] == str(work / ".cline/data")
    assert set(session.source.files(session.handle)) == set(Path(session.ref).parent.iterdir())

    os.environ["CLINE_DIR"] = str(work / ".cline")
    session = stored("cline")[session_id]
    assert session.source.launch(session.handle, "/") == (launch.argv, {})


SHOWN = [
    {"say": "task", "text": "Fix the cart"},
    {"say": "api_req_started", "text": '{"request": "# Current Working Directory (/shop) Files"}'},
    {"say": "text", "text": "Looking."},
    {"say": "tool", "text": '{"tool": "editedExistingFile", "path": "cart.js"}'},
    {"say": "api_req_started"},
    {"say": "completion_result", "text": "Fixed."},
    {"say": "user_feedback", "text": "Now the tests"},
    {"say": "api_req_started"},
    {"say": "text", "text": "Done."},
]
SENT = [
    user("<task>\nFix the cart\n</task>\n# Current Working Directory (/shop) Files"),
    {
        "role": "assistant",
        "content": "<thinking>Hm</thinking>Looking."
        "<write_to_file><path>cart.js</path></write_to_file>",
    },
    user("[write_to_file for 'cart.js'] Result: saved"),
    call("attempt_completion", {"result": "Fixed."}),
    user("The user has provided feedback.\n<feedback>\nNow the tests\n</feedback>"),
    {"role": "assistant", "content": "Done."},
]


@pytest.mark.parametrize(
    "damaged",
    [
        json.dumps(SHOWN) + "]",
        json.dumps(SHOWN).replace("},", "}],", 1),
        json.dumps(SHOWN)[:-9],
        "[]",
        "",
        None,
    ],
)
def test_task_is_read_whole_despite_a_damaged_file(home, damaged):
    (folder := home / ".cline/data/tasks" / ID).mkdir(parents=True)
    (folder / "api_conversation_history.json").write_text(json.dumps(SENT))
    if damaged is not None:
        (folder / "ui_messages.json").write_text(damaged)
    [session] = everything_stored("cline")
    texts = [text for _, text in session.said]
    assert texts == ["Fix the cart", "Looking.", "cart.js", "Fixed.", "Now the tests", "Done."]
    assert (session.summary.cwd, session.summary.created_at[:10]) == ("/shop", "2026-12-25")


def test_changed_files_and_commits_of_a_task():
    save_task(
        ("task", "Fix the cart"),
        ("tool", '{"tool": "readFile", "path": "read.js"}'),
        ("tool", '{"tool": "editedExistingFile", "path": "no.js"}'),
        ("diff_error", "no.js"),
        ("tool", '{"tool": "newFileCreated", "path": "a.js"}'),
        ("command", "git commit -m Fix"),
        ("command_output", "[main 1a2b3c4] Fix"),
    )
    session = stored("cline")[ID]
    assert [entry.text for entry in session.reading.entries if entry.changed] == ["a.js"]
    assert session.said[-1] == ("commit", "1a2b3c4 Fix")


def test_changed_files_and_commits_of_a_session():
    def used(key, name, given, result):
        use = {"type": "tool_use", "id": key, "name": name, "input": given}
        outcome = {"type": "tool_result", "tool_use_id": key, "content": json.dumps(result)}
        return {"role": "assistant", "content": [use]}, {"role": "user", "content": [outcome]}

    results = [{"success": False}, {"success": True, "result": "[main 1a2b3c4] Fix"}]
    session = save(
        *used("1", "editor", {"path": "no.js"}, {"success": False}),
        *used("2", "editor", {"path": "a.js"}, {"success": True}),
        *used("3", "run_commands", {"commands": ["echo x > no.txt", "git commit"]}, results),
    )
    assert [entry.text for entry in session.reading.entries if entry.changed] == ["a.js"]
    assert session.said[-1] == ("commit", "1a2b3c4 Fix")


def test_fork_names_its_parent_and_where_it_left_it():
    fork = {"forkedFromSessionId": "parent", "forkedAt": "2026-12-25T12:00:00Z"}
    messages = [user("Inherited") | {"ts": int(ID) - 1}, user("Own") | {"ts": int(ID) + 1}]
    summary = save(*messages, metadata={"fork": fork}).summary
    assert (summary.fork_of, summary.fork_start) == ("parent", 1)
