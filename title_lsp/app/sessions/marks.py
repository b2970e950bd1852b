"""Pins and hides sessions, and deletes what we keep of them."""

from collections.abc import Callable, Sequence

from title_lsp.errors import Failure
from title_lsp.indexing.backups import Backups
from title_lsp.indexing.erasing import erase_titles
from title_lsp.indexing.repository import Repository
from title_lsp.protocol.results import MarkAllResult
from title_lsp.session import Handle, Key
from title_lsp.store.ledger.ledger import MarkWrite, UndoInfo, new_id


class Marker:
    def __init__(self, repository: Repository, backups: Callable[[], Backups]) -> None:
        self._repository = repository
        self._backups = backups

    def mark(
        self, sessions: Sequence[Handle], pinned: bool | None, hidden: bool | None
    ) -> MarkAllResult:
        """Mark the sessions as one change. None leaves that mark as it is."""
        change, given = new_id(), {"pinned": pinned, "hidden": hidden}
        marks = {name: value for name, value in given.items() if value is not None}
        writes = {s: MarkWrite(s.key, marks, UndoInfo(change, root=s.root)) for s in sessions}
        marked, notes = self.write(writes)
        result: MarkAllResult = {"marked": marked}
        if marked:
            result["change"] = change
        if notes:
            result["note"] = " ".join(notes)
        return result

    def write(self, writes: dict[Handle, MarkWrite]) -> tuple[int, list[str]]:
        """Store marks, then make or drop copies. Returns how many sessions changed, and notes."""
        changed = self._repository.ledger.mark(writes.values())
        for session in writes:
            self._repository.publish(session)
        backups, notes, failures = self._backups(), [], []
        for key, marks, _ in writes.values():
            if marks.get("pinned"):
                try:
                    backups.copy(key)
                    notes.append(backups.pin_note(key))
                except Failure as failure:
                    failures.append(f"Session {key.id} is pinned, but not copied yet. {failure}")
            elif "pinned" in marks:
                notes.append(backups.drop_if_spare(key))
        if failures:
            raise Failure("write_failed", failures[0])
        return len(changed), list(dict.fromkeys(filter(None, notes)))

    def forget(self, key: Key) -> None:
        """Delete our copy, even if it is the only one, and the titles that we gave."""
        repository, backups = self._repository, self._backups()
        # Unpin first, or the copy would be made again.
        repository.ledger.mark([MarkWrite(key, {"pinned": False}, UndoInfo())])
        backups.forget(key)
        try:
            erase_titles(repository, key)
        finally:
            repository.purge_index()

    def find_deleted(self, name: str) -> Key | None:
        """The deleted session with this whole id, or `AGENT:ID`, if the ledger has its title."""
        keys = [
            key for key in self._repository.ledger.revisions() if name in (key.id, ":".join(key))
        ]
        return next((key for key in keys if self._is_deleted(key)), None)

    def _is_deleted(self, key: Key) -> bool:
        repository = self._repository
        root = repository.ledger.titled_sessions().get(key)
        return (
            repository.ledger.record(key).last_id > 0
            and not repository.find(key.id, key.agent)
            and reads_home_of(repository, key, root)
        )


def reads_home_of(repository: Repository, key: Key, root: str | None) -> bool:
    """Whether this process reads the session's home, and so can tell if it was deleted."""
    roots = repository.selection([key.agent]).roots
    if root:
        return root in roots
    # Earlier releases did not record the root, but the index has every process's rows.
    query = "SELECT root FROM sessions WHERE agent = ? AND session_id = ?"
    return bool(roots) and all(each in roots for (each,) in repository.index.select(query, *key))
