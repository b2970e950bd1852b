"""From a file, a line or a day to the session."""

import subprocess

import pytest

from tests.support.claude import ClaudeSession
from tests.vscode.waiting import expect, until

pytestmark = pytest.mark.editors


def git(folder, *arguments):
    identity = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=folder, text=True)


def call_tool(session, name, output="", **arguments):
    call = f"toolu_{len(session.path.read_bytes())}"
    session.blocks({"type": "tool_use", "id": call, "name": name, "input": arguments})
    result = {"type": "tool_result", "tool_use_id": call, "content": output}
    session.add(type="user", message={"role": "user", "content": [result]})


def test_a_file_a_line_and_a_recap_lead_to_their_sessions(code, home):
    (project := home / "till").mkdir()
    cart = project / "cart.py"
    cart.write_text("total = 1\n")
    git(project, "init", "--quiet")
    git(project, "add", ".")
    output = git(project, "commit", "--message", "Round once")
    cart.write_text("total = 1\nuncommitted = 2\n")
    committer = ClaudeSession(project).talk().manual_title("Rounding")
    call_tool(committer, "Edit", file_path=str(cart))
    call_tool(committer, "Bash", output, command='git commit -am "Round once"')
    call_tool(ClaudeSession(project).talk().manual_title("Editing"), "Edit", file_path=str(cart))
    call_tool(ClaudeSession(project).talk().manual_title("Reading"), "Read", file_path=str(cart))
    code.run("Show all projects")
    expect(code.rows).to_have_count(3)

    commit = git(project, "rev-parse", "HEAD").strip()
    code.search(f"commit:{commit}")
    expect(code.choice_labels).to_have_text(["Rounding"])
    code.input.fill("is:short")
    expect(code.choice_labels).to_have_text(["Reading"])
    code.input.fill("file:cart.py")
    expect(code.picker).to_contain_text("Search sessions: 2 in all projects")
    code.input.fill("")
    code.close_picker()

    code.chat.call("openFile", path=str(cart), line=2)
    code.run("Sessions for this file")
    expect(code.picker).to_contain_text("Sessions that changed cart.py: 2")
    expect(code.choices).to_have_count(2)
    assert sorted(code.choice_labels.all_inner_texts()) == ["Editing", "Rounding"]
    code.close_picker()
    code.run("Session for this line")
    expect(code.picker).to_contain_text("Sessions that changed cart.py")
    expect(code.choices).to_have_count(2)
    assert sorted(code.choice_labels.all_inner_texts()) == ["Editing", "Rounding"]
    assert "commit" in code.input.get_attribute("placeholder")
    code.close_picker()

    code.chat.call("openFile", path=str(cart), line=1)
    code.run("Session for this line")
    code.expect_reader("Rounding")
    expect(code.document.locator(".step.commit", has_text="Round once")).to_be_in_viewport()
    expect(code.document.locator("summary")).to_contain_text("1 commit")

    code.run("Recap what was done")
    code.choose("The last 7 days")
    rounding = code.choices.filter(has_text="Rounding")
    expect(rounding).to_contain_text("Round once · 1 file: cart.py")
    code.choose("Open as Markdown")
    until(lambda: "### till" in (code.chat.call("activeText") or ""))
