"""Another writer's record lands in the instant between the last check and our write."""

import os

import pytest

from tests.support.qwen import QwenSession, records, resumed, titles
from title_lsp.agents.parsing.transcript import Transcript
from title_lsp.agents.qwen.chain import append_title
from title_lsp.session import Handle, Title


def append_while(monkeypatch, session, hook, slips, title):
    """Runs each of `slips` straight after one of our calls to `hook`."""
    real = hook[0].__dict__[hook[1]]

    def then_slip(*arguments):
        result = real(*arguments)
        if slips:
            slips.pop(0)()
        return result

    with monkeypatch.context() as patch, Transcript(session.path) as transcript:
        patch.setattr(*hook, then_slip)
        append_title(
            transcript, Handle("qwen", session.id, "", str(session.path), session.cwd), title
        )


BEFORE_WRITE, AFTER_WRITE = (os.path, "samestat"), (os, "fsync")


@pytest.mark.parametrize("times", [1, 3])
def test_record_that_slips_in_before_ours_is_linked_back(monkeypatch, project, times):
    session = QwenSession(project, time="2026-01-01T00:00:00.000Z").talk()
    os.utime(session.path, (1e9, 1e9))
    slips = [lambda: session.user("Slipped")] * times
    append_while(monkeypatch, session, BEFORE_WRITE, slips, Title("Mine", "manual"))
    chain = resumed(session.path)
    assert [r["type"] for r in chain] == [
        "system",
        "user",
        "assistant",
        *["user"] * times,
        "system",
    ]
    assert chain[-1]["systemPayload"]["customTitle"] == "Mine"
    assert session.path.stat().st_mtime > 1e9


def test_name_that_slips_in_before_our_guess_stays(monkeypatch, project):
    session = QwenSession(project).talk()
    slips = [lambda: session.title("Typed")]
    append_while(monkeypatch, session, BEFORE_WRITE, slips, Title("Guess", "auto"))
    assert titles(session.path)[-1] == {"customTitle": "Typed", "titleSource": "manual"}


def test_record_after_ours_needs_no_mending(monkeypatch, project):
    session = QwenSession(project).talk()
    append_while(monkeypatch, session, AFTER_WRITE, [session.user], Title("Mine", "manual"))
    assert records(session.path)[-1]["uuid"] == session.leaf
    assert len(titles(session.path)) == 1
