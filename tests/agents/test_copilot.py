import json
import os
import shutil
import subprocess
import sys
from dataclasses import astuple
from pathlib import Path

import pytest

from tests.support.stores import everything_stored, stored
from title_lsp.agents.source import COPY, Changed, Unsafe
from title_lsp.session import Title

ID = "7994cff6-3e6a-46c6-8105-1dd2c2d39a3f"
NAME = Title("Zoo budget", "manual")
PROMPT = "Fix the  cart"
LONG = "The cart total is off by one cent. " * 20


class Copilot:
    def __init__(self, names="", prompt=PROMPT, version="1.0.102"):
        self.folder = Path.home() / ".copilot/session-state" / ID
        self.folder.mkdir(parents=True)
        self.path, self.workspace = self.folder / "events.jsonl", self.folder / "workspace.yaml"
        self.workspace.write_text(f"id: {ID}\nclient_name: github/cli\n{names}fork_count: 0\n")
        self.add(
            "session.start",
            sessionId=ID,
            copilotVersion=version,
            context={"cwd": "/shop", "branch": "a"},
        )
        self.add("user.message", content=prompt)

    def add(self, kind, **data):
        event = {"type": kind, "data": data, "timestamp": "2026-12-26T08:00:00.000Z"}
        with open(self.path, "a") as file:
            file.write(json.dumps(event) + "\n")

    def call(self, name, arguments, **outcome):
        self.add("tool.execution_start", toolCallId=name, toolName=name, arguments=arguments)
        self.add("tool.execution_complete", toolCallId=name, **{"success": True, **outcome})


@pytest.mark.parametrize(
    ("names", "title"),
    [
        ("name: Fix the  cart\nuser_named: false\n", None),
        ("name: Fix the  cart\nuser_named: true\n", Title(PROMPT, "manual")),
        ("name: Fix the\nuser_named: false\n", Title("Fix the", "auto")),
        ("name: The first prompt after a resume\nuser_named: false\n", None),
        ("name: no\nuser_named: true\n", Title("no", "manual")),
        ("name: >-\n  Two\n  lines\nuser_named: false\n", Title("Two lines", "auto")),
        ("name: null\nuser_named: false\n", None),
        ("summary: Fix the cart\n", None),
        ("summary: Its own, of old\n", Title("Its own, of old", "auto")),
        ("name: Typed, of old\nsummary: Its own\n", Title("Typed, of old", "manual")),
    ],
)
def test_name_is_a_title_unless_it_is_a_prompt(names, title):
    copilot = Copilot(names)
    copilot.add("session.resume")
    copilot.add("user.message", content="The first prompt after a resume\n")
    session = stored("copilot")[ID]
    assert session.summary.title == session.source.titles.read(session.handle).title == title
    session.retitle(NAME).retitle(None).retitle(Title(PROMPT, "auto"))


def test_rewrite_keeps_the_other_lines_and_a_clear_brings_the_prompt_back():
    copilot = Copilot(prompt=LONG)
    kept = "\ufeffid: x\r\n# A note\r\nlist:\r\n  - name: inner\r\ncreated_at: 2026-12-26\r\n"
    named = f"name: |-\r\n  {LONG[:497]}...\r\n\r\nuser_named: false\r\nlist:"
    copilot.workspace.write_bytes(kept.replace("list:", named).encode())
    copilot.workspace.chmod(0o640)
    events, before = copilot.path.read_bytes(), copilot.workspace.stat()
    session = stored("copilot")[ID]
    assert session.summary.title is None

    session = session.retitle(NAME)
    ours = 'name: "Zoo budget"\r\nuser_named: true\r\n'
    assert copilot.workspace.read_bytes().decode() == kept[1:] + ours
    after = copilot.workspace.stat()
    assert (after.st_mode, after.st_mtime) == (before.st_mode, before.st_mtime)
    session.retitle(None)
    assert f'name: "{LONG[:497]}..."\nuser_named: false\n' in copilot.workspace.read_text()
    assert copilot.path.read_bytes() == events
    assert sorted(os.listdir(copilot.folder)) == ["events.jsonl", "workspace.yaml"]


@pytest.mark.parametrize("content", [b"", b"name: [half", b"{id: x}\n", b"name: \xff\n", None])
def test_damaged_workspace_hides_no_session_and_is_left_alone(content):
    workspace = Copilot().workspace
    workspace.unlink() if content is None else workspace.write_bytes(content)
    session = stored("copilot")[ID]
    assert session.said == [("user", PROMPT)]
    with pytest.raises(Unsafe, match=r"workspace\.yaml"):
        session.retitle(NAME)
    assert (workspace.read_bytes() if workspace.exists() else None) == content


def test_rename_inside_copilot_during_our_write_wins(monkeypatch):
    copilot = Copilot()
    session, theirs = stored("copilot")[ID], "name: Theirs\nuser_named: true\n"
    monkeypatch.setattr(os, "fsync", lambda _: copilot.workspace.write_text(theirs))
    with pytest.raises(Changed):
        session.retitle(NAME)
    assert sorted(os.listdir(copilot.folder)) == ["events.jsonl", "workspace.yaml"]
    survey = session.source.survey({session.ref: session.reading.stamp}, [copilot.workspace])
    assert [ref for ref, _ in survey.stale] == [session.ref]
    assert session.read_on().summary.title == Title("Theirs", "manual")


def test_typed_words_are_kept_and_injected_ones_are_not():
    copilot = Copilot()
    for source in ("skill-pdf", "agent-1", "system", "schedule-1", "autopilot"):
        copilot.add("user.message", content="INJECTED", source=source)
    copilot.add("user.message", content="INJECTED", isAutopilotContinuation=True)
    copilot.add("assistant.message", content="INJECTED", parentToolCallId="an older subagent")
    copilot.add("user.message", content='<skill-context name="pdf">\nINJECTED\n</skill-context>')
    copilot.add("user.message", content="A <reminder> tag\n<reminder>\nINJECTED\n</reminder>")
    copilot.add("system.notification", content="INJECTED")
    copilot.add(
        "user.message", content="/pr fix", transformedContent="INJECTED", source="command-1"
    )
    copilot.call("ask_user", {}, result={"content": "User responded: Use Postgres"})
    copilot.call("grep", {}, result={"content": "User responded: INJECTED"})
    refusal = {"message": "The user rejected this tool call. User feedback: not that file"}
    copilot.call("apply_patch", "*** Update File: a.py\n", success=False, error=refusal)
    for code in (0, 1):
        output = {"content": f"boom\n<exited with exit code {code}>"}
        copilot.call("powershell", {"command": f"exit {code}"}, result=output)
    copilot.add("session.task_complete", summary="All done.")
    assert stored("copilot")[ID].said[1:] == [
        ("user", "A <reminder> tag"),
        ("user", "/pr fix"),
        ("user", "Use Postgres"),
        ("file", "a.py"),
        ("user", "not that file"),
        ("command", "exit 0"),
        ("command", "exit 1"),
        ("error", "boom\n<exited with exit code 1>"),
        ("assistant", "All done."),
    ]


def test_session_follows_its_folder():
    copilot = Copilot(version="1.0.77")
    session = stored("copilot")[ID]
    assert session.summary.interactive is None
    copilot.add("session.context_changed", cwd="/other", branch="b")
    session = session.read_on()
    assert (session.summary.cwd, session.summary.git_branch) == ("/other", "b")
    copilot.add("session.resume", context={"cwd": "/third"})
    assert astuple(session.read_on().summary)[2:4] == ("/third", None)


def test_early_single_file_is_listed_until_it_is_moved_into_a_folder():
    copilot = Copilot()
    early = copilot.path.rename(copilot.folder.with_suffix(".jsonl"))
    copilot.workspace.unlink()
    session = stored("copilot")[ID]
    assert [*session.source.candidates(ID)] == [session.ref] == [str(early)]
    assert "no workspace.yaml" in session.source.titles.write_blocker(session.handle)
    assert session.source.launch(session.handle, "/shop") is None

    copilot.path.write_bytes(early.read_bytes())
    copilot.workspace.write_text(f"id: {ID}\n")
    synced = shutil.copytree(copilot.folder, f"{copilot.folder}.sync-conflict-1")
    reasons = {each.ref: each.summary.skipped for each in everything_stored("copilot")}
    assert reasons == {str(early): COPY, f"{synced}/events.jsonl": COPY, str(copilot.path): None}
    session = stored("copilot")[ID]
    assert session.source.files(session.handle) == [copilot.path, copilot.workspace]


def test_session_is_running_while_the_process_that_locked_it_lives(home):
    folder, source = Copilot().folder, stored("copilot")[ID].source
    (home / ".copilot/open-sessions-state.json").write_text(json.dumps({ID: {}, "../x": {}}))
    assert source.running() == set()
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        (lock := folder / f"inuse.{process.pid}.lock").touch()
        os.utime(lock, (1e9, 1e9))
        assert source.running() == set(), "The pid was another process's then."
        lock.touch()
        assert source.running() == {ID}
        process.communicate(b"\n")
    assert source.running() == set()
