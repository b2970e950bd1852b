"""The picker's screen: a search box, ranked results and a preview, over a live library."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

from rich.text import Text
from textual import events, on, work
from textual.app import App, ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.widgets import Input, OptionList, Static

from title_lsp.app.cancellation import Cancelled, Token
from title_lsp.app.library import Library
from title_lsp.app.sessions.filters import EVERYTHING, Filters, take_filter_words
from title_lsp.app.sessions.finding import Reworded
from title_lsp.cli.picker import keys
from title_lsp.cli.picker.dialogs import Choice, Dialog, Page
from title_lsp.cli.picker.preview import Preview
from title_lsp.cli.picker.results import Results, name_of
from title_lsp.cli.picker.status import describe_page
from title_lsp.errors import Failure
from title_lsp.protocol.results import MAX_QUERY, ListResult, Match, SessionRow, TitleChanged
from title_lsp.text import safe_line

if TYPE_CHECKING:
    from title_lsp.cli.picker.actions import Actions, Launch  # noqa: F401
    from title_lsp.cli.picker.blocks import Block

_PAGE = 30
_SIDE_BY_SIDE = 150
_QUIET_SECONDS = 0.2
_PREVIEW_DELAY = 0.05


class _Search(NamedTuple):
    query: str
    filters: Filters
    reworded: Reworded | None


class Picker(App["Launch"]):
    ENABLE_COMMAND_PALETTE = False
    CSS = """
    Screen, Input, Input:focus, Results { background: ansi_default; color: ansi_default; }
    #box, #status { height: 1; }
    #status { height: auto; max-height: 3; }
    #keys { height: 2; text-wrap: nowrap; }
    #body { height: 1fr; }
    Results { height: 2fr; max-height: 100%; scrollbar-size-vertical: 0; text-wrap: nowrap; }
    OptionList > .option-list--option-highlighted, OptionList > .option-list--option-hover {
        background: ansi_default; color: ansi_default; text-style: none; }
    Results > .option-list--option-highlighted { text-style: bold; }
    Dialog OptionList > .option-list--option-highlighted {
        color: ansi_magenta; text-style: bold underline; }
    Preview { height: 3fr; border-top: solid ansi_default; border-title-style: bold; }
    .wide #body { layout: horizontal; }
    .wide Results, .wide Preview { width: 1fr; height: 100%; }
    .reading Results { display: none; }
    """
    BINDINGS: ClassVar[list[BindingType]] = keys.bindings()

    def __init__(
        self, library: Library, filters: Filters, query: str, *, reword: bool = False
    ) -> None:
        super().__init__(ansi_color=True)
        self.theme = "ansi-dark"
        self.filters = filters
        self._library = library
        self._opening_query, self._opens_reworded = query, reword
        self._results, self._preview, self._status = Results(), Preview(), Static(id="status")
        self._actions: asyncio.Future[Actions]
        self._end_live: Callable[[], Awaitable[None]] | None = None
        self._searching, self._acting = asyncio.Lock(), asyncio.Lock()
        self._page: ListResult = {"sessions": [], "total": 0, "indexing": True}
        self._asked: _Search | None = None
        self._reworded: dict[str, Reworded | None] = {}
        self._previewed: object = None
        self._loading: object = None
        self._limit, self._indexed, self._message = _PAGE, 0, ""
        self._token: Token | None = None
        self._offers_titles = self._refresh_is_due = False
        self._picks_scope = not query and filters == Filters()
        """Until the user types or the scan ends, show all projects if this one has no session."""

    def compose(self) -> ComposeResult:
        self._box = Input(
            self._opening_query,
            "Search, or filter: agent:codex in:billing file:cart.py since:2w is:short",
            id="box",
            compact=True,
            select_on_focus=False,
            max_length=MAX_QUERY,
        )
        yield self._box
        yield self._status
        yield Container(self._results, self._preview, id="body")
        yield Static(keys.footer(), id="keys")

    async def on_mount(self) -> None:
        self._actions = asyncio.get_running_loop().create_future()
        await self._search()
        self.call_after_refresh(self._go_live)

    async def on_unmount(self) -> None:
        if self._end_live:
            await self._end_live()

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.width >= _SIDE_BY_SIDE, "wide")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not isinstance(self.screen, Dialog)

    # For `Live`

    def title_changed(self, change: TitleChanged) -> None:
        pass

    def list_changed(self) -> None:
        if not self._refresh_is_due:
            self._refresh_is_due = True
            self.set_timer(_QUIET_SECONDS, self._refresh_soon)

    def problem(self, message: str | Failure) -> None:
        self.say(str(message))

    # For `Actions`

    def chosen_rows(self) -> list[SessionRow]:
        names = self._results.selected or {name_of(self._results.row)}
        return [row for row in self._results.rows if name_of(row) in names]

    async def ask(self, dialog: Dialog) -> str | None:
        return await self.push_screen_wait(dialog)

    def cancellable(self) -> Token:
        """A token that Escape fires."""
        self._token = Token()
        return self._token

    def say(self, message: str) -> None:
        self._message = safe_line(message)
        facts, advice = describe_page(
            self._page,
            self.filters,
            selected=len(self._results.selected),
            indexed=self._indexed,
            offers_titles=self._offers_titles,
        )
        below = f"\n{self._message or safe_line(advice)}".rstrip()
        self._status.update(Text.assemble((facts, "dim"), (below, "bold")))

    # Keys

    @on(Input.Changed, "#box")
    def _typed(self) -> None:
        if self._asked and self._asked.query != self._box.value:
            self._message, self._limit, self._picks_scope = "", _PAGE, False
            self.remove_class("reading")
            self.run_worker(self._search(only_if_new=True))

    @on(OptionList.OptionHighlighted, "Results")
    def _moved(self) -> None:
        self._update_preview()
        if (self._results.highlighted or 0) >= self._limit - 5 and "nextCursor" in self._page:
            self._limit *= 2
            self.run_worker(self._search())

    def action_move(self, step: int) -> None:
        if self.has_class("reading"):
            self._preview.move(step)
        elif (place := self._results.highlighted) is not None:
            self._results.highlighted = max(0, min(place + step, len(self._results.rows) - 1))

    def action_page(self, step: int) -> None:
        self._preview.move(step * max(self._preview.size.height - 1, 1))

    def action_match(self, step: int) -> None:
        self._preview.go_to_match(self._preview.match_number + step)
        self._show_preview_title()

    def action_steps(self) -> None:
        self._preview.toggle_steps()

    def action_read(self) -> None:
        self.toggle_class("reading")

    def action_leave(self) -> None:
        if self._token:
            self._token.fire(Cancelled())
        elif self.has_class("reading"):
            self.remove_class("reading")
        elif self._results.selected:
            self._results.select(set())
            self.say("")
        else:
            self.exit()

    async def action_scope(self) -> None:
        is_all = self.filters.scope == "all"
        await self._set_filters(self.filters._replace(scope="workspace" if is_all else "all"))

    async def action_hidden(self) -> None:
        await self._set_filters(self.filters._replace(hidden=not self.filters.hidden))

    def action_select(self, step: int) -> None:
        async def select() -> None:
            if name := name_of(self._results.row):
                self._results.select(self._results.selected ^ {name})
                self.action_move(step)

        self._after_typing(select)

    def action_select_all(self) -> None:
        async def select() -> None:
            self._limit = max(self._limit, self._page["total"])
            await self._search()
            names = set(map(name_of, self._results.rows))
            self._results.select(set() if names == self._results.selected else names)

        self._after_typing(select)

    def action_reword(self) -> None:
        async def reword() -> None:
            query = self._box.value
            self.say("Asking the model for other words… Esc cancels.")
            asking = self._library.reword(query, filter_words=True)
            self._reworded = {query: await self.cancellable().race(asking)}

        self._after_typing(reword)

    def action_recap(self) -> None:
        async def recap() -> str | None:
            from title_lsp.cli.commands.sessions.recap import as_markdown
            from title_lsp.cli.picker.blocks import markdown

            filters = take_filter_words(self._box.value, self.filters)[1]
            if not (result := await asyncio.to_thread(self._library.recap, filters))["days"]:
                return "No session here has a message in that time."
            return await self.ask(Page("Recap", markdown(as_markdown(result))))

        self._after_typing(recap)

    def action_help(self) -> None:
        self.push_screen(Page("Keys, filters and marks", keys.help_page()))

    @work
    async def action_commands(self) -> None:
        if action := await self.ask(Choice("Commands", keys.command_labels())):
            await self.run_action(action)

    def action_act(self, name: str) -> None:
        async def act() -> str:
            message: str = await getattr(await self._actions, name)()
            if self._offers_titles:
                await self._check_offer()
            return message

        self._after_typing(act)

    def _after_typing(self, act: Callable[[], Awaitable[str | None]]) -> None:
        """A key that follows typing at once is meant for the results of what was typed."""
        self._box.call_later(self._act, act)

    @work
    async def _act(self, act: Callable[[], Awaitable[str | None]]) -> None:
        if self._token:
            return self.say("The model is still at work. Esc stops it.")
        # One at a time, so that each key sees the rows as the last one left them.
        async with self._acting:
            await self._search(only_if_new=True)
            try:
                message = await act() or ""
            except Cancelled:
                message = "Stopped."
            except Failure as failure:
                message = str(failure)
            except Exception as error:
                # Textual's own report would print local variables, and a key may be among them.
                message = f"That failed with {type(error).__name__}."
            self._token = None
            await self._search()
            return self.say(message)

    # Keeping the screen current

    @work
    async def _go_live(self) -> None:
        from title_lsp.app.live import Live
        from title_lsp.cli.picker.actions import Actions

        live = await Live.start(self._library, self, quiet=True)
        self._end_live = live.end
        self._actions.set_result(Actions(live, self))
        if self._opens_reworded:
            self.action_reword()
        if not self._library.settings.fast_model:
            await self._check_offer()

    async def _check_offer(self) -> None:
        self._offers_titles = (await asyncio.to_thread(self._library.describe))["offerTitles"]
        self.say(self._message)

    async def _refresh_soon(self) -> None:
        self._refresh_is_due = False
        self.run_worker(self._search())

    async def _set_filters(self, filters: Filters) -> None:
        self.filters, self._picks_scope, self._message = filters, False, ""
        await self._search()

    async def _search(self, *, only_if_new: bool = False) -> None:
        async with self._searching:
            if self._picks_scope:
                scope = await asyncio.to_thread(self._scope_with_sessions)
                self.filters = Filters(scope) if self._picks_scope else self.filters
            query = self._box.value
            asked = _Search(query, self.filters, self._reworded.get(query))
            if only_if_new and asked == self._asked:
                return
            try:
                self._page = await asyncio.to_thread(self._fetch, asked)
            except Failure as failure:
                self._page = {"sessions": [], "total": 0, "indexing": False}
                self._message = str(failure)
            self._results.show(
                self._page["sessions"],
                same_query=asked == self._asked,
                with_projects=asked.filters.scope == "all",
            )
            self._asked = asked
            if not self._page["indexing"] and self._page["total"]:
                self._picks_scope = False
            self.say(self._message)
            self._update_preview()

    def _scope_with_sessions(self) -> Literal["workspace", "all"]:
        anywhere = self._library.list_sessions(EVERYTHING, limit=1)["total"]
        here = self._library.list_sessions(Filters(), limit=1)["total"]
        return "all" if anywhere and not here else "workspace"

    def _fetch(self, search: _Search) -> ListResult:
        page = self._library.search(
            search.filters,
            search.query,
            self._limit,
            pinned_first=True,
            filter_words=True,
            reworded=search.reworded,
        )
        if page["indexing"]:
            self._indexed = self._library.list_sessions(EVERYTHING, limit=1)["total"]
        return page

    def _update_preview(self) -> None:
        row, query = self._results.row, self._asked.query if self._asked else ""
        # A scan refreshes the list often, which must not restart a load that is under way.
        if (wanted := (name_of(row), query, row and row["updatedAt"])) != self._loading:
            self._loading = wanted
            self._load_preview(row, query)
        self._show_preview_title()

    @work(exclusive=True, group="preview")
    async def _load_preview(self, row: SessionRow | None, query: str) -> None:
        # Draw the rows first, and load nothing for those that a held key skips.
        await asyncio.sleep(_PREVIEW_DELAY)
        try:
            blocks, matches = await asyncio.to_thread(self._read, row, query) if row else ([], [])
        except Failure as failure:
            blocks, matches = [], []
            self.say(str(failure))
        if (name_of(row), query) == self._previewed:
            self._preview.follow(blocks)
        else:
            found = row.get("matches", ()) if row else ()
            self._preview.show(blocks, matches, next((m for m in found if "entry" in m), None))
        self._previewed = name_of(row), query
        self._show_preview_title()

    def _read(self, row: SessionRow, query: str) -> "tuple[list[Block], list[Match]]":
        from title_lsp.cli.picker.blocks import make_blocks

        library = self._library
        if not (session := library.find(row["sessionId"], row["agent"])):
            return [], []
        matches = library.matches(session, query, True)["matches"] if row.get("matches") else []
        return make_blocks(library.read_whole(session, steps=True)), matches

    def _show_preview_title(self) -> None:
        row, preview = self._results.row, self._preview
        place = (
            f"match {preview.match_number + 1} of {len(preview.matches)}" if preview.matches else ""
        )
        facts = [place, row["label"], row["cwd"], row.get("gitBranch")] if row else []
        preview.border_title = Text(" · ".join(filter(None, facts)))
