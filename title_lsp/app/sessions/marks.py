"""Pins and hides sessions, and deletes our copies of them."""

from title_lsp.errors import Failure
from title_lsp.indexing.backups import Backups
from title_lsp.indexing.repository import Repository
from title_lsp.session import Handle


def mark(
    repository: Repository,
    backups: Backups,
    session: Handle,
    pinned: bool | None,
    hidden: bool | None,
) -> None:
    repository.ledger.mark(session.key, pinned, hidden)
    repository.publish(session)
    if pinned:
        try:
            backups.copy(session.key)
        except Failure as failure:
            message = f"The session is pinned, but is not copied yet. {failure}"
            raise Failure("write_failed", message) from None
    elif pinned is False:
        backups.drop_if_spare(session.key)


def forget(repository: Repository, backups: Backups, session: Handle) -> None:
    """Delete our copy, even if it is the only one. The pin goes too, or it would be made again."""
    if copy := backups.copy_of(session.key):
        repository.ledger.mark(session.key, pinned=False, hidden=None)
        rows = repository.copies(session.key)
        with repository.locks.copy(session.id):
            copy.delete()
        repository.index.remove([row[:2] for row in rows if row.kept])
        if original := backups.original(session.key):
            repository.publish(original.handle)
