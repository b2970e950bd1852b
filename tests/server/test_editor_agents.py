"""VS Code chat, Cline and Cursor, through a running server."""

import json
import shutil

from tests.support.client import reason
from tests.support.cursor import Editor, prompt, write_store, write_transcript
from tests.support.homes import MORE_HOMES, install_home
from title_lsp.workspace import slug

CHAT, TASK = "fbf48004-7206-4fa6-899c-5e333586e95e", "1798274428674_l8l25"


async def test_sessions_appear_change_and_take_local_titles(home, project, serve):
    install_home(home, "vscode-recorded")
    editor = Editor()
    editor.chat("in-editor", "Why is the cart empty?")
    client = await serve()
    await client.row("in-editor", agent="cursor")

    [log] = home.rglob(f"{CHAT}.jsonl")
    with log.open("a") as file:
        file.write(json.dumps({"kind": 1, "k": ["customTitle"], "v": "Cents"}) + "\n")
    await client.row(CHAT, agent="vscode", title="Cents")
    new_window = home / ".config/Code/User/workspaceStorage/new/chatSessions"
    new_window.mkdir(parents=True)
    (new_window / "new.jsonl").write_text(log.read_text().replace(CHAT, "new"))
    await client.row("new", agent="vscode")

    shutil.copytree(MORE_HOMES / "cline-recorded/home", home, dirs_exist_ok=True)
    await client.row(TASK, agent="cline")
    editor.chat("in-editor", "Why is the cart empty?", name="Empty cart")
    await client.row("in-editor", title="Empty cart")
    write_transcript("alone", slug(str(project)), prompt("Count the yaks"))
    write_store("in-terminal", project, [prompt("List the zebras")], name="Zebras")
    await client.row("in-terminal", title="Zebras", cwd=str(project))
    await client.row("alone", agent="cursor")

    stores = [log, editor.path, *home.rglob(f"{TASK}*.json")]
    before = [path.read_bytes() for path in stores]
    for session_id in (CHAT, TASK, "in-editor"):
        await client.rename(session_id, title="Mine")
        await client.row(session_id, title="Mine", held=True)
    assert [path.read_bytes() for path in stores] == before

    resumed = await client.request("session/resume", sessionId="in-terminal")
    assert resumed == {"argv": ["agent", "--resume", "in-terminal"], "cwd": str(project)}
    assert await reason(client.request("session/resume", sessionId=CHAT)) == "cannot_resume"
    editor.connection.close()


async def test_pinned_cline_session_is_put_back(home, project, serve):
    install_home(home, "cline-recorded")
    folder = home / ".cline/data/sessions" / TASK
    before = {path: path.read_bytes() for path in folder.iterdir()}
    client = await serve()
    await client.row(TASK)
    await client.request("session/mark", sessionId=TASK, pinned=True)
    shutil.rmtree(folder)
    await client.row(TASK, kept=True)
    resumed = await client.request("session/resume", sessionId=TASK, cwd=str(project))
    assert resumed["argv"] == ["cline", "--id", TASK]
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
