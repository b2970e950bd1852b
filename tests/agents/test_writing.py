"""Writes to the four agents' files and to fed sessions, when the machine is not as usual."""

import json
import ntpath
import os
import resource
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from tests.support.claude import ClaudeSession
from tests.support.full_disk import room_until
from tests.support.gemini import GeminiSession
from tests.support.qwen import PROMPT, REPLY, QwenSession, compact, records
from tests.support.reading import handle, read, source_of, texts
from title_lsp import workspace
from title_lsp.agents.fed import source as editor_module
from title_lsp.agents.fed.source import FedSource
from title_lsp.agents.host import folders, processes
from title_lsp.agents.parsing.transcript import Transcript
from title_lsp.session import FedMessage, Title

MINE = Title("Mine", "manual")


@pytest.mark.parametrize("room", [0, 1, 20])
@pytest.mark.parametrize("start", [QwenSession, ClaudeSession, GeminiSession])
def test_full_disk_leaves_the_next_record_whole(project, start, room):
    session = start(project).talk()
    source, stored, before = source_of(session), handle(session), session.path.read_bytes()
    os.utime(session.path, (1e9, 1e9))
    with pytest.raises(OSError, match=r"space|large"), room_until(len(before) + room):
        source.titles.write(stored, MINE, None)
    assert session.path.read_bytes().rstrip() == before.rstrip()
    assert session.path.stat().st_mtime == 1e9
    assert texts(session.talk("More", "Sure")) == [PROMPT, REPLY, "More", "Sure"]


def test_full_disk_costs_another_writer_nothing(project, monkeypatch):
    session, blank = QwenSession(project).talk(), Transcript._blank
    source, stored = source_of(session), handle(session)

    def blank_after_another_record(*arguments):
        with room_until(resource.RLIM_INFINITY):
            session.user("Slipped")
        return blank(*arguments)

    monkeypatch.setattr(Transcript, "_blank", blank_after_another_record)
    with pytest.raises(OSError, match="space"), room_until(session.path.stat().st_size + 20):
        source.titles.write(stored, MINE, None)
    assert texts(session) == [PROMPT, REPLY, "Slipped"]


def test_qwen_title_is_asked_for_until_the_next_typed_name(project):
    session = QwenSession(project).talk().title("Typed").talk().title("Unasked", "auto")
    assert not read(session).summary.title_asked
    for command in ("/rename --auto", "/rename", "/tag"):
        assert read(session.title("Asked", "auto").command(command)).summary.title_asked
        assert read(session.talk().title("Asked", "auto")).summary.title_asked
        assert not read(session.title("Typed").command("/rename Typed")).summary.title_asked
    failed = session.command("/rename --auto").talk().title("Unasked", "auto")
    assert not read(failed).summary.title_asked


def test_fed_session_goes_on_past_an_unknown_record(home, project):
    editor = FedSource(home / "fed")
    session = editor.create("s1", str(project))
    editor.append(session, [FedMessage("user", [{"text": PROMPT}])], interactive=True)
    path = Path(session.ref)
    [first] = records(path)
    unknown = compact({**first, "uuid": "new", "parentUuid": first["uuid"], "type": "hologram"})
    path.write_bytes(path.read_bytes() + unknown)
    editor.append(session, [FedMessage("assistant", [{"text": REPLY}])], interactive=True)
    assert records(path)[-1]["parentUuid"] == first["uuid"]
    path.write_bytes(path.read_bytes() + unknown)
    editor.titles.write(session, MINE, None)
    reading = editor.read_all(str(path))
    assert ([entry.text for entry in reading.entries], reading.summary.title) == (
        [PROMPT, REPLY],
        MINE,
    )


@pytest.mark.parametrize("system", ["posix", "nt"])
def test_fed_ids_that_name_devices_on_windows(home, project, monkeypatch, system):
    monkeypatch.setattr(editor_module, "os", SimpleNamespace(**vars(os) | {"name": system}))
    editor = FedSource(home / "fed")
    for session_id in ("con", "NUL", "aux.1", "com1", "console"):
        path = Path(editor.create(session_id, str(project)).ref)
        assert (path.stem != session_id) is (system == "nt" and session_id != "console")
        assert editor.open(session_id, "").ref == str(path)
        assert editor.read_all(str(path)).summary.session_id == session_id


def test_reused_pid_is_not_alive_off_linux(home, monkeypatch):
    entry = home / "1.json"
    entry.write_text(json.dumps({"pid": os.getpid(), "sessionId": "s1"}))
    before = psutil.Process().create_time() - 60
    monkeypatch.setattr(processes, "sys", SimpleNamespace(**vars(sys) | {"platform": "darwin"}))
    assert processes.running_ids(home) == {"s1"}
    os.utime(entry, (before, before))
    assert processes.running_ids(home) == set()


def test_spellings_of_a_windows_folder_are_one(monkeypatch):
    for module in (folders, workspace):
        monkeypatch.setattr(module, "os", SimpleNamespace(path=ntpath, name="nt"))
    spellings = ["C:\\Work\\Shop", "c:\\work\\shop\\", "c:/Work/Shop", "\\\\?\\C:\\Work\\Shop"]
    assert set(map(folders.folder_key, spellings)) == {"c:\\work\\shop"}
