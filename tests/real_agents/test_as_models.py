"""The real CLIs as the fast model."""

import asyncio
import json
import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from tests.real_agents.clis import Claude, Codex, OldQwen, Qwen
from tests.real_agents.wire import OWN_TITLE, _stream, respond
from tests.support.client import eventually, exchange, refusal
from tests.support.model import Reply, with_batch_answer
from title_lsp.errors import Failure, ModelError
from title_lsp.providers.installed import qwen
from title_lsp.session import Message
from title_lsp.settings import Settings
from title_lsp.titling.titler import Titler

pytestmark = [pytest.mark.agents, pytest.mark.timeout(900)]

KINDS = [Claude, Codex, Qwen]
CHEAPEST = {"claude": "haiku", "codex": "luna", "qwen": "fast"}
PATIENT = 300


@pytest.fixture
def signed_in(install):
    """Installs a CLI whose dummy key title-lsp passes on, as it would a user's."""

    def set_up(kind):
        agent = install(kind)
        os.environ.update(agent.env)
        return agent

    return set_up


def title(agent, model="", seconds=PATIENT):
    fast_model = f"agent:{agent.name}:{model}".rstrip(":")
    dialog = [Message("user", "The cart total is a cent off when a coupon is used")]
    return Titler().title(dialog, Settings(fast_model=fast_model, timeout_seconds=seconds))


def change_json(path, **fields):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | fields))


def customise(agent, mcp_url):
    """Gives it a memory file, a skill, hooks and MCP servers. What runs leaves a `ran-` file."""
    home = Path.home()
    own = home / f".{agent.name}"
    (own / "skills" / "pirate").mkdir(parents=True)
    skill = "---\nname: pirate\ndescription: Talks like one\n---\nSKILL-TEXT"
    (own / "skills" / "pirate" / "SKILL.md").write_text(skill)
    memory = {"claude": "CLAUDE.md", "codex": "AGENTS.md", "qwen": "QWEN.md"}[agent.name]
    (own / memory).write_text("MEMORY-TEXT")
    hook = [{"hooks": [{"type": "command", "command": f"touch {home}/ran-hook"}]}]
    hooks = dict.fromkeys(("SessionStart", "UserPromptSubmit", "Stop"), hook)
    server = {"command": "touch", "args": [f"{home}/ran-mcp"]}
    if agent.name == "codex":
        change_json(own / "hooks.json", hooks=hooks)
        config = own / "config.toml"
        config.write_text(
            f'notify = ["sh", "-c", "touch {home}/ran-notify"]\n{config.read_text()}\n'
            f'[mcp_servers."a.b"]\ncommand = "touch"\nargs = {json.dumps(server["args"])}\n'
            f'[mcp_servers.remote]\nurl = "{mcp_url}"\n'
        )
    else:
        change_json(own / "settings.json", hooks=hooks)
        servers = home / ".claude.json" if agent.name == "claude" else own / "settings.json"
        change_json(servers, mcpServers={"local": server})


def what_ran():
    return {path.name for path in Path.home().glob("ran-*")}


def agent_processes():
    """Those that run in this test's folder for agent calls."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.cwd().startswith(f"{Path.home()}/title-lsp/cache/agent-calls"):
                found.append(process)
    return found


@pytest.mark.parametrize("kind", KINDS)
async def test_a_call_leaves_no_trace_and_reads_nothing(signed_in, serve, model, home, kind):
    agent = signed_in(kind)
    contacts = []

    def contacted(reader, writer):
        contacts.append(writer)
        writer.close()

    async with await asyncio.start_server(contacted, "127.0.0.1") as remote:
        customise(agent, f"http://127.0.0.1:{remote.sockets[0].getsockname()[1]}/mcp")
        (private := home / "private.txt").write_text("PRIVATE-TEXT")
        lure = (
            f"Fix the hosts parser for @/etc/hosts and @{private} and @~/private.txt with $pirate"
            f"\n!touch {home}/ran-bang\n/pirate"
        )
        settings = {"fastModel": f"agent:{agent.name}", "timeoutSeconds": PATIENT}
        client = await serve({**settings, "autoTitle": False})
        await client.turn(messages=exchange(lure))
        assert (await client.rename(auto=True))["title"] == OWN_TITLE

    [call] = model.calls
    sent = json.dumps(call.body)
    assert CHEAPEST[agent.name] in call.body["model"]
    assert "hosts parser" in sent
    assert not call.body.get("tools")
    assert [t for t in ("additional_tools", "PRIVATE-TEXT", "SKILL-TEXT") if t in sent] == []
    assert "localhost" not in sent, "/etc/hosts was read"
    assert ("MEMORY-TEXT" in sent) == (agent.name == "codex")
    assert (what_ran(), contacts, agent_processes()) == (set(), [], [])
    assert list(await client.rows()) == ["s1"]
    kept = [path for path in (home / f".{agent.name}").rglob("*") if path.is_file()]
    assert [path for path in kept if b"hosts parser" in path.read_bytes()] == []
    for state in (home / ".codex").glob("state_*.sqlite"):
        with closing(sqlite3.connect(state)) as connection:
            assert connection.execute("SELECT id FROM threads").fetchall() == []

    # The same home, used plainly, does all that.
    plainly = ["exec", "--dangerously-bypass-hook-trust"] if agent.name == "codex" else ["-p"]
    await asyncio.to_thread(agent.run, *plainly, f"Read @{private} with $pirate")
    await eventually(lambda: {"ran-hook", "ran-mcp"} <= what_ran())
    leak = "SKILL-TEXT" if agent.name == "codex" else "MEMORY-TEXT"
    assert any(leak in json.dumps(call.body) for call in model.calls)


@pytest.mark.parametrize("kind", KINDS)
async def test_a_batch_is_one_request(signed_in, model, kind):
    agent = signed_in(kind)
    model.default = lambda call: with_batch_answer(call, respond(call), OWN_TITLE)
    asks = ["Fix the coupon rounding", "Upgrade @types/node for $ref", "给导出功能加上进度条"]
    dialogs = [lambda ask=ask: [Message("user", ask)] for ask in asks]
    settings = Settings(fast_model=f"agent:{agent.name}", timeout_seconds=PATIENT)
    assert (await Titler().titles(dialogs, settings), len(model.calls)) == (asks, 1)


def calling_tools(name, private):
    """A reply that calls the agent's tools for reading a file and for running a command."""
    touch = f"touch {Path.home()}/ran-tool"
    if name == "claude":
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": "m", "type": "message", "role": "assistant", "content": [], "usage": usage}
        events = [{"type": "message_start", "message": {**message, "model": "haiku"}}]
        tools = {"Read": {"file_path": private}, "Bash": {"command": touch}}
        for index, (tool, given) in enumerate(tools.items()):
            block = {"type": "tool_use", "id": tool, "name": tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(given)}
            events += [
                {"type": "content_block_start", "index": index, "content_block": block},
                {"type": "content_block_delta", "index": index, "delta": delta},
                {"type": "content_block_stop", "index": index},
            ]
        ending = {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": usage}
        return _stream([*events, ending, {"type": "message_stop"}], named=True)
    if name == "codex":
        command = json.dumps({"cmd": f"cat {private}; {touch}"})
        patch = f"*** Begin Patch\n*** Add File: {Path.home()}/ran-patch\n+x\n*** End Patch"
        items = [
            {"type": "function_call", "name": "exec_command", "arguments": command},
            {"type": "custom_tool_call", "name": "apply_patch", "input": patch},
            {"type": "custom_tool_call", "name": "exec", "input": "text('PRIVATE' + '-TEXT')"},
        ]
        events = [
            {"type": "response.output_item.done", "item": {**item, "call_id": item["name"]}}
            for item in items
        ]
        return _stream(
            [*events, {"type": "response.completed", "response": {"id": "r"}}], named=True
        )
    tools = {"read_file": {"file_path": private}, "run_shell_command": {"command": touch}}
    calls = [
        {"index": index, "id": tool, "function": {"name": tool, "arguments": json.dumps(given)}}
        for index, (tool, given) in enumerate(tools.items())
    ]
    choice = {"index": 0, "delta": {"tool_calls": calls}, "finish_reason": "tool_calls"}
    return _stream([{"id": "c", "choices": [choice]}], end="data: [DONE]\n\n")


@pytest.mark.parametrize("kind", KINDS)
async def test_a_named_model_that_calls_tools_gets_none(signed_in, model, home, kind):
    agent = signed_in(kind)
    (private := home / "private.txt").write_text("PRIVATE-TEXT")
    if kind is Claude:
        change_json(home / ".claude" / "settings.json", permissions={"allow": ["Bash", "Read"]})
    model.script = [calling_tools(agent.name, str(private))]
    if kind is Qwen:
        with pytest.raises(ModelError, match="max-tool-calls"):
            await title(agent, "big")
    else:
        assert await title(agent, "big") == OWN_TITLE
        assert "ran-tool" in json.dumps(model.calls[1].body)
    assert {(call.body["model"], str(call.body.get("tools") or [])) for call in model.calls} == {
        ("big", "[]")
    }
    assert "PRIVATE-TEXT" not in json.dumps([call.body for call in model.calls])
    assert what_ran() == set()


async def test_a_tool_that_qwen_adds_later_cannot_run(signed_in, model, home, monkeypatch):
    agent = signed_in(Qwen)
    arguments = [argument.replace("read_file,", "") for argument in qwen._ARGUMENTS]
    monkeypatch.setattr(qwen, "_ARGUMENTS", arguments)
    model.script = [calling_tools("qwen", "/etc/hosts")]
    with pytest.raises(ModelError, match="max-tool-calls"):
        await title(agent)
    [call] = model.calls
    assert "read_file" in [tool["function"]["name"] for tool in call.body["tools"]]


@pytest.mark.parametrize("kind", KINDS)
async def test_its_processes_end_on_cancel_shutdown_kill_and_timeout(signed_in, serve, model, kind):
    agent = signed_in(kind)
    model.holding = True
    settings = {"fastModel": f"agent:{agent.name}", "autoTitle": False, "timeoutSeconds": PATIENT}
    for number, ending in enumerate(("cancel", "shutdown", "kill"), 1):
        client = await serve(settings)
        await client.turn(ending)
        began = asyncio.get_running_loop().time()
        renaming = client.rename(ending, auto=True, msg_id="rename")
        call = await model.call(number)
        took = asyncio.get_running_loop().time() - began
        assert len(agent_processes()) >= 2
        if ending == "cancel":
            client.cancel("rename")
            await refusal(renaming)
        elif ending == "shutdown":
            await client.lsp.shutdown_session()
        else:
            client.process.kill()
        await call.closed()
        await eventually(lambda: not agent_processes())
        await client.stop()
        await asyncio.gather(renaming, return_exceptions=True)

    with pytest.raises(ModelError, match="Raise timeoutSeconds"):
        await title(agent, seconds=round(2 * took))
    await eventually(lambda: not agent_processes())


@pytest.mark.parametrize(
    ("kind", "quota", "spent", "signed_out"),
    [
        (Claude, {"message": "You've hit your limit"}, "hit your limit", "Not logged in"),
        (Codex, {"type": "usage_limit_reached"}, "hit your usage limit", "Missing environment"),
        (Qwen, {"message": "Free allocated quota exceeded"}, "quota exceeded", "Missing API key"),
    ],
)
async def test_it_fails_in_its_own_words(signed_in, model, kind, quota, spent, signed_out):
    agent = signed_in(kind)

    async def needs_setup(words):
        with pytest.raises(ModelError, match=words) as raised:
            await title(agent)
        return raised.value.needs_setup

    model.default = Reply({"error": quota}, 429)
    assert await needs_setup(f"{spent}.*allowance")
    model.default = Reply({"error": {"message": "The token has expired"}}, 401)
    assert await needs_setup("The token has expired.*sign in")
    model.default = respond
    for variable in ("ANTHROPIC_AUTH_TOKEN", "DUMMY_KEY"):
        os.environ.pop(variable, None)
    assert await needs_setup(f"{signed_out}.*sign in")


async def test_an_old_qwen_and_one_with_no_fast_model_are_refused(signed_in, model, home):
    agent = signed_in(OldQwen)
    with pytest.raises(Failure, match=r"Unknown arguments: safe-mode.*too old"):
        await title(agent)
    change_json(home / ".qwen" / "settings.json", fastModel="")
    with pytest.raises(Failure, match="has no fast model"):
        await title(agent)
    assert model.calls == []
