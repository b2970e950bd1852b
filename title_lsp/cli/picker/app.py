"""The picker's screen: a search box, ranked results and a preview, over a live library."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, ClassVar

from rich.text import Text
from textual import events, on, work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.widgets import Input, OptionList, Static

from title_lsp.app.library import Library
from title_lsp.app.sessions.filters import EVERYTHING, Filters
from title_lsp.cli.picker.preview import Preview
from title_lsp.cli.picker.question import Question
from title_lsp.cli.picker.results import Results, name_of
from title_lsp.cli.prompts import count
from title_lsp.errors import Failure
from title_lsp.protocol.results import MAX_QUERY, ListResult, Match, SessionRow, TitleChanged
from title_lsp.session import Handle
from title_lsp.text import safe_line

if TYPE_CHECKING:
    from title_lsp.app.live import Live
    from title_lsp.cli.picker.actions import Actions
    from title_lsp.cli.picker.blocks import Block

    Act = Callable[[Actions, SessionRow], Awaitable[str]]

_PAGE = 30
_SIDE_BY_SIDE = 150
_QUIET_SECONDS = 0.2
_PREVIEW_DELAY = 0.05
_KEYS = (
    "Enter resume|Tab read|^A all or this project|^N ^P match|^O steps|Esc leave",
    "^R rename|^G auto title|^Z undo|^T pin|^X hide|^E export|^Y copy command",
)
_SETUP_HINT = "Untitled sessions show a guess. For better titles, run title-lsp setup."


class Picker(App[Handle]):
    """Ends with the session to resume, or with None."""

    ENABLE_COMMAND_PALETTE = False
    CSS = """
    Screen, Input, Input:focus, Results { background: ansi_default; color: ansi_default; }
    #box, #status { height: 1; }
    #status { height: auto; max-height: 3; }
    #keys { height: 2; text-wrap: nowrap; }
    #body { height: 1fr; }
    Results { height: 2fr; max-height: 100%; scrollbar-size-vertical: 0; text-wrap: nowrap; }
    Results > .option-list--option-highlighted, Results > .option-list--option-hover {
        background: ansi_default; color: ansi_default; text-style: none; }
    Results > .option-list--option-highlighted { text-style: bold; }
    Preview { height: 3fr; border-top: solid ansi_default; border-title-style: bold; }
    .wide #body { layout: horizontal; }
    .wide Results, .wide Preview { width: 1fr; height: 100%; }
    .reading Results { display: none; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(key, action, priority=True)
        for key, action in {
            "enter": "resume",
            "tab": "read",
            "escape": "leave",
            "ctrl+c": "quit",
            "up": "move(-1)",
            "down": "move(1)",
            "pageup": "page(-1)",
            "pagedown": "page(1)",
            "ctrl+n": "match(1)",
            "ctrl+p": "match(-1)",
            "ctrl+o": "steps",
            "ctrl+a": "scope",
            "ctrl+r": "act('rename')",
            "ctrl+g": "act('auto')",
            "ctrl+z": "act('undo')",
            "ctrl+t": "act('pin')",
            "ctrl+x": "act('hide')",
            "ctrl+e": "act('export')",
            "ctrl+y": "act('copy')",
        }.items()
    ]

    def __init__(self, library: Library, filters: Filters, query: str, folder: str | None) -> None:
        super().__init__(ansi_color=True)
        self.theme = "ansi-dark"
        self._library, self._filter, self._folder = library, filters, folder
        self._opening_query = query
        self._results, self._preview, self._status = Results(), Preview(), Static(id="status")
        self._live: Live | None = None
        self._actions: asyncio.Future[Actions]
        self._searching = asyncio.Lock()
        self._page: ListResult = {"sessions": [], "total": 0, "indexing": True}
        self._asked: tuple[str, Filters] | None = None
        self._previewed: tuple[object, str] = (None, "")
        self._limit, self._indexed, self._message = _PAGE, 0, ""
        self._may_widen, self._refresh_is_due = not query, False

    def compose(self) -> ComposeResult:
        self._box = Input(
            self._opening_query,
            "Search, or filter: agent:codex in:billing branch:main since:2w",
            id="box",
            compact=True,
            select_on_focus=False,
            max_length=MAX_QUERY,
        )
        yield self._box
        yield self._status
        yield Container(self._results, self._preview, id="body")
        keys = Text("\n".join(_KEYS).replace("|", "  "), "dim")
        keys.highlight_regex(r"\^[A-Z]|Enter|Tab|Esc", "not dim bold")
        yield Static(keys, id="keys")

    async def on_mount(self) -> None:
        self._actions = asyncio.get_running_loop().create_future()
        await self._search()
        self.call_after_refresh(self._go_live)

    async def on_unmount(self) -> None:
        if self._live:
            await self._live.end()

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.width >= _SIDE_BY_SIDE, "wide")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not isinstance(self.screen, Question)

    # What the library tells

    def title_changed(self, change: TitleChanged) -> None:
        pass

    def list_changed(self) -> None:
        if not self._refresh_is_due:
            self._refresh_is_due = True
            self.set_timer(_QUIET_SECONDS, self._refresh_soon)

    def problem(self, message: str | Failure) -> None:
        self._say(str(message))

    # What the user does

    @on(Input.Changed, "#box")
    def _typed(self) -> None:
        if self._asked and self._asked[0] != self._box.value:
            self._message, self._limit = "", _PAGE
            self.remove_class("reading")
            self.run_worker(self._search(only_if_new=True))

    @on(OptionList.OptionHighlighted)
    def _moved(self) -> None:
        self._load_preview()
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
        self._head_preview()

    def action_steps(self) -> None:
        self._preview.toggle_steps()

    def action_read(self) -> None:
        self.toggle_class("reading")

    def action_leave(self) -> None:
        if self.has_class("reading"):
            self.remove_class("reading")
        else:
            self.exit()

    async def action_scope(self) -> None:
        self._may_widen, self._message = False, ""
        self._filter = self._filter._replace(
            scope="workspace" if self._filter.scope == "all" else "all"
        )
        await self._search()

    def action_act(self, name: str) -> None:
        self._after_typing(lambda actions, row: getattr(actions, name)(row))

    def action_resume(self) -> None:
        async def resume(actions: "Actions", row: SessionRow) -> str:
            if "resume" not in row and not row.get("kept"):
                self.add_class("reading")
                return "No agent resumes this session, so it is open for reading. Esc goes back."
            session = await actions.find(row)
            await asyncio.to_thread(
                self._library.resume, session, self._folder and os.path.abspath(self._folder)
            )
            self.exit(await actions.find(row))
            return ""

        self._after_typing(resume)

    def _after_typing(self, act: "Act") -> None:
        """A key that follows typing at once is meant for the results of what was typed."""
        self._box.call_later(self._act, act)

    @work
    async def _act(self, act: "Act") -> None:
        await self._search(only_if_new=True)
        if row := self._results.row:
            try:
                message = await act(await self._actions, row)
                await self._search()  # The next key must see the row as it is now.
                self._say(message)
            except Failure as failure:
                self._say(str(failure))
            except Exception as error:
                # Textual's own report would print local variables, and a key may be among them.
                self._say(f"That failed with {type(error).__name__}.")

    # Keeping the screen current

    @work
    async def _go_live(self) -> None:
        from title_lsp.app.live import Live
        from title_lsp.cli.picker.actions import Actions

        async def ask(question: str, value: str | None) -> str | None:
            return await self.push_screen_wait(Question(question, value))

        library = self._library
        self._live = await Live.start(library, self, quiet=True)
        self._actions.set_result(Actions(self._live, ask, self._say, self.copy_to_clipboard))
        if not library.settings.fast_model and await asyncio.to_thread(
            library.is_first_time, "setup"
        ):
            self._say(_SETUP_HINT)

    async def _refresh_soon(self) -> None:
        self._refresh_is_due = False
        self.run_worker(self._search())

    async def _search(self, *, only_if_new: bool = False) -> None:
        async with self._searching:
            asked = self._box.value, self._filter
            if only_if_new and asked == self._asked:
                return
            try:
                self._page = await asyncio.to_thread(self._fetch, *asked)
            except Failure as failure:
                self._page, self._message = (
                    {"sessions": [], "total": 0, "indexing": False},
                    str(failure),
                )
            same_query, self._asked = asked == self._asked, asked
            self._results.show(self._page["sessions"], same_query=same_query)
            self._say(self._message)
            self._load_preview()
        is_empty = not (self._page["total"] or self._page["indexing"] or asked[0])
        if is_empty and self._may_widen and self._filter == Filters():
            await self.action_scope()

    def _fetch(self, query: str, filters: Filters) -> ListResult:
        page = self._library.search(
            filters, query, self._limit, pinned_first=True, filter_words=True
        )
        if page["indexing"]:
            self._indexed = self._library.list_sessions(EVERYTHING, limit=1)["total"]
        return page

    def _say(self, message: str) -> None:
        page, self._message = self._page, safe_line(message)
        where = "in all projects" if self._filter.scope == "all" else "in this project"
        facts = [f"{count(page['total'], 'session')} {where}"]
        if page.get("elsewhere"):
            facts.append(f"{page['elsewhere']} in others: ^A shows them")
        if page["indexing"]:
            facts.append(f"scanning, {self._indexed} so far…")
        status = Text(" · ".join(facts), "dim")
        self._status.update(Text.assemble(status, (f"\n{self._message}".rstrip(), "bold")))

    @work(exclusive=True, group="preview")
    async def _load_preview(self) -> None:
        row, query = self._results.row, self._asked[0] if self._asked else ""
        wanted = (name_of(row), query), row["updatedAt"] if row else ""
        if row and wanted != self._previewed:
            # The rows come first, and a key that is held down passes over most of them.
            await asyncio.sleep(_PREVIEW_DELAY)
            try:
                blocks, matches = await asyncio.to_thread(self._read, row, query)
            except Failure as failure:
                blocks, matches = [], []
                self._say(str(failure))
            if wanted[0] == self._previewed[0]:
                self._preview.follow(blocks)
            else:
                best = next((match for match in row.get("matches", ()) if "entry" in match), None)
                self._preview.show(blocks, matches, best)
        elif not row:
            self._preview.show([], [], None)
        self._previewed = wanted
        self._head_preview()

    def _read(self, row: SessionRow, query: str) -> "tuple[list[Block], list[Match]]":
        from title_lsp.cli.picker.blocks import make_blocks

        library = self._library
        if not (session := library.find(row["sessionId"], row["agent"])):
            return [], []
        matches = library.matches(session, query, True)["matches"] if row.get("matches") else []
        return make_blocks(library.read_whole(session, steps=True)), matches

    def _head_preview(self) -> None:
        row, preview = self._results.row, self._preview
        place = (
            f"match {preview.match_number + 1} of {len(preview.matches)}" if preview.matches else ""
        )
        facts = [place, row["label"], row["cwd"], row.get("gitBranch")] if row else []
        preview.border_title = Text(" · ".join(filter(None, facts)))
