import os

import pytest

from tests.support.client import reason
from tests.support.qwen import QwenSession, compact, records, resumed, titles


@pytest.fixture
def session(project):
    return QwenSession(project).talk()


def title_line(session, text):
    payload = {"customTitle": text, "titleSource": "manual"}
    return session.line("system", subtype="custom_title", systemPayload=payload)


async def test_what_counts_as_a_title(serve, project):
    def make():
        return QwenSession(project).talk()

    torn, spoofed, unended, glued = make().title("Whole", "auto"), make(), make(), make()
    torn.write(title_line(torn, "Torn")[:-4])
    fake = title_line(make(), "Spoof")
    spoofed.user(fake.decode()).assistant("\n" + fake.decode())
    nested = {
        "type": "system",
        "subtype": "custom_title",
        "systemPayload": {"customTitle": "Spoof"},
    }
    spoofed.add("assistant", message={"parts": [{"functionCall": {"args": nested}}]})
    unended.write(title_line(unended, "No newline")[:-1])
    glued.write(title_line(glued, "First")[:-1] + title_line(glued, "Second"))
    expected = {
        torn: ("Whole", "auto"),
        spoofed: (None, None),
        unended: ("No newline", "manual"),
        glued: ("Second", "manual"),
        make().title("Auto", "auto").title("Legacy", None): ("Legacy", None),
        make().title("Odd", "AUTO"): ("Odd", None),
        make().title("Manual").title("Later auto", "auto"): ("Manual", "manual"),
        make().title("Cleared").title(""): (None, None),
        make().title("Buried").tool_output(100_000, times=30): ("Buried", "manual"),
        make().title("\x1b]0;x\x07Hostile\n\ud83d"): ("Hostile", "manual"),
    }
    rows = await (await serve()).rows()
    assert {
        s: (rows[s.id].get("title"), rows[s.id].get("titleSource")) for s in expected
    } == expected


async def test_title_past_the_scan_limit_is_never_overwritten(serve, model, session):
    session.title("Buried").tool_output(2**20, times=65)
    client = await serve(model.settings)
    await client.rows()
    session.talk()
    assert (await client.command("title-lsp.titleAll"))["untitled"] == 0
    assert model.calls == []
    entry = session.register()
    await client.rename(session.id, title="Mine")
    await client.row(session.id, title="Mine", held=True)
    entry.unlink()
    await client.title_of(session.id, held=False)


async def test_capped_scan_counts_as_a_title(serve, model):
    client = await serve(model.settings)
    for _ in range(5):
        await client.turn(messages=[{"role": "tool", "text": "x" * 13 * 2**20}])
    assert await client.turn() == "has_title"


async def test_only_regular_files_are_sessions(serve, session, project, home):
    linked, piped = QwenSession(project).talk().title("Linked"), QwenSession(project, headless=True)
    target = linked.path.rename(home / "target.jsonl")
    linked.path.symlink_to(target)
    os.mkfifo(piped.path)
    QwenSession(project, headless=True).path.mkdir()
    client = await serve()
    assert list(await client.rows()) == [session.id]
    for other in (linked, piped):
        assert await reason(client.rename(other.id, title="x")) == "not_found"
    assert len(titles(target)) == 1


async def test_title_is_chained_past_side_records_and_a_torn_line(serve, session):
    leaf = session.leaf
    session.add("system", subtype="session_artifact_event")
    session.write(compact({"type": "system", "subtype": "custom_title"}) + b'{"uuid":"torn')
    before = session.path.read_bytes()
    await (await serve()).rename(session.id, title="Mine")
    assert session.path.read_bytes().startswith(before + b"\n{")
    assert records(session.path)[-1]["parentUuid"] == leaf
    assert [r["type"] for r in resumed(session.path)] == ["system", "user", "assistant", "system"]


@pytest.mark.parametrize("ending", ["unknown kind", "too long"])
async def test_title_is_held_if_the_leaf_is_in_doubt(serve, session, ending):
    session.add("hologram") if ending == "unknown kind" else session.tool_output(33 * 2**20)
    size = session.path.stat().st_size
    assert (await (await serve()).rename(session.id, title="Mine"))["held"] is True
    assert session.path.stat().st_size == size


async def test_injected_text_is_no_prompt(serve, project):
    def add(session, *texts, **fields):
        session.add("user", message={"parts": [{"text": text} for text in texts]}, **fields)
        return session

    context = "<qwen:user-prompt-submit-context>hook</qwen:user-prompt-submit-context>"
    mixed = add(QwenSession(project), "cron job", subtype="notification")
    add(mixed, "<system-reminder>\nx\n</system-reminder>\nTyped words", context)
    shown = add(QwenSession(project), "expanded file", systemPayload={"displayText": "See @a.py"})
    add(QwenSession(project), context).assistant()
    rows = await (await serve()).rows()
    prompts = {name: row["firstPrompt"] for name, row in rows.items()}
    assert prompts == {mixed.id: "Typed words", shown.id: "See @a.py"}


@pytest.mark.parametrize("how", ["QWEN_HOME", "QWEN_RUNTIME_DIR", "settings"])
async def test_qwens_own_location_settings_are_honoured(serve, session, project, home, how):
    moved = QwenSession(project, base=home / "moved").talk()
    if how == "settings":
        text = '\ufeff{\r\n// a comment\r\n"advanced": {"runtimeOutputDir": "~//moved"} /* x */}'
        (home / ".qwen/settings.json").write_text(text)
    client = await serve(env={how: str(home / "moved")})
    assert list(await client.rows()) == [moved.id]
