import json
import tracemalloc
from pathlib import Path

import pytest

from tests.support.homes import install_home
from tests.support.stores import everything_stored, stored
from title_lsp.agents.source import Busy

ID = "5d1c0a52-7a0e-4d0c-9b53-0e2f6f1f3a11"
README = {"scheme": "file", "path": "/shop/README.md"}
EDITING = {"kind": "codeblockUri", "uri": README, "isEdit": True}


def save(*requests, changes=(), folder="workspaceStorage/abc/chatSessions", name=ID):
    path = Path.home() / ".config/Code/User" / folder / f"{name}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    start = {"kind": 0, "v": {"version": 3, "sessionId": ID, "requests": requests}}
    path.write_text("".join(json.dumps(line) + "\n" for line in (start, *changes)))
    return path


def request(text, *response, **fields):
    parts = [{"value": part} if isinstance(part, str) else part for part in response]
    return {"message": {"text": text}, "response": parts, **fields}


def tool(**fields):
    return {"kind": "toolInvocationSerialized", **fields}


def texts():
    return [text for _, text in stored("vscode")[ID].said]


def test_recorded_steps_lie_between_the_messages(home):
    install_home(home, "vscode-recorded")
    assert stored("vscode")["ee95cd0b-b804-4e00-b303-7ae2845f2030"].said == [
        ("user", "Check that the tests folder exists and correct the readme."),
        ("assistant", "I will look first."),
        ("command", "ls tests"),
        ("error", "ls: cannot access 'tests': No such file or directory"),
        ("file", "/home/dev/shop/README.md"),
        ("error", "No such ticket"),
        ("file", "/home/dev/shop/README.md"),
        ("assistant", "There is no tests folder. `README.md` now says make check."),
        ("user", "Is the quota used up?"),
        ("error", "The model is overloaded."),
        # The request that its Accept button sent follows, but nobody typed that.
        ("user", "Delete the build folder."),
    ]


def test_recorded_checkpoint_hides_the_undone_turn_and_keeps_its_time(home):
    install_home(home, "vscode-recorded")
    session = stored("vscode")["fa9c91b7-5f5c-4209-aafb-b6fa3f24b7cd"]
    assert [role for role, _ in session.said] == ["user", "assistant"]
    assert session.summary.updated_at > session.reading.entries[-1].time


@pytest.mark.parametrize(
    ("stored_request", "expected"),
    [
        (request("Terminal 3 ended", "It passed.", isSystemInitiated=True), ["It passed."]),
        (request("Undone", "Done.", isHidden=True), []),
        (request("Set up", "Ready.", hiddenFromTranscript=True), []),
        (request("Set up", "Ready.", requestHiddenFromTranscript=True), ["Ready."]),
        (request("@agent Try Again"), []),
        (request('@agent Continue: "Continue to iterate?"'), []),
        (request("Start implementation"), []),
        (request("Start implementation of the cart"), ["Start implementation of the cart"]),
        (request("[Terminal 4f-2a notification: command completed]\nok"), []),
        (
            request("Follow instructions in [fix.prompt.md](file:///a).\nthe cart"),
            ["/fix the cart"],
        ),
        (
            request("Go", {"kind": "planReview", "content": "Plan", "data": {"feedback": "No DB"}}),
            ["Go", "Plan", "No DB"],
        ),
        (
            request(
                "Go",
                "One.",
                {"kind": "undoStop", "id": "u"},
                "Two.",
                shouldBeRemovedOnSend={"afterUndoStop": "u"},
            ),
            ["Go", "One."],
        ),
        (
            request(
                "Go",
                "\n````\n",
                EDITING,
                "\n````\n\n````\n",
                {"kind": "textEditGroup", "uri": README},
                EDITING,
                "\n````\nDone.",
            ),
            ["Go", "/shop/README.md", "Done."],
        ),
        ({"message": "Oldest form", "response": "A reply."}, ["Oldest form", "A reply."]),
        (
            request("Go", {"kind": "markdownVuln", "content": {"value": "Use eval."}}),
            ["Go", "Use eval."],
        ),
        (
            request(
                "Go", "```sh\nls\n```", {"kind": "textEditGroup", "uri": README}, "```sh\npwd\n```"
            ),
            ["Go", "```sh\nls\n```", "/shop/README.md", "```sh\npwd\n```"],
        ),
        (
            request(
                "Go",
                tool(invocationMessage={"uris": {"file:///shop/README.md": README}}),
                {"kind": "textEditGroup", "uri": README},
            ),
            ["Go", "/shop/README.md"],
        ),
        (
            request(
                "Go",
                tool(toolSpecificData={"kind": "terminal", "command": "ls"}),
                tool(
                    toolSpecificData={"kind": "terminal", "command": "find"},
                    subAgentInvocationId="s",
                ),
                tool(
                    toolSpecificData={
                        "kind": "terminal",
                        "commandLine": {"original": "rm -r a", "userEdited": "rm a"},
                        "terminalCommandState": {"exitCode": 1},
                    }
                ),
            ),
            ["Go", "ls", "rm a", "Exit code 1"],
        ),
        (
            request(
                "Go",
                {
                    "kind": "questionCarousel",
                    "questions": [{"id": "q", "title": "Where?"}],
                    "data": {"q": {"freeformValue": "On invoices"}},
                },
            ),
            ["Go", "Where?", "On invoices"],
        ),
    ],
)
def test_request_is_read_as_the_editor_shows_it(stored_request, expected):
    save(stored_request)
    assert texts() == expected


def test_log_is_followed_through_cuts_deletions_a_torn_line_and_a_rewrite():
    changes = [
        {"kind": 1, "k": ["customTitle"], "v": "Named"},
        {"kind": 2, "k": ["requests"], "i": 1, "v": [request("Edited", "Half")]},
        {"kind": 2, "k": ["requests", 1, "response"], "i": 0, "v": [{"value": "Whole"}]},
        {"kind": 1, "k": ["requests", 9, "result"], "v": {}},
        {"kind": 3, "k": ["customTitle"]},
    ]
    path = save(request("First"), request("Second"), changes=changes)
    with path.open("a") as file:
        file.write('{"kind":2,"k":["requests"],"i":0')
    session = stored("vscode")[ID]
    assert (texts(), session.summary.title) == (["First", "Edited", "Whole"], None)

    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n") + b"}")
    assert session.read_on().said == []
    path.write_text("")
    with pytest.raises(Busy, match="half written"):
        session.read_on()
    save(request("First"), request("Anew"))
    assert session.read_on().said == [("user", "First"), ("user", "Anew")]


def test_copies_are_skipped_with_their_reason():
    path = save(request("Hello"))
    save(request("Hello"), name=f"{ID}.sync-conflict-20261226")
    path.with_suffix(".json").write_text("{}")
    assert {each.summary.skipped for each in everything_stored("vscode")} == {
        None,
        "a copy of another file",
        "VS Code copied it to its newer format",
    }
    assert stored("vscode")[ID].ref == str(path)


def test_folder_of_each_kind_of_window(home):
    def folder():
        return stored("vscode")[ID].summary.cwd

    path = save(request("Hello"), folder="globalStorage/emptyWindowChatSessions")
    assert folder() is None
    path.unlink()

    edit = {"kind": "textEditGroup", "uri": {"scheme": "vscode-remote", "path": "/srv/shop/shop/a"}}
    storage = save(request("Hello", edit)).parents[1]
    (storage / "meta.json").write_text('{"name": "shop"}')
    assert folder() == "/srv/shop"

    (file := home / "all.code-workspace").write_text(
        '{\n// Both\n"folders": [{"name": "API", "path": "api"}, {"path": "web"},]}'
    )
    (storage / "workspace.json").write_text(json.dumps({"workspace": file.as_uri()}))
    assert folder() == str(home / "api")
    file.unlink()
    assert folder() == str(home)


def test_changed_files_commits_and_branch():
    def terminal(command, output="", **fields):
        ran = {"kind": "terminal", "command": command, "terminalCommandOutput": {"text": output}}
        return tool(toolSpecificData=ran, **fields)

    moved = {"oldResource": "file:///shop/a.py", "newResource": "file:///shop/b.py"}
    steps = [
        tool(invocationMessage={"uris": {"file:///shop/read.py": {}}}),
        EDITING,
        {"kind": "textEditGroup", "uri": README, "edits": [[{"text": "New"}]]},
        {"kind": "workspaceEdit", "edits": [moved]},
        terminal("echo x > skipped.txt", isConfirmed={"type": 5}),
        terminal("git commit -m Fix", "[main 1a2b3c4] Fix"),
    ]
    branch = {"kind": 1, "k": ["repoData"], "v": {"localBranch": "cart"}}
    save(request("Go", *steps), changes=[branch])
    session = stored("vscode")[ID]
    changed = [entry.text for entry in session.reading.entries if entry.changed]
    assert changed == ["/shop/README.md", "/shop/a.py", "/shop/b.py"]
    assert (session.said[-1], session.summary.git_branch) == (("commit", "1a2b3c4 Fix"), "cart")


@pytest.mark.parametrize(("title", "kept"), [("Why is the c...", False), ("Why is the", True)])
def test_start_of_the_prompt_is_not_a_title(title, kept):
    save(request("Why is the cart empty?"), changes=[{"kind": 1, "k": ["customTitle"], "v": title}])
    assert bool(stored("vscode")[ID].summary.title) == kept


@pytest.mark.parametrize("suffix", [".json", ".jsonl"])
def test_attachments_and_edits_are_not_decoded(suffix):
    bulk = [{"text": "🙂", "line": n} for n in range(20_000)]
    edit = {"kind": "textEditGroup", "uri": README, "edits": [bulk]}
    chat = request("Cut \ud83d", edit, variableData={"variables": bulk}, result={"metadata": bulk})
    path = save(chat)
    if suffix == ".json":
        path = path.rename(path.with_suffix(suffix))
        path.write_text(json.dumps({"sessionId": ID, "requests": [chat]}) + "}")
    tracemalloc.start()
    found = texts()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == ["Cut \ufffd", "/shop/README.md"]
    assert peak < 5 * path.stat().st_size
