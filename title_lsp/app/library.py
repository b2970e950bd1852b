"""Every use case, and the only place where their objects are wired together.

A plain method may wait for a file, so an event loop calls it on a thread.
"""

import logging
import sys
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar, cast

from title_lsp.app.sessions.blame import blame
from title_lsp.app.sessions.current import current_session
from title_lsp.app.sessions.filters import EVERYTHING, Filters, select
from title_lsp.app.sessions.finding import Finder, PageRequest, Reworded
from title_lsp.app.sessions.listing import Listing
from title_lsp.app.sessions.marks import Marker
from title_lsp.app.sessions.reader import Reader
from title_lsp.app.sessions.recap import recap
from title_lsp.app.sessions.recorder import Recorder
from title_lsp.app.sharing import continuing, registration
from title_lsp.app.sharing.renderings import Location, Renderings
from title_lsp.app.sharing.resuming import plan_resume
from title_lsp.app.sharing.transcript import Transcript
from title_lsp.app.titles.backoff import Backoff
from title_lsp.app.titles.failures import FailureLog
from title_lsp.app.titles.rename_args import RenameRequest
from title_lsp.app.titles.selecting import BacklogRequest, backlog_rows
from title_lsp.app.titles.storing import TitleWriter
from title_lsp.app.titles.undoing import Undoer
from title_lsp.indexing.backups import Backups
from title_lsp.indexing.repository import Repository
from title_lsp.indexing.scanner import Scanner
from title_lsp.protocol import results
from title_lsp.session import Entry, Handle, Key
from title_lsp.settings import EDITOR, Settings, load_settings, with_model
from title_lsp.store.index.rows import Row
from title_lsp.store.index.selection import Selection
from title_lsp.system.files import file_stamp
from title_lsp.system.folders import own_folders
from title_lsp.workspace import Workspace

# Imports are most of a quick command's time, so the slow ones are made on first use.
if TYPE_CHECKING:
    from title_lsp.app.status import AgentReport
    from title_lsp.app.titles.backlog import Backlog
    from title_lsp.app.titles.service import Titles
    from title_lsp.providers.model import AskEditor

logger = logging.getLogger(__name__)

T = TypeVar("T")


class Library:
    def __init__(
        self,
        given: object = None,
        given_by: str = EDITOR,
        folders: Iterable[str] = (),
        ask_editor: "AskEditor | None" = None,
    ) -> None:
        """`given` overrides all other layers of settings, and `folders` are the workspace."""
        self.folders = own_folders()
        self.workspace = Workspace(folders)
        self._given, self._given_by, self._ask_editor = given, given_by, ask_editor
        self.config_stamp = file_stamp(self.folders.config_file)
        self._loaded = load_settings(self.folders.config_file, given, given_by)
        self.settings = self._loaded.settings
        self.repository = Repository(self.folders, self.settings.agents, self.settings.homes)
        self.recorder = Recorder(self.repository)
        self.failures = FailureLog(self.folders.debug, self.repository.ledger)
        self._backoff = Backoff(self.repository)
        self._listing = Listing(self.repository, self._backoff)
        self._finder = Finder(self.repository, self._listing, self._select, lambda: self.settings)
        self._reader = Reader(self.repository)
        self._writer = TitleWriter(self.repository, self._backoff)
        self._marker = Marker(self.repository, self._backups)
        self._undoer = Undoer(self.repository, self._writer, self._marker, lambda: self.settings)
        self._report: Callable[[str], object] = logger.warning
        self._scanned_generation = ""
        """The generation of the index that `scan` filled. Empty where an indexer does that."""
        self._renderings = Renderings(
            self.folders.cache, self.find, self._render, self.repository.index.text_version
        )
        self._renderings.sweep()

    # Settings

    def configure(self, given: object) -> None:
        """Replace the given layer of settings, and read the others again."""
        self.config_stamp = file_stamp(self.folders.config_file)
        loaded = load_settings(self.folders.config_file, given, self._given_by)
        new, old = loaded.settings, self.settings
        if (new.agents, new.homes) != (old.agents, old.homes):
            self.repository.choose_sources(new.agents, new.homes)
        self._given, self._loaded, self.settings = given, loaded, new

    def reload(self) -> None:
        self.configure(self._given)

    def _saved_settings(self) -> Settings:
        """The settings with any edit of `config.toml` that is not loaded yet."""
        if file_stamp(self.folders.config_file) == self.config_stamp:
            return self.settings
        return load_settings(self.folders.config_file, self._given, self._given_by).settings

    def origin(self, key: str) -> str | None:
        """The layer that a setting came from, or None for its default."""
        return self._loaded.origins.get(key)

    @property
    def mistakes(self) -> list[str]:
        return self._loaded.mistakes

    @property
    def warnings(self) -> list[str]:
        settings, unknown = self.settings, self.repository.unknown_agents
        return [
            *self._loaded.warnings,
            *unknown("agents", settings.agents),
            *unknown("homes", settings.homes),
            *unknown("resumeArgs", settings.resume_args),
        ]

    # Scanning and delivering titles

    def scan(self, report: Callable[[str], object]) -> Scanner:
        """Bring the index and our copies up to date in this process. `report` gets any problem."""
        self._report, self._listing.stores_labels = report, True
        self.repository.allow_read_only()
        while True:
            self._scanned_generation = self.repository.index.position().generation
            scanner, backups = Scanner(self.repository, self.workspace, report), self._backups()
            scanner.scan()
            backups.copy_all()
            scanner.purge()
            if self._scanned_generation == self.repository.index.position().generation:
                return scanner

    def deliverable(self) -> list[Handle]:
        may_write = self.settings.write_back and not self.repository.read_only
        return self._writer.deliverable() if may_write else []

    def deliver(self, session: Handle) -> None:
        self._writer.deliver(session)

    def deliver_titles(self, *, wait: bool = False) -> None:
        self._writer.deliver_all(self.deliverable(), wait=wait)

    # Finding

    def list_sessions(
        self,
        filters: Filters,
        query: str = "",
        limit: int = sys.maxsize - 1,
        cursor: str | None = None,
        *,
        pinned_first: bool = False,
    ) -> results.ListResult:
        """List by date. The query is matched exactly."""
        request = PageRequest(filters, query, limit, cursor, pinned_first)
        return self._page(lambda: self._finder.by_date(request))

    def search(
        self,
        filters: Filters,
        query: str,
        limit: int = sys.maxsize - 1,
        cursor: str | None = None,
        *,
        pinned_first: bool = False,
        filter_words: bool = False,
        reworded: Reworded | None = None,
    ) -> results.ListResult:
        """List the best matches first, or by date if the query has no words."""
        request = PageRequest(filters, query, limit, cursor, pinned_first, reworded)
        return self._page(lambda: self._finder.best_first(request, filter_words=filter_words))

    async def reword(self, query: str, *, filter_words: bool) -> Reworded | None:
        """For the first page of a `search`. Later pages remember it in their cursor."""
        return await self._finder.reword(query, self.titles.titler.pool, filter_words=filter_words)

    def matches(self, session: Handle, query: str, filter_words: bool) -> results.MatchesResult:
        return self._finder.matches(session, query, filter_words=filter_words)

    def recap(self, filters: Filters, limit: int | None = None) -> results.RecapResult:
        selection = self._select(filters)
        return self._with_rescan(lambda: recap(self.repository, self._listing, selection, limit))

    def blame(self, path: str, line: int, contents: str | None) -> results.BlameResult:
        return blame(path, line, contents, self.list_sessions)

    def find(self, session_id: str, agent: str | None = None) -> Handle | None:
        return self.repository.find(session_id, agent)

    def current(self) -> Handle:
        """The session that this process runs in."""
        self._listing.stores_labels = True
        self.repository.allow_read_only()
        return current_session(self.repository, self.workspace)

    def starting_with(self, prefix: str, agent: str | None = None) -> list[Handle]:
        selection = self.repository.selection(None if agent is None else [agent])
        rows = self._with_rescan(lambda: self.repository.queries.starting_with(selection, prefix))
        return [row.handle for row in rows]

    def titled(self, title: str) -> list[Handle]:
        queries = self.repository.queries
        rows = self._with_rescan(lambda: queries.titled(self._select(EVERYTHING), title))
        return [row.handle for row in rows]

    def session_ids(self) -> list[str]:
        """Sorted, and of every project."""
        return self.repository.queries.session_ids(self._select(EVERYTHING))

    # One session

    def row(self, session: Handle) -> results.SessionRow:
        return self._listing.row(session)

    def read(
        self, session: Handle, limit: int, cursor: str | None, start: int = 0, steps: bool = False
    ) -> results.ReadResult:
        return self._reader.page(session, limit, cursor, start, steps)

    def read_whole(self, session: Handle, *, steps: bool) -> list[results.DialogMessage]:
        return self._reader.whole(session, steps=steps)

    def entries(self, session: Handle) -> list[Entry]:
        """The raw entries, which are neither masked nor safe to print."""
        return self._reader.entries(session)

    def export_all(self, sessions: Iterable[Handle], form: str, *, masked: bool = True) -> str:
        from title_lsp.app.sharing.export import export

        return export([self._transcript(each) for each in sessions], form, masked=masked)

    def _render(self, session: Handle) -> str:
        from title_lsp.app.sharing.export import render

        return render(self._transcript(session))

    def _transcript(self, session: Handle) -> Transcript:
        entries = self._reader.whole(session, steps=True)
        return Transcript(self.row(session), self.agent_name(session), entries)

    def resume(
        self, session: Handle, folder: str | None = None, *, fork: bool = False
    ) -> results.ResumeResult:
        asked, session = session, self._backups().prepare_resume(session)
        if session.root != asked.root:
            self.deliver_titles()
        source = self.repository.source(session.root)
        if self.settings.write_back:
            with suppress(OSError):
                source.prepare_resume(session)
        plan = plan_resume(source, session, self.row(session), folder, fork=fork)
        plan["argv"] += self.settings.resume_args.get(session.agent, ())
        return plan

    def continue_in(
        self, session: Handle, into: str, folder: str | None = None
    ) -> results.ResumeResult:
        return continuing.plan(session, self.row(session), self.entries(session), into, folder)

    def first_prompt(self, session: Handle) -> str:
        """What `continue_in` gives the other agent."""
        return continuing.first_prompt(self.row(session), self.entries(session))

    def continue_targets(self) -> dict[str, str]:
        return continuing.installed_targets()

    def mcp_agents(self, names: Sequence[str] = ()) -> list[registration.McpAgent]:
        return registration.mcp_agents(self.repository.ledger, names)

    def register_mcp(self, agent: str, *, install: bool = True) -> None:
        change = registration.register if install else registration.unregister
        change(self.repository.ledger, agent)

    def mark(
        self, session: Handle, pinned: bool | None = None, hidden: bool | None = None
    ) -> results.MarkResult:
        marked = self.mark_all([session], pinned, hidden)
        extra = {name: value for name, value in marked.items() if name != "marked"}
        return cast(results.MarkResult, {**self.row(session), **extra})

    def mark_all(
        self, sessions: Sequence[Handle], pinned: bool | None = None, hidden: bool | None = None
    ) -> results.MarkAllResult:
        return self._marker.mark(sessions, pinned, hidden)

    def has_copy(self, session: Handle) -> bool:
        return self.repository.has_copy(session.key)

    def forget(self, session: Handle | Key) -> None:
        self._marker.forget(Key(session.agent, session.id))

    def find_deleted(self, name: str) -> Key | None:
        return self._marker.find_deleted(name)

    def is_in_workspace(self, session: Handle) -> bool:
        return self.workspace.holds(session.cwd)

    def agent_name(self, session: Handle) -> str:
        return self.repository.source(session.root).display_name

    def running(self) -> dict[str, str | None]:
        """The ids of the open sessions, each with its status if the agent reports one."""
        found: dict[str, str | None] = {}
        for source in self.repository.sources:
            if ids := source.running():
                found |= {**dict.fromkeys(ids), **source.status()}
        return found

    # Sessions as files, for an editor with no plugin

    def render(self, row: results.SessionRow) -> Location | None:
        return self._renderings.location_of(row)

    def rendered_session(self, path: str) -> Key | None:
        return self._renderings.session_at(path)

    def prune_renderings(self) -> None:
        self._renderings.prune()

    def delete_renderings(self) -> None:
        self._renderings.close()

    # Titles

    @cached_property
    def titles(self) -> "Titles":
        from title_lsp.app.titles.service import Titles
        from title_lsp.titling.titler import Titler

        titler = Titler(self._ask_editor)
        parts = self.repository, self._reader, self._writer, titler
        return Titles(*parts, lambda: self.settings, self._saved_settings)

    async def rename(self, session: Handle, request: RenameRequest) -> results.RenameResult:
        return await self.titles.rename(session, request)

    async def plan_titles(self, request: BacklogRequest) -> "Backlog":
        """A title-all run, to estimate or to start."""
        from title_lsp.app.titles.backlog import Backlog

        def select() -> list[Row]:
            return backlog_rows(self.repository, self._select(request.filters), request)

        backlog = Backlog(self.titles, self.repository, self.failures, self.row, request)
        await backlog.plan(lambda: self._with_rescan(select))
        return backlog

    async def closing(self, work: Awaitable[T]) -> T:
        """Await `work`, then close the model's sockets and processes before the loop ends."""
        try:
            return await work
        finally:
            await self.titles.aclose()

    def history(self, session: Handle) -> results.HistoryResult:
        return self._undoer.history(session)

    def undo(
        self, session: Handle | None = None, *, change: str | None = None, run_only: bool = False
    ) -> results.UndoResult:
        if session:
            return self._undoer.undo_title(session)
        return self._undoer.undo(change, run_only=run_only)

    def redo(self, change: str | None = None) -> results.UndoResult:
        return self._undoer.redo(change)

    # Status and set-up

    def describe(self) -> results.DescribeResult:
        from title_lsp.app.status import describe

        return describe(self.repository, self.settings, self.last_failure())

    def last_failure(self) -> results.BackgroundFailure | None:
        return self.failures.last()

    def model(self) -> results.ModelResult:
        from title_lsp.app.status import model_in_force

        return model_in_force(self.settings)

    def set_model(
        self, fast_model: str, base_url: str | None = None, api_key_env: str | None = None
    ) -> results.ModelResult:
        """Save it in `config.toml`. Returns the model in use, which another layer may set."""
        from title_lsp.app.model_setup import checked_choice

        self.save_model(checked_choice(self.folders.config_file, fast_model, base_url, api_key_env))
        return self.model()

    def save_model(self, choice: dict[str, Any]) -> None:
        from title_lsp.app.model_setup import save_model

        save_model(self.repository, choice)
        self.reload()

    def decline_offer(self) -> None:
        from title_lsp.app.status import decline_offer

        decline_offer(self.repository)

    async def try_model(self, overrides: Mapping[str, Any]) -> results.TrialResult:
        """Title a sample with these model settings, or with the current ones if empty."""
        from title_lsp.app.status import try_model

        return await try_model(self.titles.titler, with_model(self.settings, overrides))

    def report_agents(self, scanner: Scanner) -> "list[AgentReport]":
        from title_lsp.app.status import report_agents

        return report_agents(self.repository, scanner, self.workspace.prefixes())

    def held(self) -> list[results.SessionRow]:
        """The rows whose title is held or local."""
        queries = self.repository.queries
        rows = queries.unwritten(self._select(EVERYTHING))
        return self._listing.rows([hit for row in rows if (hit := queries.hit(*row.place))])

    def _backups(self) -> Backups:
        return Backups(self.repository, self.settings.keep, self._report)

    def _select(self, filters: Filters) -> Selection:
        return select(self.repository, self.workspace, filters)

    def _page(self, make: Callable[[], results.ListResult]) -> results.ListResult:
        if self._scanned_generation:
            return self._with_rescan(make)
        # Read the scan's state first, or a partial page could be marked complete.
        scanned, result = self.repository.scanned, make()
        result["indexing"] = scanned != self.repository.index.position().generation
        return result

    def _with_rescan(self, ask: Callable[[], T]) -> T:
        """Scan and ask again if the index that this process filled was lost meanwhile."""
        answer = ask()
        if (
            self._scanned_generation
            and self._scanned_generation != self.repository.index.position().generation
        ):
            self.scan(self._report)
            answer = ask()
        return answer
