import json
import os
import random
import shutil
from pathlib import Path
from unittest import mock

import pytest

from tests.support.stores import everything_stored, stored
from title_lsp.agents import agent
from title_lsp.agents.parsing import transcript
from title_lsp.agents.source import COPY, UNKNOWN_FORMAT, Unsafe
from title_lsp.session import Title

ID = "01a2b12a-9ab5-76eb-9d5f-a5734c44c55e"
NAME = Title("Zoo budget", "manual")


class Pi:
    """Writes as a running pi does, which keeps its leaf in memory."""

    def __init__(self, folder=None, **header):
        folder = folder or Path.home() / ".pi/agent/sessions/--home-dev-shop--"
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / f"2026-12-26T07-04-49-086Z_{ID}.jsonl"
        self.leaf, self.count = None, 0
        self.write({"type": "session", "version": 3, "id": ID, "cwd": "/home/dev/shop", **header})

    def write(self, line):
        with open(self.path, "a") as file:
            file.write(line if isinstance(line, str) else json.dumps(line) + "\n")

    def add(self, kind, **fields):
        self.count += 1
        time = f"2026-12-26T08:{self.count // 60:02}:{self.count % 60:02}.000Z"
        link = {"id": f"{self.count:08x}", "parentId": self.leaf, "timestamp": time}
        self.write({"type": kind, **fields, **link})
        self.leaf = link["id"]
        return self.leaf

    def say(self, text, role="user"):
        return self.add("message", message={"role": role, "content": text})

    def records(self):
        """As pi loads them: a line that is not JSON is passed over."""
        found = []
        for line in self.path.read_text().split("\n"):
            try:
                found.append(json.loads(line))
            except ValueError:
                continue
        return found

    def resumed(self):
        _, *records = self.records()
        by_id, record, said = {each["id"]: each for each in records}, records[-1], []
        while record:
            said[:0] = [record["message"]["content"]] if "message" in record else []
            record = by_id.get(record["parentId"])
        return said


def texts(session):
    return [text for _, text in session.said]


@pytest.mark.parametrize("seed", range(4))
def test_dialog_is_the_branch_that_pi_resumes(seed):
    chance, pi = random.Random(seed), Pi()
    ids = [None, pi.say("first")]
    session = stored("pi")[ID]
    for turn in range(40):
        before = session.summary.updated_at
        if chance.random() < 0.3:
            pi.leaf = chance.choice(ids[-chance.choice([3, 6, 99]) :])
        ids.append(pi.say(f"turn {turn}") if chance.random() < 0.6 else pi.add("label"))
        if chance.random() < 0.3:
            whole = pi.resumed()
            session = session.retitle(Title(f"Name {turn}", "auto"))
            assert pi.resumed() == whole
        with mock.patch.object(agent, "STEP", chance.randrange(100, 2000)):
            session = session.read_on()
        assert texts(session) == pi.resumed()
        assert session.summary.updated_at >= before


def test_turn_after_our_title_is_read_as_an_append():
    pi = Pi()
    pi.say("first")
    session = stored("pi")[ID].retitle(NAME)
    pi.say("second")
    assert session.source.read(session.ref, session.reading.cursor).start == 1
    assert session.read_on().summary.title == NAME


def test_injected_text_is_left_out_and_compacted_turns_stay():
    pi = Pi()
    pi.say('<skill name="triage" location="/s/SKILL.md">\nINJECTED\n</skill>\n\nthe export')
    pi.say('<file name="/a/notes.md">\nINJECTED\n</file>\n<file name="/b.png"></file>\nCompare')
    pi.say('Why is <file name="x">this</file> invalid?')
    pi.say("INJECTED", role="custom")
    pi.add("custom_message", content="INJECTED")
    pi.add("compaction", summary="INJECTED", firstKeptEntryId=pi.leaf)
    pi.add("branch_summary", summary="INJECTED")
    pi.leaf = "lost"
    pi.say("After a lost line")
    assert texts(stored("pi")[ID]) == [
        "/skill:triage the export",
        "@notes.md @b.png Compare",
        'Why is <file name="x">this</file> invalid?',
        "After a lost line",
    ]


def test_every_title_is_kept_in_order_and_the_file_keeps_its_time():
    pi = Pi()
    pi.say("first")
    pi.add("session_info", name="Typed in pi")
    os.utime(pi.path, (1e9, 1e9))
    session = stored("pi")[ID].retitle(guess := Title("A guess", "auto")).retitle(None)
    assert session.summary.titles == (Title("Typed in pi", "manual"), guess, Title("", None))
    assert pi.path.stat().st_mtime == 1e9


@pytest.mark.parametrize(
    "ending",
    [
        '{"type":"message","id":"torn","parentId":"00000002","mess',
        '{"type":"label","id":"a","parentId":"00000002"}{"type":"label","id":"b","parentId":"a"}\n',
        '{"type":"label","id":"no newline","parentId":"00000002","label":"\\ud83e"}',
        "\r\n\n\0\0\0",
    ],
)
def test_title_follows_the_last_line_that_pi_can_read(ending):
    pi = Pi()
    pi.say("first")
    pi.say("second")
    pi.write(ending)
    leaf = pi.records()[-1]["id"]
    stored("pi")[ID].retitle(NAME)
    assert pi.records()[-1]["parentId"] == leaf
    assert pi.resumed() == ["first", "second"]


@pytest.mark.parametrize("trouble", ["newer version", "no id", "too large"])
def test_title_is_held_where_its_parent_is_in_doubt(trouble, monkeypatch):
    pi = Pi(version=4 if trouble == "newer version" else 3)
    pi.say("first")
    if trouble == "no id":
        pi.write({"type": "unheard_of"})
    elif trouble == "too large":
        monkeypatch.setattr(transcript, "LINE_LIMIT", 1 << 20)
        pi.say("x" * (3 << 20))
    before = pi.path.read_bytes()
    with pytest.raises(Unsafe):
        stored("pi")[ID].retitle(NAME)
    assert pi.path.read_bytes() == before


@pytest.mark.parametrize("typed", [None, "Typed in pi"])
def test_line_that_lands_just_before_our_title_is_not_dropped(monkeypatch, typed):
    pi = Pi()
    pi.say("first")
    session, fstat, calls = stored("pi")[ID], os.fstat, []

    def fstat_then_pi_writes(descriptor):
        status = fstat(descriptor)
        # The last look before the write is the second at the descriptor that appends.
        calls.append(descriptor)
        if descriptor != calls[0] and calls.count(descriptor) == 2 and pi.count == 1:
            pi.say("slipped in")
            if typed:
                pi.add("session_info", name=typed)
        return status

    with monkeypatch.context() as patch:
        patch.setattr(os, "fstat", fstat_then_pi_writes)
        session.source.titles.write(session.handle, NAME, None)
    assert pi.records()[-2]["parentId"] == "00000001"
    assert pi.resumed() == ["first", "slipped in"]
    assert session.read_on().summary.title.text == (typed or NAME.text)


def test_first_version_has_no_links_and_gets_none():
    pi = Pi(version=None)
    for text in ("first", "second"):
        pi.write({"type": "message", "message": {"role": "user", "content": text}})
    assert texts(stored("pi")[ID].retitle(NAME)) == ["first", "second"]
    assert pi.records()[-1].keys() == {"type", "timestamp", "name"}


@pytest.mark.parametrize("by", ["variable", "setting"])
def test_chosen_folder_is_read_and_resumed_by_file(home, by):
    pi = Pi(home / "all")
    pi.say("first")
    (home / "all" / "other.jsonl").write_text('{"type":"message"}\n')
    shutil.copy(pi.path, pi.path.with_suffix(".sync-conflict-1.jsonl"))
    if by == "variable":
        os.environ["PI_CODING_AGENT_SESSION_DIR"] = "~/all"
    else:
        (home / ".pi/agent").mkdir(parents=True)
        (home / ".pi/agent/settings.json").write_text('{"sessionDir": "~/all"}')
    session = stored("pi")[ID]
    assert session.source.launch(session.handle, "/").argv == ["pi", "--session", str(pi.path)]
    assert session.source.files(session.handle) == [pi.path]
    assert [*session.source.candidates(ID)] == [str(pi.path)]
    reasons = {each.summary.skipped for each in everything_stored("pi")}
    assert reasons == {None, UNKNOWN_FORMAT, COPY}
