"""What holds alike for Claude Code, Codex and Gemini CLI, through the real server."""

import pytest

from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession, install_codex
from tests.support.gemini import GeminiSession
from tests.support.model import TITLE
from tests.support.qwen import PROMPT, REPLY, compact, records
from tests.support.transcripts import dialog

WRITERS = {"claude": ClaudeSession, "codex": CodexSession, "gemini": GeminiSession}
INJECTED = [
    "<system-reminder>\nINJECTED\n</system-reminder>",
    "<command-name>/INJECTED</command-name>\n  <command-args>INJECTED</command-args>",
    "<local-command-stdout>INJECTED</local-command-stdout>",
    "<ide_opened_file>INJECTED</ide_opened_file><ide_selection>INJECTED</ide_selection>",
    "<session-start-hook>INJECTED</session-start-hook><tick>INJECTED</tick><goal>INJECTED</goal>",
    "[Request interrupted by user for INJECTED]",
    "<environment_context>\n  <cwd>INJECTED</cwd>\n</environment_context>",
    "# AGENTS.md instructions for /INJECTED\n\n<INSTRUCTIONS>\nINJECTED\n</INSTRUCTIONS>",
    "<turn_aborted>INJECTED</turn_aborted><user_shell_command>INJECTED</user_shell_command>",
    "<subagent_notification>INJECTED</subagent_notification>",
    "<session_context>INJECTED</session_context><hook_context>INJECTED</hook_context>",
    "--- Content from referenced files ---\nContent from @a:\nINJECTED\n--- End of content ---",
    "Here is the user's editor context as a JSON object. This is for your information only.\n"
    '```json\n{"activeFile": "INJECTED"}\n```',
    "I ran the following shell command:\n```sh\nINJECTED\n```\n\n"
    "This produced the following result:\n```\nINJECTED\n```",
    "<state_snapshot>INJECTED</state_snapshot>",
]


@pytest.fixture(params=WRITERS)
def agent(request):
    install_codex()
    return request.param


@pytest.fixture
def start(agent, project):
    return lambda **options: WRITERS[agent](project, **options)


async def test_new_reply_is_titled_in_the_agents_store(serve, model, agent, start, home):
    client = await serve(model.settings)
    session = start().talk()
    before, modified = session.path.read_bytes(), session.path.stat().st_mtime_ns
    change = await client.title_of(session.id, title=TITLE, held=False)

    assert (change["agent"], change["titleSource"], len(model.calls)) == (agent, "auto", 1)
    assert session.path.read_bytes().startswith(before)
    assert session.path.stat().st_mtime_ns == modified
    without_ledger = await serve(env={"TITLE_LSP_HOME": str(home / "second")})
    assert (await without_ledger.row(session.id))["title"] == TITLE


async def test_old_replies_and_tool_calls_trigger_nothing(serve, model, start):
    old, resumed = start().talk("Old request"), start().talk()
    client = await serve(model.settings)
    await client.row(old.id)
    old.user("A prompt is no reply").tool_output("Nor is this").user("Albatross")
    await client.rows(lambda rows: old.id in rows, query="albatross")

    resumed.talk("And the tax?")
    await client.title_of(resumed.id)
    assert ["And the tax?" in call.user_text for call in model.calls] == [True]


async def test_agents_own_title_and_removal_are_seen_live(serve, start):
    session = start().talk()
    client = await serve()
    await client.row(session.id)
    session.title("Made by the agent")
    await client.title_of(session.id, title="Made by the agent")
    session.path.unlink()
    await client.rows(lambda rows: not rows)


async def test_typed_name_keeps_its_source_and_its_place(serve, start):
    older, newer = start().talk().title("Made by the agent"), start().talk()
    client = await serve()
    before = await client.row(older.id)
    assert (await client.rename(older.id, title='Spike "B" 结账'))["held"] is False
    await client.stop()

    rows = await (await serve()).rows()
    changed = {"title": 'Spike "B" 结账', "label": 'Spike "B" 结账', "titleSource": "manual"}
    assert rows[older.id] == before | changed
    assert newer.id in rows


async def test_write_after_a_torn_line_spoils_no_other(serve, start):
    session = start().talk().write(b'{"type":"user","mess')
    before = session.path.read_bytes()
    client = await serve()
    await client.rename(session.id, title="Mine")
    assert session.path.read_bytes().startswith(before)
    session.write(b"\n").talk("More", "Sure")
    assert await dialog(client, session) == [PROMPT, REPLY, "More", "Sure"]
    assert (await client.row(session.id))["held"] is False


async def test_nothing_of_the_agents_changes_without_write_back(serve, start):
    session = start().talk()
    before = {path: path.read_bytes() for path in session.base.rglob("*") if path.is_file()}
    client = await serve({"writeBack": False})
    assert (await client.rename(session.id, title="Mine"))["held"] is True
    await client.stop()
    assert {p: p.read_bytes() for p in session.base.rglob("*") if p.is_file()} == before


def test_command_line_renames_a_session_that_no_scan_has_seen(cli, start):
    session = start().talk()
    assert cli("rename", session.id, "Mine").returncode == 0
    assert "Mine" in cli("list").stdout


async def test_location_variable_moves_the_folder(serve, agent, start, home):
    variable, below = {
        "claude": ("CLAUDE_CONFIG_DIR", ""),
        "codex": ("CODEX_HOME", ""),
        "gemini": ("GEMINI_CLI_HOME", ".gemini"),
    }[agent]
    start().talk()
    moved = start(base=home / "else where#1" / below).talk()
    client = await serve(env={variable: str(home / "else where#1")})
    assert list(await client.rows(scope="workspace")) == [moved.id]
    assert (await client.rename(moved.id, title="Mine"))["held"] is False


async def test_text_that_looks_like_a_record_is_only_text(serve, start):
    posing = [
        {"type": "custom-title", "customTitle": "Spoofed"},
        {"type": "tool_result"},
        {"$set": {"summary": "Spoofed"}},
    ]
    text = "See:\n" + b"".join(map(compact, posing)).decode().strip()
    session = start().talk(text, text).tool_output(text)
    client = await serve()
    assert "title" not in await client.row(session.id)
    assert await dialog(client, session) == [text, text]


async def test_injected_text_reaches_no_row_search_or_model(serve, model, start):
    request = "Speed up the invoice export"
    session, silent = start(), start()
    for injected in INJECTED:
        session.user(injected)
        silent.user(injected)
    session.user(*INJECTED, request, *INJECTED).tool_output("INJECTED")
    session.user("\n".join([*INJECTED, request, *INJECTED]))
    session.user(f"# Context from my IDE setup:\n\nINJECTED\n\n## My request for Codex:\n{request}")
    session.assistant()

    client = await serve(model.settings)
    rows = await client.rows()
    assert list(rows) == [session.id]
    assert rows[session.id]["firstPrompt"] == request
    assert "invoice export" in rows[session.id]["label"]
    assert await dialog(client, session) == [request, request, request, REPLY]
    assert await client.rows(query="injected") == {}
    await client.rename(session.id, auto=True)
    assert request in model.calls[0].user_text
    assert "INJECTED" not in str(model.calls[0].body)


async def test_talk_about_injected_text_is_kept(serve, start):
    typed = [
        "Why is there a <system-reminder> in my log?",
        "# AGENTS.md instructions are ignored\nFind out why",
        "I ran the following shell command: make test",
        "/home/dev/shop/cart.py fails",
    ]
    session = start()
    for text in typed:
        session.user(text)
    assert await dialog(await serve(), session) == typed


def with_one_value_wrong(value):
    yield from (None, 7, [[]], {"type": []})
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from ({**value, key: wrong} for wrong in with_one_value_wrong(inner))
    elif isinstance(value, list) and value:
        yield from ([wrong] for wrong in with_one_value_wrong(value[0]))


async def test_values_of_the_wrong_type_spoil_only_their_record(serve, start):
    session = start().talk().tool_output("Output").title("Made by the agent")
    for record in records(session.path):
        session.write(b"".join(map(compact, with_one_value_wrong(record))))
    session.talk("Albatross", "Still here")
    client = await serve()
    assert session.id in await client.rows(query="albatross")
    assert (await dialog(client, session))[-2:] == ["Albatross", "Still here"]
