import asyncio
import os

import pytest

from tests.providers.agents import install_stand_ins, is_running, last_call
from tests.providers.conftest import DIALOG
from tests.support.client import eventually
from tests.support.model import TITLE
from title_lsp.errors import Failure, ModelError
from title_lsp.providers.choices import provider_choices
from title_lsp.providers.model import model_info
from title_lsp.session import Message
from title_lsp.settings import Settings
from title_lsp.titling.titler import Titler

ALL = ("claude", "codex", "qwen")


@pytest.fixture(autouse=True)
def qwen_settings(home):
    (home / ".qwen").mkdir()
    file = home / ".qwen" / "settings.json"
    file.write_text('\ufeff{\r\n  // For titles\r\n  "fastModel": "openai:flash:1"\r\n}')
    return file


def title(fast_model, agent=None, dialog=DIALOG, **settings):
    return Titler().title(dialog, Settings(fast_model=fast_model, **settings), agent=agent)


def leftovers(home):
    return [path.name for path in (home / "title-lsp" / "cache" / "agent-calls").rglob("*")]


async def all_ended():
    await eventually(lambda: not any(map(is_running, last_call()["pids"])))


@pytest.mark.parametrize(
    ("fast_model", "arguments"),
    [
        ("agent:claude", "--model haiku "),
        ("agent:claude:sonnet[1m]", "--model sonnet[1m] "),
        ("agent:codex", "--model new-mini "),
        ("agent:codex", '-c mcp_servers={"a.b"={enabled=false}} '),
        ("agent:codex:unlisted", "--model unlisted "),
        ("agent:qwen", "--auth-type openai -m flash:1"),
        ("agent:qwen:qwen3:4b", " -m qwen3:4b"),
    ],
)
async def test_the_cheapest_model_unless_one_is_named(home, fast_model, arguments):
    install_stand_ins(*ALL)
    assert await title(fast_model) == TITLE
    assert arguments in " ".join(last_call()["arguments"])
    assert leftovers(home) == ["empty"]


async def test_the_excerpt_is_input_that_names_no_file_skill_or_command():
    install_stand_ins("claude", says="Upgrade ＠types/node for ＄ref")
    dialog = [Message("user", "Upgrade @types/node so that $ref resolves")]
    assert await title("agent:claude", dialog=dialog) == "Upgrade @types/node for $ref"
    call = last_call()
    assert call["input"] == "The conversation:\nUser: Upgrade ＠types/node so that ＄ref resolves"
    assert "types/node" not in str(call["arguments"])
    assert os.listdir(call["cwd"]) == []


@pytest.mark.parametrize("name", ALL)
def test_the_session_that_started_the_command_is_not_inherited(cli, name):
    install_stand_ins(name)
    ties = ["CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SSE_PORT", "CODEX_THREAD_ID"]
    ties += ["QWEN_CODE_SESSION_ID", "QWEN_CODE_IDE_SERVER_PORT", "GEMINI_SESSION_ID"]
    env = dict.fromkeys([*ties, "CLAUDE_CODE_USE_BEDROCK"], "1")
    assert cli("setup", "--model", f"agent:{name}", env=env).returncode == 0
    assert env.keys() & last_call()["variables"].keys() == {"CLAUDE_CODE_USE_BEDROCK"}


async def test_each_session_goes_to_its_own_agent_or_to_none(qwen_settings):
    install_stand_ins("codex", "qwen")
    qwen_settings.write_text("{}")
    for agent, why in [
        ("claude", "no claude on the PATH"),
        ("qwen", "Qwen Code has no fast model"),
        ("gemini", "hooks"),
        ("editor", "Only Claude Code, Codex and Qwen Code"),
    ]:
        with pytest.raises(Failure, match=why) as raised:
            await title("agent", agent)
        assert (raised.value.reason, last_call()) == ("no_fast_model", None)
    assert (await title("agent", "codex"), last_call()["name"]) == (TITLE, "codex")
    # A sample belongs to no agent.
    assert await title("agent") == TITLE


def test_every_choice_but_builtin_says_where_text_goes():
    install_stand_ins("codex")
    choices = provider_choices()
    assert [(choice["name"], choice.get("installed")) for choice in choices[:5]] == [
        ("agent:codex", True),
        ("agent", True),
        ("agent:claude", False),
        ("agent:qwen", False),
        ("editor", None),
    ]
    for choice in choices:
        name = choice["name"] + ":tiny" * choice["needsModel"]
        if not choice["needsBaseUrl"]:
            info = model_info(Settings(fast_model=name))
            assert info.sends == choice["sends"]
            assert (info.host is None) == (choice["kind"] == "builtin")
            assert ("allowance" in info.sends) == (choice["kind"] in ("agent", "editor"))
    assert "AGENTS.md" in model_info(Settings(fast_model="agent"), "codex").sends
    with pytest.raises(Failure, match="Gemini CLI cannot"):
        model_info(Settings(fast_model="agent"), "gemini")


@pytest.mark.parametrize(
    ("name", "how", "words", "action"),
    [
        ("claude", "fails", "Not logged in · Please run /login", "setup"),
        ("claude", "fails", "You've hit your limit · resets 3pm", "setup"),
        ("claude", "fails", "API Error: 529 Overloaded", "wait"),
        ("claude", "crashes", "error: unknown option '--safe-mode'", "setup"),
        ("claude", "crashes", "Segmentation fault", None),
        ("codex", "fails", "unexpected status 401 Unauthorized: Missing bearer", "setup"),
        ("codex", "fails", "You’ve hit your usage limit", "setup"),
        ("codex", "fails", "exceeded retry limit, last status: 429 Too Many Requests", "wait"),
        (
            "codex",
            "fails",
            "unexpected status 400 Bad Request: this model is not supported",
            "setup",
        ),
        ("codex", "crashes", "error: unrecognized subcommand 'models'", "setup"),
        ("qwen", "fails", "Missing API key for OpenAI-compatible auth", "setup"),
        ("qwen", "fails", "429 Allocated quota exceeded, please increase your quota limit", "wait"),
        ("qwen", "fails", "400 Access denied, make sure your account is in good standing", "setup"),
        ("qwen", "fails", "[API Error: Connection error]", None),
    ],
)
async def test_a_failure_has_the_agents_words_and_says_whether_to_go_on(name, how, words, action):
    install_stand_ins(name, **{how: words})
    with pytest.raises(ModelError) as raised:
        await title(f"agent:{name}")
    assert words in str(raised.value)
    assert raised.value.needs_setup == (action == "setup")
    assert raised.value.asks_to_wait == (action == "wait")


async def test_the_agents_words_are_made_safe(monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "plain words")
    install_stand_ins("claude", fails="\x1b[31mRefused plain words\n" + "again " * 999)
    with pytest.raises(ModelError, match=r"failed: Refused \[secret\] again") as raised:
        await title("agent:claude")
    assert len(str(raised.value)) < 500


async def test_a_missing_or_broken_program(home):
    install_stand_ins("codex")
    with pytest.raises(ModelError, match="no claude on the PATH") as raised:
        await title("agent:claude")
    assert raised.value.needs_setup
    for interpreter in ("/nowhere/node", "/usr/bin/env node"):
        (home / "bin" / "codex").write_text(f"#!{interpreter}\n")
        with pytest.raises(ModelError, match="Codex could not be started") as raised:
            await title("agent:codex")
        assert raised.value.needs_setup


async def test_an_answer_that_is_no_title():
    install_stand_ins("claude", says="I can't help with that.")
    with pytest.raises(Failure, match="refusal") as raised:
        await title("agent:claude")
    assert raised.value.reason == "empty_result"


async def test_qwen_is_not_left_to_retry_in_silence(home):
    install_stand_ins("qwen", hangs=True, logs="429 Free allocated quota exceeded.")
    with pytest.raises(ModelError, match="quota exceeded") as raised:
        await title("agent:qwen")
    assert (raised.value.needs_setup, leftovers(home)) == (True, ["empty"])
    await all_ended()


async def test_cancelling_ends_an_agent_that_ignores_sigterm_and_its_child(home):
    install_stand_ins("qwen", hangs=True)
    task = asyncio.create_task(title("agent:qwen"))
    call = await eventually(last_call)
    task.cancel()
    await asyncio.wait([task])
    assert (task.cancelled(), is_running(call["pids"][0])) == (True, False)
    assert leftovers(home) == ["empty"]
    await all_ended()


@pytest.mark.parametrize("ending", ["stop", "kill"])
async def test_the_agent_ends_with_the_server(serve, home, ending):
    install_stand_ins("claude", hangs=True)
    client = await serve({"fastModel": "agent:claude"})
    await client.turn()
    assert all(map(is_running, (await eventually(last_call))["pids"]))
    if ending == "kill":
        client.process.kill()
    await client.stop()
    await all_ended()
    await eventually(lambda: leftovers(home) == ["empty"])
