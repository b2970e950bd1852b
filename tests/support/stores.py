"""Reads and titles the sessions in the scratch home through their sources, with no server."""

from typing import NamedTuple

from title_lsp.agents.source import Reading, Source
from title_lsp.agents.table import open_sources
from title_lsp.session import Handle


class Stored(NamedTuple):
    source: Source
    ref: str
    reading: Reading

    @property
    def summary(self):
        return self.reading.summary

    @property
    def said(self):
        return [(entry.role, entry.text) for entry in self.reading.entries]

    @property
    def handle(self):
        source, summary = self.source, self.summary
        return Handle(source.name, summary.session_id, str(source.root), self.ref, summary.cwd)

    def read_on(self):
        """What a reader that follows the session has now. A new reader must agree."""
        survey = self.source.survey({self.ref: self.reading.stamp}, None)
        stale = self.ref in [ref for ref, _ in survey.stale]
        reading = self.source.read_all(self.ref, self.reading) if stale else self.reading
        afresh = self.source.read_all(self.ref)
        assert (reading.summary, reading.entries) == (afresh.summary, afresh.entries)
        return self._replace(reading=reading)

    def retitle(self, title):
        """Writes over the present title, and checks that both ways to read give the new one."""
        titles = self.source.titles
        replacing = titles.read(self.handle).title
        title = title and titles.stored_form(title, replacing)
        titles.write(self.handle, title, replacing)
        after = self.read_on()
        assert titles.read(self.handle).title == after.summary.title == title
        return after


def everything_stored(agent, *homes):
    return [
        Stored(source, ref, source.read_all(ref))
        for source in open_sources([agent], {agent: [*map(str, homes)]})
        for ref, _ in source.survey({}, None).stale
    ]


def stored(agent, *homes):
    """The sessions by id."""
    found = everything_stored(agent, *homes)
    return {each.summary.session_id: each for each in found if each.summary.session_id}
