"""The files that a session changed, the commits that it made, and where a fork left its parent."""

import json

import pytest

from tests.agents.test_copilot import ID as COPILOT_ID
from tests.agents.test_copilot import Copilot
from tests.agents.test_pi import Pi
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.gemini import GeminiSession
from tests.support.homes import install_home
from tests.support.model import TITLE
from tests.support.qwen import QwenSession
from tests.support.reading import handle, read, source_of
from tests.support.stores import stored
from title_lsp.agents.parsing.steps import shell_call

COMMIT = 'git add -A && git commit -m "Fix cart"'
REPORT = "[main 1a2b3c4] Fix cart\n 1 file changed, 1 insertion(+)"
PARENT = "0b6f6c1e-3a0f-4a55-9d53-0d4a7e0c1a11"


def work(reading):
    return [entry.text for entry in reading.entries if entry.changed or entry.role == "commit"]


def claude_call(session, kind, value, output, failed):
    name = {"run": "Bash", "edit": "Edit", "read": "Read"}[kind]
    given = {"command" if kind == "run" else "file_path": value}
    session.blocks({"type": "tool_use", "id": value, "name": name, "input": given})
    result = {"type": "tool_result", "tool_use_id": value, "content": output, "is_error": failed}
    session.add(type="user", message={"content": [result]})


def gemini_parts(kind, value, output, failed):
    name = {"run": "run_shell_command", "edit": "write_file", "read": "read_file"}[kind]
    call = {"id": value, "name": name, "args": {"command" if kind == "run" else "file_path": value}}
    response = {"id": value, "name": name, "response": {"error" if failed else "output": output}}
    return call, [{"functionResponse": response}]


def qwen_call(session, *step):
    call, result = gemini_parts(*step)
    session.add("assistant", message={"parts": [{"functionCall": call}]})
    session.add("tool_result", message={"parts": result})


def gemini_call(session, *step):
    call, result = gemini_parts(*step)
    session.add("gemini", "", toolCalls=[call | {"status": "success", "result": result}])


def codex_call(session, kind, value, output, failed):
    item = {"type": "CommandExecution", "command": ["bash", "-lc", value]}
    if kind != "run":
        item = {"type": "FileChange", "changes": {value: {}}} if kind == "edit" else {}
    status = "failed" if failed else "completed"
    item |= {"status": status, "aggregated_output": output}
    session.add("event_msg", type="item_completed", item=item)


def legacy_codex_call(session, kind, value, output, failed):
    name, given = {
        "run": ("exec_command", {"cmd": value}),
        "edit": ("apply_patch", {"input": f"*** Begin Patch\n*** Update File: {value}\n"}),
        "read": ("read_file", {"path": value}),
    }[kind]
    call = {"call_id": value, "name": name, "arguments": json.dumps(given)}
    session.add("response_item", type="function_call", **call)
    output = f"Process exited with code {int(failed)}\nOutput:\n{output}"
    session.add("response_item", type="function_call_output", call_id=value, output=output)


def copilot_call(session, kind, value, output, failed):
    name = {"run": "bash", "edit": "edit", "read": "view"}[kind]
    given = {"command" if kind == "run" else "path": value}
    session.call(name, given, success=not failed, result={"content": output})


def pi_call(session, kind, value, output, failed):
    given = {"command" if kind == "run" else "path": value}
    call = {
        "type": "toolCall",
        "id": value,
        "name": kind.replace("run", "bash"),
        "arguments": given,
    }
    session.say([call], "assistant")
    result = {"role": "toolResult", "toolCallId": value, "content": output, "isError": failed}
    session.add("message", message=result)


AGENTS = {
    "claude": (lambda project: ClaudeSession(project).talk(), claude_call),
    "qwen": (lambda project: QwenSession(project).talk(), qwen_call),
    "gemini": (lambda project: GeminiSession(project).talk(), gemini_call),
    "codex": (lambda project: CodexSession(project).talk(), codex_call),
    "legacy codex": (lambda project: CodexSession(project, legacy=True).talk(), legacy_codex_call),
    "copilot": (lambda project: Copilot(), copilot_call),
    "pi": (lambda project: Pi(), pi_call),
}


@pytest.mark.parametrize("agent", AGENTS)
def test_only_successful_changes_and_own_commits_count(project, agent):
    start, call = AGENTS[agent]
    session = start(project)
    call(session, "read", "read.py", "Text", False)
    call(session, "edit", "cart.py", "Done", False)
    call(session, "edit", "refused.py", "No such file", True)
    call(session, "run", "sed -i s/a/b/ tax.py", "", False)
    call(session, "run", "cat notes.txt", REPORT.replace("1a2b", "9999"), False)
    call(session, "run", f"{COMMIT} && git push", f"{REPORT}\nrejected", True)
    assert work(read(session)) == ["cart.py", "tax.py", "1a2b3c4 Fix cart"]


@pytest.mark.parametrize(
    ("command", "output", "made"),
    [
        (
            "git commit -qm 'Fix cart' && git log --oneline -2",
            "1a2b3c4 Fix cart\n9999999 Old",
            True,
        ),
        ("git commit -qm 'Fix cart'; git log --oneline -1", "9999999 Old", False),
        ("git commit -qm 'Fix cart' && git rev-parse --short HEAD", "1a2b3c4\n", True),
        ("git commit -q --amend --no-edit && git log --oneline -1", "1a2b3c4 Fix cart", True),
        ("git commit -q --amend --no-edit; git log --oneline -1", "9999999 Old", False),
        ("git commit -q --amend --no-edit && git log --oneline main", "9999999 Old", False),
        ("git log --oneline && git commit -q --amend && git log -1", "9999999 Old", False),
        (
            "git commit -q --message='Fix cart'; git log --graph --oneline",
            "* 1a2b3c4 Fix cart",
            True,
        ),
        ("git commit -qm 'Fix cart' && git log -1 --format=%h", "1a2b3c4\n", True),
        ("git commit -qm 'Fix cart' && git rev-parse HEAD~1", "9999999\n", False),
        (
            "git commit -qm 'Fix cart' && git show --stat",
            "commit 1a2b3c4 (HEAD -> main)\nAuthor: Dev\nDate:   Today\n\n    Fix cart\n",
            True,
        ),
        ("git -C app commit -m x", "[detached HEAD 1a2b3c4] Fix cart", True),
        (COMMIT, "failed in sandbox, stdout: [main (root-commit) 1a2b3c4] Fix cart", True),
        ("python3 release.py", REPORT, True),
        ("python3 release.py", "[worker 1a2b3c4] Fix cart", False),
        ("grep -r 'git commit' docs", REPORT, False),
    ],
)
def test_commit_is_known_from_the_output(command, output, made):
    steps = shell_call(command, None).finish(output, False, None)
    assert [step.text for step in steps[1:]] == (["1a2b3c4 Fix cart"] if made else [])


@pytest.mark.parametrize(
    ("command", "paths"),
    [
        ("cat > a.py <<'EOF'\necho x > b.py\nEOF", ["a.py"]),
        ("echo x >> 'my notes.md' && perl -pi -e s/a/b/ c.py", ["my notes.md", "c.py"]),
        ("sed -n 1,5p a.py 2>/dev/null | tee /dev/stderr", []),
        ("sed -i '' 's/a b/c/' a.py", ["a.py"]),
        ("echo 'a > b'", []),
        ("cd src && sed -i s/a/b/ a.py /tmp/b.py", ["src/a.py", "/tmp/b.py"]),
    ],
)
def test_files_that_a_command_writes(command, paths):
    assert [step.text for step in shell_call(command, None).steps if step.changed] == paths


def test_codex_commit_that_ends_in_a_later_call(project):
    session = CodexSession(project, legacy=True).talk()
    for call_id, name, given, output in (
        ("a", "exec_command", {"cmd": COMMIT}, "Process running with session ID 7\nOutput:\n"),
        ("b", "write_stdin", {"session_id": 7}, "Process running with session ID 7\nOutput:\nLint"),
        ("c", "write_stdin", {"session_id": 7}, f"Process exited with code 0\nOutput:\n{REPORT}"),
    ):
        call = {"call_id": call_id, "name": name, "arguments": json.dumps(given)}
        session.add("response_item", type="function_call", **call)
        session.add("response_item", type="function_call_output", call_id=call_id, output=output)
    assert work(read(session)) == ["1a2b3c4 Fix cart"]


def test_work_of_a_claude_subagent_is_its_sessions(project):
    session, subagent = ClaudeSession(project).talk(), ClaudeSession(project).talk("HIDDEN")
    claude_call(subagent, "edit", "cart.py", "Done", False)
    claude_call(subagent, "run", COMMIT, REPORT, False)
    (folder := session.path.with_suffix("") / "subagents").mkdir(parents=True)
    subagent.path.rename(folder / "agent-a1.jsonl")
    session.result("Done", is_error=False, toolUseResult={"agentId": "a1", "status": "completed"})
    assert [entry.text for entry in read(session).entries[2:]] == ["cart.py", "1a2b3c4 Fix cart"]


def left_at(reading):
    return reading.summary.fork_of, reading.entries[reading.summary.fork_start].text


@pytest.mark.parametrize(
    "mark", [{"requestSessionId": PARENT}, {"forkedFrom": {"sessionId": PARENT}}]
)
def test_claude_fork(project, mark):
    session = ClaudeSession(project).user().assistant(**mark)
    session.user("Own").assistant(requestSessionId=session.id)
    assert left_at(read(session)) == (PARENT, "Own")


async def test_fork_is_labelled_and_titled_apart_from_its_parent(serve, model, project):
    fork = ClaudeSession(project).title("The parent's title").user()
    fork.assistant(requestSessionId=PARENT).talk("Add a retry to the refund webhook")
    client = await serve()
    row = await client.row(fork.id)
    assert (row["forkOf"], "title" in row, "refund" in row["label"]) == (PARENT, False, True)
    await client.stop()

    client = await serve(model.settings)
    await client.command("title-lsp.titleAll")
    await client.row(fork.id, title=TITLE, held=False)
    assert read(fork).summary.own_title.text == TITLE


def test_qwen_fork(project):
    copied = {"message": {"parts": [{"text": "Copied"}]}, "forkedFrom": {"sessionId": PARENT}}
    session = QwenSession(project).add("user", **copied).add("assistant", **copied).talk("Own")
    assert left_at(read(session)) == (PARENT, "Own")


def test_codex_fork_in_both_forms(project):
    parent = CodexSession(project).talk()
    base = {"thread_id": parent.id, "end_byte_offset": parent.path.stat().st_size}
    fork = CodexSession(project, history_base=base).talk("Own")
    assert left_at(read(fork)) == (parent.id, "Own")
    assert read(CodexSession(project, history_base=base, undoing=parent)).summary.fork_of is None

    legacy = CodexSession(project, legacy=True, forked_from_id=PARENT).talk()
    own = {"type": "user_message", "message": "Own"}
    legacy.record({"timestamp": "2999-01-01T00:00:00.000Z", "type": "event_msg", "payload": own})
    assert left_at(read(legacy)) == (PARENT, "Own")


def test_gemini_import_is_a_fork(project):
    parent, fork = GeminiSession(project).talk(), GeminiSession(project)
    fork.add("info", f"Imported session from {parent.path}")
    for message in parent.messages:
        fork.record(message)
    fork.user("Own", timestamp="2999-01-01T00:00:00.000Z")
    assert left_at(read(fork)) == (parent.id, "Own")


def test_copilot_fork():
    session = Copilot()
    session.add("session.info", message=f'Forked from "A \\" (b)" ({PARENT}) as {COPILOT_ID}.')
    session.add("user.message", content="Own")
    assert left_at(read(session)) == (PARENT, "Own")


def test_recorded_pi_fork(home):
    [expected] = [each for each in install_home(home, "pi") if "forkOf" in each]
    sessions = stored("pi")
    fork, parent = sessions[expected["id"]], sessions[expected["forkOf"]]
    start = fork.summary.fork_start
    assert fork.summary.fork_of == expected["forkOf"]
    assert (fork.said[:start], fork.said[start][0]) == (parent.said[:start], "user")
    assert start > 0


@pytest.mark.parametrize(
    ("agent", "argv"),
    [
        ("claude", "claude --resume {id} --fork-session"),
        ("qwen", "qwen --resume {id} --fork-session"),
        ("gemini", "gemini --session-file {ref}"),
        ("codex", "codex fork {id}"),
        ("pi", "pi --fork {id}"),
        ("copilot", None),
    ],
)
def test_fork_command(project, agent, argv):
    session = AGENTS[agent][0](project)
    own = handle(session)
    launch = source_of(session).launch(own, own.cwd, fork=True)
    assert (launch and " ".join(launch.argv)) == (argv and argv.format(**own._asdict()))


def test_claude_status_counts_only_while_it_runs(project):
    session = ClaudeSession(project).talk()
    entry, source = session.register(), source_of(session)
    fields = json.loads(entry.read_text())
    for said, status in (("busy", "working"), ("waiting", "waiting"), ("idle", "idle"), ([], None)):
        entry.write_text(json.dumps(fields | {"status": said}))
        assert source.status().get(session.id) == status
    entry.write_text(json.dumps(fields | {"status": "waiting", "pid": 2**30}))
    assert source.status() == {}
