"""The use cases in this process, on real files, for cases that need no server."""

import asyncio

import pytest

from title_lsp.app.cancellation import Token
from title_lsp.app.library import Library
from title_lsp.app.sessions.filters import EVERYTHING
from title_lsp.app.titles.rename_args import Typed
from title_lsp.app.titles.selecting import BacklogRequest
from title_lsp.errors import Failure


class Shelf:
    """Each call opens a library afresh and scans, as a command does."""

    def __init__(self, *folders, **settings):
        self.folders, self.settings, self.problems = list(map(str, folders)), settings, []

    def open(self):
        library = Library(self.settings, folders=self.folders)
        self.scanner = library.scan(self.problems.append)
        library.deliver_titles(wait=True)
        return library

    def rows(self, filters=EVERYTHING, query=""):
        page = self.open().list_sessions(filters, query)
        return {row["sessionId"]: row for row in page["sessions"]}

    def row(self, session):
        return self.rows()[session.id]

    def title(self, session):
        row = self.row(session)
        return row.get("title"), row.get("titleSource")

    def call(self, use_case, session, *arguments, **options):
        library = self.open()
        return getattr(library, use_case)(
            session and library.find(session.id), *arguments, **options
        )

    def rename(self, session, name):
        """None clears, and `...` asks for an auto title."""
        wish = {None: "clear", ...: "sentence"}.get(name, Typed(name))
        library = self.open()
        return asyncio.run(library.closing(library.rename(library.find(session.id), wish)))

    def title_all(self, **request):
        library = self.open()
        backlog = asyncio.run(library.plan_titles(BacklogRequest(EVERYTHING, **request)))
        return asyncio.run(library.closing(backlog.run(Token(), lambda _: None)))

    def undo(self, session=None, **options):
        return self.call("undo", session, **options)

    def export(self, session, form):
        library = self.open()
        return library.export_all([library.find(session.id)], form)

    def history(self, session):
        return [past.get("title") for past in self.call("history", session)["titles"]]


def failure_of(act, *arguments, **options):
    with pytest.raises(Failure) as caught:
        act(*arguments, **options)
    return caught.value
