"""What the picker's commands do to sessions. Each returns a message for the user."""

import asyncio
import os
import re
import shlex
from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol
from uuid import uuid4

from title_lsp.app.cancellation import Token
from title_lsp.app.live import Live
from title_lsp.app.sessions.filters import Filters
from title_lsp.app.titles.backlog import RunProgress
from title_lsp.app.titles.rename_args import RenameRequest, Typed
from title_lsp.app.titles.selecting import BacklogRequest
from title_lsp.cli.commands.sessions.marks import verb_for
from title_lsp.cli.commands.titles.title import describe_cost
from title_lsp.cli.commands.titles.undo import describe_undo
from title_lsp.cli.picker.dialogs import Choice, Confirm, Dialog, Question
from title_lsp.cli.picker.models import choose_model
from title_lsp.cli.prompts import Refusal, count
from title_lsp.errors import Failure
from title_lsp.protocol.results import Marks, SessionRow, UndoResult, has_typed_title
from title_lsp.session import Handle
from title_lsp.system.folders import open_private

_FORMATS = {".html": "html", ".htm": "html", ".json": "json"}


class Launch(NamedTuple):
    """What to start once the picker has closed."""

    session: Handle
    fork: bool = False
    into: str | None = None


class Screen(Protocol):
    filters: Filters

    def chosen_rows(self) -> list[SessionRow]: ...
    async def ask(self, dialog: Dialog) -> str | None: ...
    def say(self, message: str) -> None: ...
    def cancellable(self) -> Token: ...
    def action_read(self) -> None: ...
    def copy_to_clipboard(self, text: str) -> None: ...
    def exit(self, result: Launch) -> None: ...


class Actions:
    def __init__(self, live: Live, screen: Screen) -> None:
        self._live, self._library, self._screen = live, live.library, screen
        # Only this picker's changes, so that undo never takes back another window's.
        self._done: list[str] = []
        self._undone: list[str] = []

    async def resume(self) -> str:
        if "resume" in (row := self._one_row())["can"]:
            self._screen.exit(Launch(await self._find(row)))
            return ""
        self._screen.action_read()
        return "No agent resumes this session, so it is open for reading. ^D continues it."

    async def fork(self) -> str:
        if "fork" not in (row := self._one_row())["can"]:
            return "This session's agent cannot fork it. ^D continues it in a new session."
        self._screen.exit(Launch(await self._find(row), fork=True))
        return ""

    async def continue_in(self) -> str:
        row, targets = self._one_row(), await asyncio.to_thread(self._library.continue_targets)
        if not targets:
            return "No agent that can continue a session is on PATH."
        own_last = dict(sorted(targets.items(), key=lambda target: target[0] == row["agent"]))
        question = f'Continue "{row["label"]}" in which agent? It is sent a masked brief.'
        if into := await self._screen.ask(Choice(question, own_last)):
            self._screen.exit(Launch(await self._find(row), into=into))
        return ""

    async def rename(self) -> str:
        row = self._one_row()
        question = f'A name for "{row["label"]}". An empty one clears it.'
        name = await self._screen.ask(Question(question, row.get("title", "")))
        if name is None or not (name.strip() or "title" in row):
            return ""
        return await self._rename(row, Typed(name) if name.strip() else "clear")

    async def auto(self) -> str:
        if len(rows := self._screen.chosen_rows()) > 1:
            return await self._title(sessions=_names(rows), redo=True, stale=True)
        if not self._library.settings.fast_model:
            return await self.title_all()
        row = self._one_row()
        question = f'Replace the name "{row["label"]}" with an auto title?'
        if has_typed_title(row) and not await self._screen.ask(Confirm(question)):
            return ""
        self._screen.say(f'Making a title for "{row["label"]}"… Esc cancels.')
        return await self._rename(row, "sentence")

    async def title_all(self) -> str:
        return await self._title()

    async def renew(self) -> str:
        return await self._title(stale=True)

    async def pin(self) -> str:
        return await self._mark({"pinned": not all(row.get("pinned") for row in self._rows())})

    async def hide(self) -> str:
        return await self._mark({"hidden": not all(row.get("hidden") for row in self._rows())})

    async def undo(self) -> str:
        if self._done:
            result = await self._live.undo(Token(), change=self._done.pop())
        else:
            row = self._one_row()
            question = f'Nothing is left to undo here. Take back the title "{row["label"]}"?'
            if "title" not in row or not await self._screen.ask(Confirm(question)):
                return "Nothing is left to undo here."
            result = await self._live.change(*_names([row])[0], Token(), self._library.undo)
        return _restored(result, self._undone)

    async def redo(self) -> str:
        if not self._undone:
            return "Nothing was undone here."
        return _restored(await self._live.redo(Token(), change=self._undone.pop()), self._done)

    async def export(self) -> str:
        rows = self._rows()
        label = rows[0]["label"] if len(rows) == 1 else "sessions"
        stem = re.sub(r"\W+", "-", label.lower())[:60].strip("-") or "session"
        question = f"Export {_described(rows)} to a .md, .html or .json file"
        if not (name := await self._screen.ask(Question(question, f"{stem}.md"))):
            return ""
        path = os.path.abspath(os.path.expanduser(name))
        form = _FORMATS.get(os.path.splitext(path)[1], "markdown")
        sessions = [await self._find(row) for row in rows]
        text = await asyncio.to_thread(self._library.export_all, sessions, form)
        try:
            with open(path, "x", encoding="utf-8", opener=open_private) as file:
                file.write(text)
        except OSError as error:
            return f"Cannot write {path}: {error.strerror}."
        return f"Exported to {path}, with secrets masked."

    async def copy(self) -> str:
        row = self._one_row()
        command = f"title-lsp resume {shlex.quote(row['sessionId'])}"
        try:
            plan = await asyncio.to_thread(self._library.resume, await self._find(row))
            if os.name != "nt":
                command = f"cd {shlex.quote(plan['cwd'])} && {shlex.join(plan['argv'])}"
        except Failure as failure:
            if failure.remedy != "choose_folder":  # Our own command asks for a folder.
                raise
        self._screen.copy_to_clipboard(command)
        return f"Copied: {command}"

    def _rows(self) -> list[SessionRow]:
        if not (rows := self._screen.chosen_rows()):
            raise Refusal("No session is chosen.")
        return rows

    def _one_row(self) -> SessionRow:
        if len(rows := self._rows()) > 1:
            raise Refusal("That takes one session. Esc clears the selection.")
        return rows[0]

    async def _find(self, row: SessionRow) -> Handle:
        return await self._live.find(row["sessionId"], row["agent"], Token())

    async def _rename(self, row: SessionRow, request: RenameRequest) -> str:
        result = await self._live.rename(*_names([row])[0], request, self._screen.cancellable())
        now = f'is now "{result["title"]}"' if "title" in result else "has no title now"
        held = f" Held: {result['heldReason']}." if "heldReason" in result else ""
        return self._changed(f'"{row["label"]}" {now}.{held}', result)

    async def _mark(self, marks: Marks) -> str:
        rows = self._rows()
        result = await self._live.mark_all(_names(rows), Token(), **marks)
        return self._changed(f"{verb_for(marks)} {_described(rows)}.", result)

    async def _title(self, **options: Any) -> str:
        def show(progress: RunProgress) -> None:
            waiting = ", waiting for the model" if progress.waiting else ""
            screen.say(f"Titling: {progress.done} of {progress.total}{waiting}. Esc stops.")

        screen, live = self._screen, self._live
        if not (self._library.settings.fast_model or await choose_model(live, screen)):
            return ""
        request, token = BacklogRequest(screen.filters, **options), screen.cancellable()
        cost = await live.title_all(request, dry_run=True, token=token, progress=show)
        if not cost["untitled"]:
            return f"No session here needs a title. {cost.get('note', '')}"
        details = [*describe_cost(cost), (await asyncio.to_thread(self._library.describe))["sends"]]
        question = f"Title {count(cost['untitled'], 'session')}, newest first?"
        if not await screen.ask(Confirm(question, "\n".join(details))):
            return ""
        # The id is ours, so that a run that fails or is stopped can be undone too.
        self._done.append(change := uuid4().hex)
        request = request._replace(change=change)
        result = await live.title_all(request, dry_run=False, token=token, progress=show)
        if "change" not in result:
            self._done.remove(change)
        message = f"Titled {count(result['titled'], 'session')}. ^Z undoes it."
        if failures := result.get("failures"):
            message += f" {result['failed']} failed: {failures[0]['message']}"
        return message

    def _changed(self, message: str, result: Mapping[str, Any]) -> str:
        if "change" in result:
            self._done.append(result["change"])
            message += " ^Z undoes it."
        return f"{message} {result.get('note', '')}"


def _names(rows: list[SessionRow]) -> list[tuple[str, str]]:
    return [(row["sessionId"], row["agent"]) for row in rows]


def _described(rows: list[SessionRow]) -> str:
    return f'"{rows[0]["label"]}"' if len(rows) == 1 else count(len(rows), "session")


def _restored(result: UndoResult, changes: list[str]) -> str:
    if "change" in result:
        changes.append(result["change"])
    return f"{describe_undo(result)} {result.get('note', '')}"
