"""Starts the indexer before anything slow has loaded, so that it scans meanwhile."""

from collections.abc import Sequence

from title_lsp.indexing.process import IndexerProcess
from title_lsp.settings import load_settings
from title_lsp.system.folders import own_folders

__all__ = ["IndexerProcess", "start_indexer"]


def start_indexer(given: object, folders: Sequence[str]) -> IndexerProcess:
    """For a `Live` whose library has the same settings and folders."""
    return IndexerProcess(load_settings(own_folders().config_file, given).settings, folders)
