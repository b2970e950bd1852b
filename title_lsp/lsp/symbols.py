"""Sessions through standard LSP features, for an editor with no plugin."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import PurePath

from lsprotocol import types
from pygls.uris import to_fs_path

from title_lsp.app.live import Live
from title_lsp.app.sessions.filters import Filters
from title_lsp.app.titles.rename_args import Typed
from title_lsp.errors import Failure
from title_lsp.lsp.connection import Answer, Call
from title_lsp.lsp.notices import Notices
from title_lsp.lsp.progress import Progress
from title_lsp.protocol import params as wire
from title_lsp.protocol.params import read_params
from title_lsp.protocol.results import ListResult, SessionRow, has_typed_title
from title_lsp.session import Key
from title_lsp.tasks import spawn

# An editor previews every symbol's file, so each one is written before the reply.
_MAX_SYMBOLS = 20
_SCAN_TIMEOUT = 5
_SCAN_STEP = 0.2
_AUTO_TITLE = "title-lsp.rendering.renameAuto"
_UNDO = "title-lsp.rendering.undo"


class Symbols:
    def __init__(self, live: Live, notices: Notices, progress: Progress) -> None:
        self._live, self._library = live, live.library
        self._notices, self._progress = notices, progress
        self._rendering = asyncio.Lock()
        self._prune_queued = False
        self.requests: dict[str, Answer] = {
            types.WORKSPACE_SYMBOL: self._search,
            types.TEXT_DOCUMENT_PREPARE_RENAME: self._prepare_rename,
            types.TEXT_DOCUMENT_RENAME: self._rename,
            types.TEXT_DOCUMENT_CODE_ACTION: self._actions,
        }
        self.commands: dict[str, Answer] = {_AUTO_TITLE: self._rename_auto, _UNDO: self._undo}

    def announce(self, capabilities: types.ServerCapabilities) -> None:
        capabilities.workspace_symbol_provider = True
        capabilities.rename_provider = types.RenameOptions(prepare_provider=True)
        capabilities.code_action_provider = True

    def list_changed(self) -> None:
        if not self._prune_queued:
            self._prune_queued = True
            spawn(self._prune())

    async def _prune(self) -> None:
        async with self._rendering:
            self._prune_queued = False
            await asyncio.to_thread(self._library.prune_renderings)

    async def _search(self, call: Call) -> list[types.SymbolInformation]:
        query = read_params(wire.SymbolParams, call.params).query
        loop = asyncio.get_running_loop()
        end = loop.time() + _SCAN_TIMEOUT
        found = await asyncio.to_thread(self._find, query)
        # No notification makes an editor ask again, so an early answer would stay incomplete.
        while found["indexing"] and loop.time() < end:
            await call.token.race(asyncio.sleep(_SCAN_STEP))
            found = await asyncio.to_thread(self._find, query)
        symbols = []
        for row in found["sessions"]:
            async with self._rendering:
                call.token.check()
                place = await asyncio.to_thread(self._library.render, row)
            if place:
                span = _range(place.line, place.start, place.end)
                location = types.Location(place.path.as_uri(), span)
                kind, about = types.SymbolKind.File, _about(row)
                symbols.append(
                    types.SymbolInformation(location, row["label"], kind, container_name=about)
                )
        return symbols

    def _find(self, query: str) -> ListResult:
        def search(filters: Filters) -> ListResult:
            return self._library.search(
                filters, query, _MAX_SYMBOLS, pinned_first=True, filter_words=True
            )

        here = search(Filters())
        return here if here["total"] else search(Filters("all"))

    async def _prepare_rename(self, call: Call) -> types.PrepareRenamePlaceholder | None:
        params = read_params(wire.PositionParams, call.params)
        if not (key := self._session_in(params)):
            return None
        line, column = params.position.line, params.position.character
        label = (await self._row(key, call))["label"]
        return types.PrepareRenamePlaceholder(_range(line, column, column), label)

    async def _rename(self, call: Call) -> types.WorkspaceEdit:
        params = read_params(wire.NewNameParams, call.params)
        if not (key := self._session_in(params)):
            raise Failure(
                "not_found", "This file is not a session. Open one as a workspace symbol."
            )
        await self._live.rename(key.id, key.agent, Typed(params.new_name), call.token)
        await self._show(key, call, "Renamed to")
        # An edit would leave the editor with unsaved changes to a read-only file.
        return types.WorkspaceEdit(changes={})

    async def _actions(self, call: Call) -> list[types.Command]:
        if not (key := self._session_in(read_params(wire.DocumentParams, call.params))):
            return []
        row = await self._row(key, call)
        is_typed = has_typed_title(row)
        auto = "Replace the typed name with an auto title" if is_typed else "Make an auto title"
        arguments = [{"sessionId": key.id, "agent": key.agent}]
        return [
            types.Command(title, name, arguments=arguments)
            for title, name in ((auto, _AUTO_TITLE), ("Undo the session's last rename", _UNDO))
        ]

    async def _rename_auto(self, call: Call) -> None:
        async with (
            self._command(call, "Renamed to") as params,
            self._progress.shown(call, "Making a title", create=True),
        ):
            await self._live.rename(params.session_id, params.agent, "sentence", call.token)

    async def _undo(self, call: Call) -> None:
        async with self._command(call, "Back to") as params:
            await self._live.change(params.session_id, params.agent, call.token, self._library.undo)

    @asynccontextmanager
    async def _command(self, call: Call, outcome: str) -> AsyncIterator[wire.SessionParams]:
        """Yields a command's params, then shows its failure or the session's new title."""
        params = read_params(wire.SessionParams, call.params)
        try:
            yield params
        except Failure as failure:
            # Helix only logs a command's error, so show it as a message.
            self._notices.problem(str(failure))
        else:
            session = await self._live.find(params.session_id, params.agent, call.token)
            await self._show(session.key, call, outcome)

    async def _show(self, key: Key, call: Call, outcome: str) -> None:
        row = await self._row(key, call)
        async with self._rendering:
            await asyncio.to_thread(self._library.render, row)
        held = f" Not in the agent's own list: {row['heldReason']}." if "heldReason" in row else ""
        self._notices.inform(f'{outcome} "{row["label"]}".{held}')

    async def _row(self, key: Key, call: Call) -> SessionRow:
        session = await self._live.find(key.id, key.agent, call.token)
        return await asyncio.to_thread(self._library.row, session)

    def _session_in(self, params: wire.DocumentParams) -> Key | None:
        path = to_fs_path(params.text_document.uri)
        return self._library.rendered_session(path) if path else None


def _range(line: int, start: int, end: int) -> types.Range:
    return types.Range(types.Position(line, start), types.Position(line, end))


def _about(row: SessionRow) -> str:
    found = [match["text"] for match in row.get("matches", ()) if "entry" in match]
    parts = [PurePath(row["cwd"]).name, row["agent"], row["updatedAt"][:10], *found[:1]]
    return " · ".join(filter(None, parts))
