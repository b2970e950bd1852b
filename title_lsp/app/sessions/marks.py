"""Pins and hides sessions, and deletes our copies of them."""

from title_lsp.errors import Failure
from title_lsp.indexing.backups import Keeper
from title_lsp.indexing.repository import Catalog
from title_lsp.session import Handle


def mark(
    catalog: Catalog, keeper: Keeper, session: Handle, pinned: bool | None, hidden: bool | None
) -> None:
    catalog.ledger.mark(session.key, pinned, hidden)
    catalog.publish(session)
    if pinned:
        try:
            keeper.copy(session.key)
        except Failure as failure:
            message = f"The session is pinned, but is not copied yet. {failure}"
            raise Failure("write_failed", message) from None
    elif pinned is False:
        keeper.drop_if_spare(session.key)


def forget(catalog: Catalog, keeper: Keeper, session: Handle) -> None:
    """Delete our copy, even if it is the only one. The pin goes too, or it would be made again."""
    if copy := keeper.copy_of(session.key):
        catalog.ledger.mark(session.key, pinned=False, hidden=None)
        rows = catalog.copies(session.key)
        with catalog.locks.copy(session.id):
            copy.delete()
        catalog.index.remove([row[:2] for row in rows if row.kept])
        if original := keeper.original(session.key):
            catalog.publish(original.handle)
