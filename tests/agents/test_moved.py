"""Renamed project folders, and what differs on macOS. macOS is simulated."""

import json
import os
import re
import unicodedata
from unittest import mock

import psutil
import pytest

from tests.agents.test_copilot import Copilot
from tests.agents.test_pi import Pi
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession, connect
from tests.support.library import Shelf
from tests.support.qwen import QwenSession
from tests.support.reading import read
from title_lsp.agents.host.parent_agent import innermost_agent


def move(session, depth, name):
    old = session.path.parents[depth]
    session.path = old.rename(old.with_name(name)) / session.path.relative_to(old)
    return session


@pytest.mark.parametrize("name", ["new.shop 2", unicodedata.normalize("NFD", "café")])
def test_transcript_in_a_renamed_projects_folder_belongs_to_it(home, name):
    old, new = home / "old", home / "work" / name
    slug = re.sub("[^a-zA-Z0-9]", "-", unicodedata.normalize("NFC", str(new)))
    sessions = [
        move(ClaudeSession(old).talk(), 0, slug),
        move(QwenSession(old).talk(), 1, slug),
        move(Pi(cwd=str(old)), 0, f"-{str(new).replace('/', '-')}--"),
    ]
    assert {read(session).summary.cwd for session in sessions} == {str(old)}
    new.mkdir(parents=True)
    assert {read(session).summary.cwd for session in sessions} == {str(new)}


async def test_resume_tells_qwen_the_new_folder_and_leaves_the_transcript(serve, home, project):
    usual = QwenSession(project).talk()
    moved = QwenSession(home / "old", headless=True).talk()
    moved.path = moved.path.rename(usual.path.with_name(moved.path.name))
    before = {path: path.read_bytes() for path in usual.path.parent.iterdir()}
    await (await serve({"writeBack": False})).request("session/resume", sessionId=moved.id)
    assert set(usual.path.parent.iterdir()) == before.keys()
    client = await serve()
    for session in (usual, moved):
        launch = await client.request("session/resume", sessionId=session.id)
        assert launch["cwd"] == str(project)
    assert {path: path.read_bytes() for path in before} == before
    sidecar = json.loads(moved.path.with_suffix(".runtime.json").read_text())
    assert (sidecar["session_id"], sidecar["work_dir"]) == (moved.id, str(project))


def test_folder_that_was_changed_in_the_agents_own_list(home, project):
    codex, copilot = CodexSession(home / "old").talk(), Copilot(f"cwd: {project}\n")
    with connect(codex.base) as database:
        database.execute("UPDATE threads SET cwd = ?", [str(project)])
    assert [read(session).summary.cwd for session in (codex, copilot)] == [str(project)] * 2


def test_folder_that_finder_made_lists_what_claude_recorded(home):
    (folder := home / unicodedata.normalize("NFD", "café")).mkdir()
    session = ClaudeSession(unicodedata.normalize("NFC", str(folder))).talk()
    assert list(Shelf(folder).rows()) == [session.id]


@pytest.mark.parametrize("hidden", [dict, mock.Mock(side_effect=psutil.AccessDenied())])
def test_agent_is_found_above_a_shell_whose_environment_is_hidden(monkeypatch, hidden):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "outer")
    before = dict(os.environ)
    monkeypatch.setenv("GEMINI_CLI", "1")
    shell = mock.Mock(environ=hidden, create_time=lambda: 200.0)
    gemini = mock.Mock(environ=lambda: before, create_time=lambda: 100.0)
    monkeypatch.setattr(psutil.Process, "parents", lambda _: [shell, gemini])
    assert innermost_agent() == ("gemini", None, 100.0)
