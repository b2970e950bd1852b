"""The label of a session that has no title."""

from title_lsp.store.index.index import Index


def guess_label(index: Index, number: int) -> str:
    from title_lsp.titling.label import label_of  # A warm start needs no new label.

    return label_of(index.opening(number))
