"""Decides which sessions are copied, and notices when a copy has become the only one."""

import time
from collections.abc import Callable
from contextlib import suppress

from title_lsp.agents.kept.copy import Copy
from title_lsp.agents.source import Busy, Gone, Source
from title_lsp.errors import Failure
from title_lsp.indexing.repository import Repository, reaching
from title_lsp.session import Handle, Key
from title_lsp.store.index.rows import Position, Row

_CHANGES_AT_ONCE = 1000
# A copy reads all of its file again, so a busy session is given at most this share of the time.
_COPYING_SHARE = 0.05


class Backups:
    def __init__(self, repository: Repository, keep: str, report: Callable[[str], object]) -> None:
        self._repository = repository
        self._keep = keep
        self._report = report
        self._position: Position | None = None
        self._due: dict[Key, None] = {}
        self._not_before: dict[Key, float] = {}

    def copy_of(self, key: Key) -> Copy | None:
        """None for a fed session, which is ours already, and for an agent that is not read."""
        kept = self._repository.kept.get(key.agent)
        return kept.copy_of(key.id) if kept else None

    def original(self, key: Key) -> Row | None:
        return next(
            (row for row in self._repository.copies(key) if row.listed and not row.kept), None
        )

    def find_orphans(self) -> list[Source]:
        """After a complete scan. Returns the sources that need a survey."""
        kept = self._repository.kept.values()
        keys = [Key(source.name, name) for source in kept for name in source.kept_ids()]
        return self._check_all(keys)

    def follow(self, position: Position) -> list[Source]:
        """Note what changed in the index up to `position`. Returns the sources to survey."""
        if position == self._position:
            return []
        if not self._position or self._position.generation != position.generation:
            self._position = position
            self._queue_all()
            return []
        self._position, changes = self._repository.index.changes(self._position, _CHANGES_AT_ONCE)
        keys = {Key(change.agent, change.session_id or ""): None for change in changes}
        self._due |= keys
        return self._check_all([key for key in keys if key.id])

    def copy_all(self) -> None:
        self._queue_all()
        while self.copy_next():
            pass

    def copy_next(self) -> bool:
        """Bring one copy up to date. False if none is due."""
        started = time.monotonic()
        key = next((key for key in self._due if self._not_before.get(key, 0) <= started), None)
        if key is None:
            return False
        del self._due[key]
        try:
            if self.copy(key):
                self._not_before[key] = started + (time.monotonic() - started) / _COPYING_SHARE
        except Failure as failure:
            if failure.reason != "not_found":
                self._report(str(failure))
        return True

    def copy(self, key: Key) -> bool:
        """Bring the copy up to date, if the session is to have one."""
        copy = self.copy_of(key) if self._keep != "none" else None
        row = self.original(key) if copy else None
        if not (copy and row and (row.pinned or self._keep == "all" or copy.folder.exists())):
            return False
        source = self._repository.source(row.root)
        with reaching(row.handle):
            manifest = copy.manifest()
            if manifest and manifest.stamp == source.stamp(row.ref):
                return False
            # An older twin may be all that is left, and must not replace a fuller copy.
            if manifest and manifest.session.ref != row.ref and _is_older(row, copy):
                return False
            with self._repository.locks.copy(key.id):
                copy.follow(source, row.handle)
        return True

    def drop_if_spare(self, key: Key) -> None:
        """Delete the copy of a session that is no longer to be kept, unless it holds more."""
        copy = self.copy_of(key)
        if copy and copy.folder.exists() and self._keep != "all" and (row := self.original(key)):
            with suppress(Gone, Busy), self._repository.locks.copy(key.id):
                now = self._repository.refresh(
                    self._repository.source(row.root), row.ref
                ).update.row
                if now.listed and not _is_older(now, copy):
                    copy.delete()

    def put_back(self, key: Key) -> Handle:
        """Give the agent its files again, and return the session as the agent then has it."""
        copy, name = self.copy_of(key), self._repository.kept[key.agent].display_name
        with self._repository.locks.copy(key.id), suppress(Gone):
            try:
                manifest = copy.manifest() if copy else None
            except Busy as busy:
                raise Failure("cannot_resume", str(busy)) from None
            if copy and manifest and manifest.files and self._is_read(manifest.session):
                source = self._repository.source(manifest.session.root)
                copy.put_back(manifest)
                source.touch(manifest.session)
                session = self._repository.look(manifest.session).update.row.handle
                copy.set_only(False)
                return session
        message = f"{name} deleted this session, and cannot be given it back. Read or export it."
        raise Failure("cannot_resume", message)

    def _queue_all(self) -> None:
        repository = self._repository
        selection = repository.selection(repository.kept)
        if self._keep != "none":
            rows = (repository.queries.rows if self._keep == "all" else repository.queries.pinned)(
                selection
            )
            self._due |= dict.fromkeys(row.key for row in rows)

    def _check_all(self, keys: list[Key]) -> list[Source]:
        changed = {key.agent for key in keys if self._check(key)}
        return [self._repository.kept[agent] for agent in changed]

    def _check(self, key: Key) -> bool:
        """Mark or unmark a copy as the only one, and say whether that changed."""
        copy = self.copy_of(key)
        try:
            if not copy or not (manifest := copy.manifest()):
                return False
            only = not self.original(key)
            if only == copy.is_only or (only and not self._is_gone(manifest.session)):
                return False
            copy.set_only(only)
        except (Busy, OSError) as error:
            self._report(str(error))
            return False
        return True

    def _is_read(self, session: Handle) -> bool:
        return session.root in self._repository.selection().roots

    def _is_gone(self, session: Handle) -> bool:
        """A home that this process does not read, or cannot, may still have the session."""
        try:
            source = self._repository.source(session.root) if self._is_read(session) else None
            return (
                source is not None
                and not self._repository.refresh(source, session.ref).update.row.listed
            )
        except Gone:
            return True
        except Busy:
            return False


def _is_older(row: Row, copy: Copy) -> bool:
    manifest = copy.manifest()
    return manifest is not None and row.updated_at < (manifest.summary.updated_at or "")
