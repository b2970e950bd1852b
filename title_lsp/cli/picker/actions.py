"""What the picker's keys do to a session. Each returns what to tell the user."""

import asyncio
import os
import re
import shlex
from collections.abc import Awaitable, Callable

from title_lsp.app.cancellation import Token
from title_lsp.app.live import Live
from title_lsp.app.titles.rename_args import RenameRequest, Typed
from title_lsp.errors import Failure
from title_lsp.protocol.results import SessionRow
from title_lsp.session import Handle
from title_lsp.system.folders import open_private

Ask = Callable[[str, str | None], Awaitable[str | None]]

_FORMATS = {".html": "html", ".htm": "html", ".json": "json"}


class Actions:
    def __init__(
        self, live: Live, ask: Ask, say: Callable[[str], None], copy: Callable[[str], None]
    ) -> None:
        self._live = live
        self._library = live.library
        self._ask = ask
        self._say = say
        self._copy = copy

    async def find(self, row: SessionRow) -> Handle:
        return await self._live.find(row["sessionId"], row["agent"], Token())

    async def rename(self, row: SessionRow) -> str:
        name = await self._ask(
            f'A name for "{row["label"]}". An empty one clears it.', row.get("title", "")
        )
        if name is None or not (name.strip() or "title" in row):
            return ""
        return await self._rename(row, Typed(name) if name.strip() else "clear")

    async def auto(self, row: SessionRow) -> str:
        if not self._library.settings.fast_model:
            return "An auto title needs a fast model. Leave, and run title-lsp setup."
        is_typed = "title" in row and row.get("titleSource") != "auto"
        question = f'Replace the name "{row["label"]}" with an auto title?'
        if is_typed and await self._ask(question, None) is None:
            return ""
        self._say(f'Making a title for "{row["label"]}"…')
        return await self._rename(row, "sentence")

    async def undo(self, row: SessionRow) -> str:
        name = row["sessionId"], row["agent"]
        result = await self._live.change(*name, Token(), self._library.undo)
        return f'Took back the title "{row["label"]}". {result.get("note", "")}'

    async def pin(self, row: SessionRow) -> str:
        pinned = not row.get("pinned")
        await self._mark(row, pinned=pinned)
        return f'{"Pinned" if pinned else "Unpinned"} "{row["label"]}".'

    async def hide(self, row: SessionRow) -> str:
        hidden = not row.get("hidden")
        await self._mark(row, hidden=hidden)
        return (
            f'Hid "{row["label"]}". title-lsp find --hidden lists it.'
            if hidden
            else f'Unhid "{row["label"]}".'
        )

    async def export(self, row: SessionRow) -> str:
        stem = re.sub(r"\W+", "-", row["label"].lower())[:60].strip("-") or "session"
        if not (name := await self._ask("Export to a .md, .html or .json file", f"{stem}.md")):
            return ""
        path, session = os.path.abspath(os.path.expanduser(name)), await self.find(row)

        def write() -> None:
            text = self._library.export(
                session, _FORMATS.get(os.path.splitext(path)[1], "markdown")
            )
            try:
                with open(path, "x", encoding="utf-8", opener=open_private) as file:
                    file.write(text["text"])
            except OSError as error:
                raise Failure("write_failed", f"Cannot write {path}: {error.strerror}.") from None

        await asyncio.to_thread(write)
        return f"Exported to {path}, with secrets masked."

    async def copy(self, row: SessionRow) -> str:
        plan = await asyncio.to_thread(self._library.resume, await self.find(row))
        if os.name == "nt":
            command = f"title-lsp resume {row['sessionId']}"
        else:
            command = f"cd {shlex.quote(plan['cwd'])} && {shlex.join(plan['argv'])}"
        self._copy(command)
        return f"Copied: {command}"

    async def _rename(self, row: SessionRow, wish: RenameRequest) -> str:
        result = await self._live.rename(row["sessionId"], row["agent"], wish, Token())
        now = f'is now "{result["title"]}"' if "title" in result else "has no title now"
        held = f" Held: {result['heldReason']}." if "heldReason" in result else ""
        return f'"{row["label"]}" {now}. ^Z undoes it.{held}'

    async def _mark(self, row: SessionRow, **marks: bool) -> None:
        name = row["sessionId"], row["agent"]
        await self._live.change(
            *name, Token(), lambda session: self._library.mark(session, **marks)
        )
