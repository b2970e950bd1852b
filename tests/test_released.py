"""What version 0.1 stored or offered keeps working, and it can run beside this version."""

import json
import shutil
import subprocess
import sys
import tarfile
from io import BytesIO
from pathlib import Path
from unittest import mock

import pytest

from tests.support.checkout import CHECKOUT
from tests.support.homes import build_databases
from tests.support.library import Shelf
from tests.support.model import TITLE
from tests.support.qwen import QwenSession, assert_whole, fed_path, titles
from title_lsp.agents import table
from title_lsp.agents.agent import Agent, Facts, TitleScan
from title_lsp.agents.parsing.transcript import Transcript, encode_record
from title_lsp.providers.catalog import PROVIDERS
from title_lsp.session import Message, Title
from title_lsp.titling.builtin import guess_title

RELEASED_HOME = Path(__file__).parent / "fixtures" / "released-home"
RELEASED_COMMIT = "94a21d8"


def test_released_home_opens_whole_and_its_renames_can_be_undone(home):
    shutil.copytree(RELEASED_HOME / "home", home, dirs_exist_ok=True)
    build_databases(home)
    (home / ".local/share/title-lsp").rename(home / "title-lsp")
    expected = json.loads((RELEASED_HOME / "expected.json").read_text())
    shelf = Shelf(writeBack=False)
    rows = list(shelf.rows().values())
    assert [
        {name: row[name] for name in old} for row, old in zip(rows, expected, strict=True)
    ] == expected
    assert shelf.problems == []

    shelf = Shelf()
    by_title = {row["title"]: mock.Mock(id=row["sessionId"]) for row in rows}
    assert shelf.row(by_title["Index diet"])["held"] is False
    assert shelf.history(by_title["Key rotation"]) == ["Key rotation", "Draft"]
    shelf.undo(), shelf.undo()
    assert [shelf.title(by_title[name])[0] for name in ("Index diet", "Key rotation")] == [
        None,
        "Draft",
    ]


async def test_released_server_runs_beside_this_one(serve, model, project, tmp_path):
    source = subprocess.run(
        ["git", "archive", RELEASED_COMMIT, "title_lsp"], cwd=CHECKOUT, capture_output=True
    )
    if source.returncode:
        pytest.skip("this checkout lacks the released commit")
    with tarfile.open(fileobj=BytesIO(source.stdout)) as archive:
        archive.extractall(tmp_path / "released", filter="data")
    command = (sys.executable, "-P", "-m", "title_lsp")
    old = await serve(
        model.settings, command=command, env={"PYTHONPATH": str(tmp_path / "released")}
    )
    new = await serve(model.settings)

    session = QwenSession(project).talk()
    for client in (old, new):
        await client.title_of(session.id, title=TITLE)
    assert len(model.calls) == 1
    session.register()
    await old.turn(interactive=False)
    await new.turn(interactive=False)
    for writer, reader, name in ((old, new, "From the old"), (new, old, "From the new")):
        for session_id in (session.id, "s1"):
            await writer.rename(session_id, title=name)
            await reader.row(session_id, title=name)
    await new.request("session/mark", sessionId=session.id, pinned=True)
    await new.rename("s1", clear=True)
    await old.rows(lambda rows: "title" not in rows["s1"])
    await new.request("session/undo", sessionId=session.id)
    await old.row(session.id, title="From the old", held=True)
    assert (old.shown, new.shown, len(titles(session.path))) == ([], [], 1)
    assert_whole(fed_path())
    assert {path.name for path in (project.parent / "title-lsp/cache").glob("*.db")} == {
        "index-v1.db",
        "index-v3.db",
    }


class Notes(Agent):
    """An agent that uses only what version 0.1 documented."""

    name, display_name, layout = "notes", "Notes", ("*.jsonl",)

    def __init__(self):
        self.root = Path.home() / "notes"

    def messages(self, transcript, facts, stop):
        facts.session_id, facts.cwd = transcript.path.stem, "/shop"
        for record in transcript.records(facts, stop, bool):
            if "title" in record:
                facts.title = Title(*record["title"])
            else:
                yield Message(*record["said"])

    def read_title(self, transcript, session):
        last = next(transcript.records_backward(b'"title"'), None)
        return TitleScan(last and Title(*last["title"]))

    def write_title(self, transcript, session, title, replacing):
        transcript.append(encode_record({"title": title}))


def test_python_names_that_were_documented(home):
    (home / "notes").mkdir()
    (home / "notes/n1.jsonl").write_text('{"said":["user","Fix the coupon rounding"]}\n')
    with mock.patch.dict(table.FOUND_AGENTS, notes=Notes):
        shelf, session = Shelf(), mock.Mock(id="n1")
        assert shelf.rename(session, "Mine")["held"] is False
        assert shelf.rows(query="coupon")["n1"]["title"] == "Mine"

    path = QwenSession("/shop").talk("Fix the coupon rounding", "Fixed.").path
    with Transcript(path) as transcript:
        said = list(table.FOUND_AGENTS["qwen"]().messages(transcript, Facts(), transcript.size))
    assert said == [("user", "Fix the coupon rounding"), ("assistant", "Fixed.")]
    assert guess_title(said) == guess_title(said, latest=True) == "Fix coupon rounding"
    assert PROVIDERS["ollama"].origin == "http://localhost:11434"
