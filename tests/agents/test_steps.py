"""The commands, files and errors of the four agents and of fed sessions."""

import json

from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.gemini import GeminiSession
from tests.support.homes import install_home
from tests.support.qwen import QwenSession
from tests.support.reading import read
from title_lsp.agents.fed.source import FedSource
from title_lsp.agents.table import open_sources
from title_lsp.session import FedMessage


def steps(reading):
    return [entry[:2] for entry in reading.entries if not entry.message]


def test_recorded_sessions_give_what_was_done(home):
    for expected in install_home(home, "first-four-tools"):
        reading = open_sources([expected["agent"]], {})[0].read_all(str(home / expected["file"]))
        done = {
            kind: [text for role, text in steps(reading) if role == kind]
            for kind in ("command", "file", "error")
        }
        assert done["command"][:2] == ["git log --format=%s", "ls tests"]
        names = [path.rpartition("/")[2] for path in done["file"]]
        assert names == ["CONTRIBUTING.md", "README.md", "README.md"]
        failed, missing = done["error"]
        assert "ls: cannot access 'tests': No such file or directory" in failed.splitlines()[:2]
        assert "not found" in missing or "not exist" in missing or "No such file" in missing
        times = [entry.time for entry in reading.entries]
        assert times == sorted(times)
        assert times[0] < times[-1] == reading.summary.updated_at


def test_failure_is_told_by_the_exit_code_of_a_command(project, home):
    def result(name, output):
        return [{"functionResponse": {"name": name, "response": {"output": output}}}]

    call = {"name": "run_shell_command", "args": {"command": "make"}}
    failed = result(call["name"], "Command: make\nOutput: No rule\nError: (none)\nExit Code: 2")
    others = [
        *result(call["name"], "Output: ok\nExit Code: 0"),
        *result("read_file", "Exit Code: 1"),
    ]
    qwen = QwenSession(project).add("assistant", message={"parts": [{"functionCall": call}]})
    qwen.add("tool_result", message={"parts": failed + others})
    gemini = GeminiSession(project).assistant("")
    for state in ({"status": "scheduled"}, {"status": "success", "result": failed + others}):
        gemini.record({**gemini.messages[-1], "toolCalls": [call | state]})
    editor = FedSource(home / "fed")
    fed = editor.create("s1", str(project))
    turn = [FedMessage("assistant", [{"functionCall": call}]), FedMessage("tool", failed + others)]
    editor.append(fed, turn, interactive=True)

    for reading in (read(qwen), read(gemini), editor.read_all(fed.ref)):
        assert steps(reading) == [("command", "make"), ("error", "No rule\nExit Code: 2")]


def test_legacy_codex_calls_in_each_of_their_forms(project):
    def exited(code, output):
        return json.dumps({"output": output, "metadata": {"exit_code": code}})

    session = CodexSession(project, legacy=True).user()
    for name, arguments, output in (
        ("shell", {"command": ["bash", "-lc", "make a"]}, exited(1, "A")),
        ("shell", {"command": ["ls", "my files"]}, exited(0, "HIDDEN")),
        ("shell_command", {"command": "make b"}, "Exit code: 2\nWall time: 0 seconds\nOutput:\nB"),
        ("exec_command", {"cmd": "make c"}, "Chunk ID: 1\nProcess exited with code 1\nOutput:\nC"),
        ("exec_command", {"cmd": "make d"}, "Process exited with code 0\nOutput:\nExit code: 1"),
        ("update_plan", {"plan": []}, "Plan updated"),
    ):
        session.add(
            "response_item", type="function_call", name=name, arguments=json.dumps(arguments)
        )
        session.add("response_item", type="function_call_output", output=output)
    patch = "*** Begin Patch\n*** Update File: cart.py\n*** End Patch"
    session.add("response_item", type="custom_tool_call", name="apply_patch", input=patch)
    session.add("response_item", type="custom_tool_call_output", output="apply_patch failed: E")
    assert [text for _, text in steps(read(session))] == [
        *("make a", "A", "ls 'my files'", "make b", "B", "make c", "C", "make d"),
        *("cart.py", "apply_patch failed: E"),
    ]


def test_claudes_shell_mode_and_errors_with_spaced_json(project):
    session = ClaudeSession(project).user("<bash-input>git pull</bash-input>")
    session.result([{"type": "text", "text": "<tool_use_error>Not read yet</tool_use_error>"}])
    done = [("command", "git pull"), ("error", "Not read yet")]
    assert steps(read(session)) == done
    lines = session.path.read_text().splitlines()
    session.path.write_text("".join(json.dumps(json.loads(line)) + "\r\n" for line in lines))
    assert steps(read(session)) == done
