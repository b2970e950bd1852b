"""Decides which sessions are copied, and uses a copy when the original is gone or damaged."""

import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress

from title_lsp.agents.kept.copy import Copy
from title_lsp.agents.kept.manifest import Manifest, Unreadable
from title_lsp.agents.kept.restore import remove_drafts, restore, was_interrupted
from title_lsp.agents.kept.update import StoreChanged, store_has_files, store_holds_copy, update
from title_lsp.agents.source import Busy, Gone, Source
from title_lsp.errors import Failure
from title_lsp.indexing.repository import Repository
from title_lsp.session import Handle, Key
from title_lsp.store.index.rows import Position, Row
from title_lsp.system.files import file_stamp

_CHANGES_AT_ONCE = 1000
# An update reads the whole file again, so a busy session gets at most this share of the time.
_COPYING_SHARE = 0.05
_RETRY_SECONDS = 2


class Backups:
    def __init__(self, repository: Repository, keep: str, report: Callable[[str], object]) -> None:
        self._repository = repository
        self._keep = keep
        self._report = report
        self._position: Position | None = None
        self._due: dict[Key, None] = {}
        self._not_before: dict[Key, float] = {}
        self._key_of_ref: dict[str, Key] = {}

    def pin_note(self, key: Key) -> str | None:
        """What to tell a user whose session is not kept, or cannot be resumed from its copy."""
        source = self._repository.kept.get(key.agent)
        if source and not self._repository.has_copy(key):
            return 'No copy is kept, since keep is "none".' if self._keep == "none" else None
        if not source or self._repository.can_restore(key):
            return None
        return f"The copy can be read and exported, but not put back into {source.display_name}."

    def follow(self, position: Position) -> None:
        """Queue the sessions that changed in the index, up to `position`."""
        if not self._position or self._position.generation != position.generation:
            self._position = position
            self.queue_all()
        while self._position.sequence < position.sequence:
            index = self._repository.index
            self._position, changes = index.changes(self._position, _CHANGES_AT_ONCE)
            if not changes:
                break
            for change in changes:
                # A damaged file may no longer say which session it is.
                key = self._key_of_ref.get(change.ref, Key(change.agent, change.session_id or ""))
                self._due[key] = None
                if change.removed:
                    self._not_before.pop(key, None)

    def queue_all(self) -> None:
        """Queue the sessions that are to be kept, those that expire soonest first."""
        repository, rows = self._repository, []
        if self._keep != "none":
            choose = repository.queries.rows if self._keep == "all" else repository.queries.pinned
            rows = choose(repository.selection(repository.kept))
        kept = [Key(name, each) for name, s in repository.kept.items() for each in s.kept_ids()]
        known = set(kept)
        new = sorted((row for row in rows if row.key not in known), key=self._expiry)
        self._due |= dict.fromkeys([*(row.key for row in new), *kept])

    def copy_all(self) -> None:
        self.queue_all()
        while self.copy_next():
            pass

    def use_orphans(self) -> None:
        """List the copies of deleted sessions, without waiting for other sessions to be copied."""
        for name, source in self._repository.kept.items():
            for key in (Key(name, each) for each in source.kept_ids()):
                if not self._repository.original(key):
                    self._copy_or_report(key)

    def copy_next(self) -> bool:
        """Bring one copy up to date. Returns False if none is due."""
        started = time.monotonic()
        key = next((key for key in self._due if self._not_before.get(key, 0) <= started), None)
        if key is None:
            return False
        del self._due[key]
        self._copy_or_report(key)
        if self._repository.has_copy(key):
            pause = _RETRY_SECONDS if key in self._due else 0
            self._not_before[key] = started + pause + (time.monotonic() - started) / _COPYING_SHARE
        return True

    def copy(self, key: Key, *, force: bool = False) -> None:
        """Update the session's copy, if it is to have one, and list whichever is to be read."""
        if not (key.id and (copy := self._repository.copy_of(key))):
            return
        row = self._repository.original(key)
        is_wanted = row and self._keep != "none" and (force or row.pinned or self._keep == "all")
        if not (is_wanted or self._repository.has_copy(key)):
            return
        manifest = self._manifest(copy, replaceable=row is not None)
        if manifest and was_interrupted(copy):
            with suppress(Failure), self._repository.locks.copy(key.id):
                remove_drafts(copy, manifest)
        session = row.handle if row else manifest and manifest.latest.session
        # A home that this process does not read may still have the session.
        if not session or session.root not in self._repository.selection().roots:
            return
        self._key_of_ref[session.ref] = key
        source, is_whole, failure = self._repository.source(session.root), False, None
        try:
            if not (row or self._repository.refresh(source, session.ref).update.row.listed):
                self._due[key] = None  # The index logs no change to a file that it cannot list.
            try:
                is_whole = self._update(copy, manifest, source, session)
            except Failure as error:
                failure = error
                is_whole = not manifest or store_holds_copy(copy, manifest, source, session)
        except StoreChanged:
            self._due[key] = None
            return
        except Busy as busy:
            if not manifest:
                raise Failure("write_failed", str(busy), remedy="retry") from None
            if _is_temporary(busy, session):
                self._due[key] = None
                return
        except Gone:
            pass
        if manifest:
            self._set_in_use(key, copy, in_use=not is_whole)
        if failure:
            raise failure

    def drop_if_spare(self, key: Key) -> str | None:
        """After an unpin: delete the copy if the agent has all of it, or say why it stays."""
        copy = self._repository.copy_of(key)
        if not (copy and self._repository.has_copy(key)) or self._keep == "all":
            return None
        with suppress(Failure, Gone, Busy):
            self.copy(key)
            with self._repository.locks.copy(key.id):
                row, manifest = self._repository.original(key), copy.manifest()
                if row and (not manifest or self._is_redundant(copy, manifest, row)):
                    self._delete(key, copy)
                    return None
        lack = "no longer has all of" if self._repository.original(key) else "has deleted"
        return f"The agent {lack} the session, so the kept copy stays until you forget it."

    def forget(self, key: Key) -> None:
        """Delete the copy, even if it is the only one."""
        if copy := self._repository.copy_of(key):
            with self._repository.locks.copy(key.id):
                self._delete(key, copy)

    def prepare_resume(self, session: Handle) -> Handle:
        """Make sure that the agent has the whole session, and return it as the agent has it."""
        repository, key = self._repository, session.key
        if not (copy := repository.copy_of(key)):
            return session
        with suppress(Failure):
            repository.look(session)
        original = repository.original(key)
        source = repository.source((original or session).root)
        self._copy_or_report(key, force=source.resume_may_delete)
        if repository.kept[key.agent].is_in_use(str(copy.folder)):
            if repository.can_restore(key):
                return self._restore(key, copy)
            if not repository.original(key):
                raise _cannot_resume(f"{source.display_name} cannot be given this session back.")
        elif session.root != str(repository.kept[key.agent].root):
            return repository.look(session).update.row.handle
        return original.handle if (original := repository.original(key)) else session

    def _restore(self, key: Key, copy: Copy) -> Handle:
        with self._repository.locks.copy(key.id):
            try:
                if not (manifest := copy.manifest()):
                    raise Gone
                session, stamp = manifest.latest.session, file_stamp(manifest.latest.transcript)
                source = self._repository.source(session.root)
                with suppress(Gone, Busy):
                    if stamp:
                        update(copy, source, session)
                restore(copy, copy.manifest() or manifest, stamp)
                source.touch(session)
            except StoreChanged:
                cause = "The agent is writing to this session. Close it there, and try again."
                raise Failure("cannot_resume", cause, remedy="retry") from None
            except (Gone, Busy, OSError) as error:
                why = getattr(error, "strerror", None) or str(error).rstrip(".") or "it is gone"
                raise _cannot_resume(f"Cannot put back our copy: {why}.") from error
        session = self._repository.look(session).update.row.handle
        self._copy_or_report(key)
        return session

    def _update(
        self, copy: Copy, manifest: Manifest | None, source: Source, session: Handle
    ) -> bool:
        """Returns whether the agent's store is whole."""
        if manifest and manifest.is_from(session):
            is_current = manifest.stamp is not None and manifest.stamp == source.stamp(session.ref)
            if is_current and copy.is_untouched(manifest):
                return not manifest.damaged
        if self._keep == "none" or self._repository.read_only:
            return not manifest or store_holds_copy(copy, manifest, source, session)
        with self._repository.locks.copy(session.id):
            # Another process may have deleted the copy meanwhile.
            return (manifest and not copy.folder.exists()) or update(copy, source, session)

    def _is_redundant(self, copy: Copy, manifest: Manifest, row: Row) -> bool:
        source = self._repository.source(row.root)
        has_files = store_has_files(copy, manifest)
        return has_files and store_holds_copy(copy, manifest, source, row.handle)

    def _manifest(self, copy: Copy, *, replaceable: bool) -> Manifest | None:
        try:
            return copy.manifest()
        except Busy as busy:
            if replaceable and isinstance(busy, Unreadable):
                return None
            raise Failure("write_failed", str(busy)) from None

    def _set_in_use(self, key: Key, copy: Copy, *, in_use: bool) -> None:
        repository, ref = self._repository, str(copy.folder)
        source = repository.kept[key.agent]
        if in_use != source.is_in_use(ref):
            source.set_in_use(ref, in_use)
        stamp = repository.index.stamps(str(source.root)).get(ref)
        if stamp is not None and not in_use:
            repository.index.remove([(str(source.root), ref)])
        with suppress(Gone, Busy):
            if in_use and stamp != source.stamp(ref):
                repository.refresh(source, ref)

    def _delete(self, key: Key, copy: Copy) -> None:
        copy.delete()
        self._set_in_use(key, copy, in_use=False)

    def _copy_or_report(self, key: Key, *, force: bool = False) -> None:
        try:
            self.copy(key, force=force)
        except Failure as failure:
            self._report(str(failure))

    def _expiry(self, row: Row) -> tuple[bool, str]:
        source = self._repository.source(row.root)
        expiry = source.expiry(row.handle, row.updated_at, row.retention)
        return expiry is None, expiry or ""


def _is_temporary(busy: Busy, session: Handle) -> bool:
    """Whether the agent's database is only locked or being written, and not damaged."""
    cause = busy.__cause__
    is_damage = isinstance(cause, sqlite3.Error) and "locked" not in str(cause)
    return not (os.path.isabs(session.ref) or is_damage)


def _cannot_resume(cause: str) -> Failure:
    return Failure("cannot_resume", f"{cause} It can still be read and exported.")
