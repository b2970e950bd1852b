"""What the real CLIs record for commands, undos and moves, and what they resume afterwards."""

import json
import os
import re
from pathlib import Path

import pytest

from tests.real_agents.clis import Claude, Codex, Gemini, OldQwen, Qwen
from tests.real_agents.test_real_clis import assert_history
from tests.real_agents.wire import OWN_TITLE, answer, question
from tests.support.full_disk import room_until
from title_lsp.agents.table import open_sources
from title_lsp.session import Handle, Title

pytestmark = [pytest.mark.agents, pytest.mark.timeout(900)]

MINE = Title("Zoo budget", "manual")


def stored(agent):
    """The agent's source, with the handle and the reading of its newest file."""
    source = open_sources([agent.name], {})[0]
    reading = source.read_all(max(source.survey({}, None).stale, key=lambda s: s.modified).ref)
    session_id, path, cwd = reading.summary.session_id, reading.summary.path, reading.summary.cwd
    return source, Handle(agent.name, session_id, str(source.root), path, cwd), reading


def said(agent):
    return [entry.text for entry in stored(agent)[2].entries]


@pytest.mark.parametrize("kind", [Claude, Gemini, Qwen, OldQwen])
def test_command_is_the_prompt(install, home, kind):
    agent, typed = install(kind), f"/triage {question('walrus')}"
    name, template = {
        "claude": ("triage.md", "TEMPLATE $ARGUMENTS"),
        "gemini": ("triage.toml", 'prompt = "TEMPLATE {{args}}"'),
        "qwen": ("triage.md", "TEMPLATE {{args}}"),
    }[agent.name]
    (folder := home / f".{agent.name}" / "commands").mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(template)
    terminal = agent.open()
    agent.ask(terminal, "heron")
    terminal.submit(typed, lambda: terminal.screen().count("All is well") == 2)
    agent.quit(terminal)
    assert any("TEMPLATE" in json.dumps(call.body) for call in agent.model.calls)
    assert said(agent)[:3] == [question("heron"), answer("heron"), typed]


@pytest.mark.parametrize("kind", [Claude, Codex])
def test_undone_turn_is_left_out_as_in_a_resume(install, kind):
    agent = install(kind)
    terminal = agent.open()
    agent.ask(terminal, "walrus")
    agent.ask(terminal, "heron")
    if kind is Claude:
        terminal.submit("/rewind", lambda: "(current)" in terminal.screen())
        terminal.press("Up", f"❯ {question('heron')}\n    No code changes")
        terminal.press("Enter", "Restore conversation")
        terminal.press("Enter", "auto mode on")
    else:
        terminal.wait_for(f"{answer('heron')}\n\n  Worked for")
        terminal.press("Escape", "esc again")
        terminal.press("Escape", "rewind")
        terminal.press("Enter", "Conversation reverted")
    terminal.erase(question("heron"))
    agent.ask(terminal, "otter")
    agent.quit(terminal)
    assert said(agent) == [question("walrus"), answer("walrus"), question("otter"), answer("otter")]
    assert answer("heron") not in agent.resume(stored(agent)[1].id)


def test_session_that_moved_resumes_in_its_new_folder(install, project):
    agent = install(Claude)
    (new := project / "sub").mkdir()
    terminal = agent.open()
    agent.ask(terminal, "walrus")
    terminal.submit("/cd sub/ ", lambda: "Moved to" in terminal.screen())
    agent.quit(terminal)
    source, session, _ = stored(agent)
    assert session.cwd == str(new)
    assert_history(agent.launched(source.launch(session, session.cwd).argv, new), "walrus")


@pytest.mark.parametrize("kind", [Claude, Codex, Gemini])
def test_session_of_a_renamed_project_resumes_in_another_folder(install, project, kind):
    agent = install(kind)
    agent.chat("walrus")
    new = project.rename(project.with_name("zoo"))
    source, session, _ = stored(agent)
    assert_history(agent.launched(source.launch(session, str(new)).argv, new), "walrus")


@pytest.mark.parametrize("kind", [Claude, Gemini, Qwen, OldQwen])
def test_history_outlasts_a_full_disk_and_a_clear(install, kind):
    agent = install(kind)
    terminal = agent.open()
    agent.ask(terminal, "walrus")
    if kind is not Gemini:
        terminal.submit("/rename Typed inside", lambda: "renamed to" in terminal.screen())
    agent.quit(terminal)

    source, session, reading = stored(agent)
    with pytest.raises(OSError, match="space"), room_until(os.path.getsize(session.ref) + 20):
        source.titles.write(session, MINE, reading.summary.title)
    agent.run("--resume", session.id, "-p", question("heron"))
    source.titles.write(session, MINE, source.titles.read(session).title)
    agent.assert_lists(MINE.text)

    source.titles.write(session, None, source.titles.read(session).title)
    assert source.titles.read(session).title is None
    shown = agent.listing()
    assert [title for title in (MINE.text, "Typed inside") if title in shown] == []
    assert_history(agent.resume(session.id), "walrus", "heron")


@pytest.mark.parametrize("kind", [Claude, Codex, Gemini, Qwen, OldQwen])
async def test_pinned_session_outlives_the_clean_up(install, serve, kind):
    agent = install(kind)
    agent.chat("walrus", "heron")
    _, session, _ = stored(agent)
    if kind is Gemini:
        with open(session.ref, "a") as file:
            print(json.dumps({"$set": {"lastUpdated": "2020-01-01T00:00:00.000Z"}}), file=file)
    os.utime(session.ref, (1.6e9, 1.6e9))
    client = await serve()
    await client.row(session.id)
    await client.request("session/mark", sessionId=session.id, pinned=True)
    # Gemini CLI cleans up as it starts. Claude Code takes minutes to, and the others never do.
    if kind is Gemini:
        agent.chat("otter")
    else:
        os.unlink(session.ref)
    await client.row(session.id, kept=True)

    resume = await client.request("session/resume", sessionId=session.id)
    if kind is Claude:
        assert os.path.getmtime(session.ref) > 1.6e9
    if kind is Gemini:
        agent.chat("lynx")
    assert_history(agent.launched(resume["argv"], resume["cwd"]), "walrus", "heron")


def test_qwen_records_that_a_title_was_asked_for(install):
    agent, settings = install(Qwen), Path.home() / ".qwen" / "settings.json"
    # To this version, `fast` is no model's name.
    settings.write_text(settings.read_text().replace('"fast"', '"small"'))
    terminal = agent.open()
    agent.ask(terminal, "walrus")
    terminal.submit("/rename Typed inside", lambda: "renamed to" in terminal.screen())
    assert not stored(agent)[2].summary.title_asked
    terminal.submit("/rename --auto ", lambda: f'renamed to "{OWN_TITLE}' in terminal.screen())
    agent.quit(terminal)
    summary = stored(agent)[2].summary
    assert (summary.title, summary.title_asked) == (Title(OWN_TITLE, "auto"), True)


@pytest.mark.parametrize("kind", [Claude, Qwen])
def test_session_resumes_after_its_project_was_renamed(install, project, kind):
    agent = install(kind)
    agent.run("-p", question("walrus"))
    [folder] = Path.home().glob(f".{agent.name}/projects/*")
    new = project.rename(project.with_name("renamed"))
    folder.rename(folder.with_name(re.sub("[^a-zA-Z0-9]", "-", str(new))))
    source, session, _ = stored(agent)
    assert session.cwd == str(new)
    source.prepare_resume(session)
    assert_history(agent.launched(source.launch(session, session.cwd).argv, new), "walrus")
