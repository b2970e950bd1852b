"""Reads the tests' sessions through the product's sources, with no server."""

from pathlib import Path
from unittest import mock

from title_lsp.agents import agent
from title_lsp.agents.table import open_sources
from title_lsp.session import Handle


def source_of(session, homes=None):
    sources = open_sources(None, homes or {})
    return next(source for source in sources if session.path.is_relative_to(source.root))


def read(session):
    """What its source reads of a session. Reading it as it grew must give the same."""
    source, ref = source_of(session), str(session.path)
    whole, grown = source.read_all(ref), None
    if ref.endswith(".jsonl"):
        lines = session.path.read_bytes().splitlines(keepends=True)
        session.path.write_bytes(b"")
        for line in lines:
            with session.path.open("ab") as file:
                file.write(line)
            grown = source.read_all(ref, grown)
        with mock.patch.object(agent, "STEP", 1):
            stepped = source.read_all(ref)
        for other in (grown, stepped):
            assert (other.summary, other.entries) == (whole.summary, whole.entries)
    return whole


def texts(session):
    return [entry.text for entry in read(session).entries]


def handle(session):
    source = source_of(session)
    summary = source.read_all(str(session.path)).summary
    return Handle(
        source.name, summary.session_id, str(source.root), summary.path, summary.cwd or ""
    )


def summaries(homes=None):
    """Of every file that a survey finds, by its name."""
    return {
        Path(ref).name: source.read_all(ref).summary
        for source in open_sources(None, homes or {})
        for ref, _ in source.survey({}, None).stale
    }
