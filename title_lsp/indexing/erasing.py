"""Erases a session's titles when asked to, or when they repeat text that was edited out of it."""

from collections.abc import Iterable
from functools import partial
from itertools import pairwise

from title_lsp.indexing.repository import Repository
from title_lsp.session import Key
from title_lsp.store.index import removals
from title_lsp.store.index.text.words import WORD, Phrase, fold, is_unspaced
from title_lsp.store.ledger.erasure import erase, recorded_titles


def erase_titles(repository: Repository, key: Key) -> None:
    """A session that the agent still has keeps its current typed name."""
    original = repository.original(key)
    with repository.locks.session(key.id):
        erase(repository.ledger, repository.folders.debug, [key], keep_typed=bool(original))
    if original:
        repository.publish(original.handle)
        repository.index.run(partial(removals.delete_past_titles, key=key), write=True)


def erase_redacted_titles(repository: Repository) -> None:
    index = repository.index
    pending = index.run(removals.pending)
    for _, key, text, is_edit in pending:
        titles = recorded_titles(repository.ledger, key) if is_edit else []
        shared = _phrases(titles) & _phrases([text]) if titles else set()
        lost_some = not index.run(partial(removals.still_has, key=key, phrases=shared))
        if lost_some and repository.original(key):
            erase_titles(repository, key)
    if pending:
        index.run(partial(removals.delete, removals=pending), write=True)


def _phrases(texts: Iterable[str]) -> set[Phrase]:
    """Words, and pairs of characters in scripts that have no spaces."""
    words = WORD.findall(fold("\n".join(texts)).lower())
    return {*zip(words), *(pair for pair in pairwise(words) if all(map(is_unspaced, pair)))}
