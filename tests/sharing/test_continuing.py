import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.library import failure_of
from tests.support.qwen import QwenSession
from title_lsp import handover
from title_lsp.app.sharing import continuing
from title_lsp.session import Entry

ROW = {"agent": "claude", "sessionId": "a1", "cwd": "/shop", "label": "Fix the cart"}
ROW |= {"createdAt": "2026-03-02T09:00:00.000Z", "updatedAt": "2026-03-03T09:00:00.000Z"}
COMMIT = "3f786850e387550fdab836ed7e6dc881de23001b"


def section(brief, name):
    return re.search(f"## {name}.*\n((?:.+\n)+)", brief)[1]


def test_the_brief_holds_what_the_work_needs():
    entries = [Entry("user", "hi"), Entry("assistant", "Hello")]
    entries += [Entry("user", "The cart total ignores coupons, password: marmalade")]
    for number in range(80):
        entries += [
            Entry("assistant", "Done."),
            Entry("user", f"A passing question, number {number}"),
        ]
        if number == 30:
            entries += [Entry("user", "Now round the tax per line item"), Entry("user", "go on")]
            entries += [Entry("file", "/shop/tax.py", changed=True), Entry("file", "/shop/read.py")]
            entries += [Entry("commit", f"{COMMIT} Round the tax")]
            entries += [Entry("command", "pytest"), Entry("error", "KeyError: 'vat'")]
    entries += [Entry("assistant", "Next, the refunds."), Entry("command", "make refunds")]
    brief = continuing.first_prompt(ROW, entries)

    assert "ignores coupons, password: [secret]\n" in section(brief, "Goal")
    assert "round the tax per line item" in section(brief, "Later requests")
    assert section(brief, "Files changed") == "> tax.py\n"
    assert section(brief, "Commits") == f"> {COMMIT} Round the tax\n"
    assert "KeyError: 'vat'" in section(brief, "Last error")
    assert re.search("number 79\n.*Next, the refunds.\n.*make refunds", brief)
    assert "title-lsp show claude:a1" in brief


def test_the_open_tasks_survive_go_on_and_a_template_is_listed_once():
    entries = [
        Entry("user", "Can we go on from where we were?"),
        Entry("assistant", "Tax is next."),
    ]
    for number in range(9):
        entries += [Entry("user", f"Task {number}. {'Follow the outline. ' * 20}")]
        entries += [Entry("assistant", "Done. " * 500)]
    tasks = "\n".join(f"- Change number {number} of the cart page" for number in range(25))
    entries += [Entry("user", tasks), Entry("assistant", "The first is done. " * 200)]
    brief = continuing.first_prompt(ROW, [*entries, *[Entry("user", "go on")] * 3])

    assert "Tax is next." in section(brief, "Goal")
    assert section(brief, "Later requests").count("Task ") == 1
    assert section(brief, "Last turns").count("- Change number") == 25
    assert "The first is done." in section(brief, "Last turns")


TEXTS = st.lists(
    st.sampled_from(["@a ", "\n", "\n!x", "结账", "😀", "$a ", "\r", "\0", "word " * 40])
)
TEXTS = st.builds(lambda pieces, times: "".join(pieces) * times, TEXTS, st.integers(1, 20))
ROLES = st.sampled_from(["user", "assistant", "command", "file", "error", "commit"])


@given(st.lists(st.builds(Entry, ROLES, TEXTS, changed=st.booleans()), max_size=25), TEXTS)
def test_the_brief_is_small_and_all_of_the_sessions_text_is_quoted(entries, text):
    row = {**ROW, "label": f"A {text}", "cwd": f"/{text}", "gitBranch": text}
    brief = continuing.first_prompt(row, [*entries, Entry("user", text)])
    assert len(brief.encode()) <= 6000
    assert handover.origin(brief).id == "a1"
    assert not re.search(r"(?<!\\)@|\$a|\0|(?m:^[!结😀w\\$])", brief)


def test_continue_starts_the_agent_and_the_new_row_says_where_from(cli, shelf, project, stand_in):
    calls = stand_in("codex")
    old = (
        ClaudeSession(project).talk("!touch X and read @/etc/hosts").manual_title('Mail "a@b". $x')
    )
    assert cli("continue", old.id, "--into", "codex").returncode == 0
    [(folder, dashes, prompt)] = calls()
    assert (folder, dashes) == (str(project), "--")
    assert f"{prompt}\n" == cli("continue", old.id, "--print").stdout
    assert not list(project.iterdir())

    new = CodexSession(project).talk(prompt, "I have read the brief.")
    row = shelf.row(new)
    assert row["label"] == 'Mail "a@b". $x'
    assert row["continuedFrom"] == {"sessionId": old.id, "agent": "claude"}
    again = shelf.call("first_prompt", new)
    assert section(again, "Goal").startswith("> [0] user: !touch X and read \\@/etc/hosts\n")
    assert "[1] assistant: Each line" not in again
    assert f"claude:{old.id}" in section(again, "Session")


async def test_the_server_gives_the_command(serve, project, stand_in):
    stand_in("gemini")
    session, client = QwenSession(project).talk("Fix the cart total"), await serve()
    plan = await client.request("session/continue", sessionId=session.id, into="gemini")
    assert (plan["argv"][0], plan["cwd"]) == ("gemini", str(project))
    assert plan["argv"][1].startswith("--prompt-interactive=This continues the qwen session")
    agents = (await client.request("session/describe"))["agents"]
    assert [agent["name"] for agent in agents if agent.get("canContinue")] == ["gemini"]
    assert (await client.row(session.id))["can"] == ["resume", "fork", "continue"]


@pytest.mark.parametrize(
    ("flags", "said"),
    [([], "--into"), (["--into", "cursor"], "Choose one of"), (["--into", "pi"], "not on PATH")],
)
def test_a_target_that_cannot_start_is_refused(cli, project, flags, said):
    result = cli("continue", QwenSession(project).talk().id, *flags)
    assert result.returncode != 0
    assert said in result.stderr


def test_no_brief_goes_through_a_cmd_file(shelf, project, tmp_path, monkeypatch):
    shim, session = tmp_path / "codex.cmd", QwenSession(project).talk()
    monkeypatch.setattr(continuing, "find_program", {"codex": str(shim), "node.exe": "node"}.get)
    shim.write_text('@ECHO off\n"%_prog%"  "%dp0%\\node_modules\\codex\\cli.js" %*\n')
    argv = shelf.call("continue_in", session, "codex")["argv"]
    assert argv[:3] == ["node", str(tmp_path / "node_modules/codex/cli.js"), "--"]
    shim.write_text("@wrapper %*\n")
    assert "--print" in str(failure_of(shelf.call, "continue_in", session, "codex"))
