"""Records background failures, which the user is not shown, in the debug log and the ledger."""

import logging
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import cast

from title_lsp.agents.fed.source import file_stem
from title_lsp.errors import Failure, ModelError
from title_lsp.protocol.results import BackgroundFailure
from title_lsp.store.ledger.ledger import FAILURE_NOTE, Ledger
from title_lsp.system.folders import make_private_folder, open_private
from title_lsp.text import safe_line
from title_lsp.times import epoch_time

logger = logging.getLogger(__name__)


def needs_setup(failure: Failure) -> bool:
    """Whether retrying cannot help until the user changes something."""
    is_refused = isinstance(failure, ModelError) and failure.needs_setup
    return is_refused or failure.reason == "no_fast_model"


def with_context(sentence: str, failure: Failure) -> Failure:
    cause, advice = f"{sentence} {failure.cause}", str(failure).removeprefix(failure.cause).strip()
    return Failure(failure.reason, cause, remedy=failure.remedy, advice=advice)


class FailureLog:
    def __init__(self, folder: Path, ledger: Ledger) -> None:
        self._folder = folder
        self._ledger = ledger

    def log(self, session_id: str, failure: Failure) -> None:
        now, message = epoch_time(time.time()), safe_line(str(failure))
        self._ledger.try_set_note(FAILURE_NOTE, {"message": message, "at": now})
        line = f"{now} [WARN] [SESSION_TITLE] {failure.reason}: {message}\n"
        name = f"{file_stem(session_id)}.txt"
        try:
            make_private_folder(self._folder)
            # Link first, so that it exists by the time the line does. Windows may refuse links.
            with suppress(OSError):
                link = self._folder / f".latest-{os.urandom(8).hex()}"
                link.symlink_to(name)
                link.replace(self._folder / "latest.txt")
            with open(self._folder / name, "a", encoding="utf-8", opener=open_private) as file:
                file.write(line)
        except OSError as error:
            logger.warning("Cannot write the debug log (%s): %s", error, line.strip())

    def last(self) -> BackgroundFailure | None:
        """The last failure of any process, unless a background title was made since."""
        return cast(BackgroundFailure | None, self._ledger.try_note(FAILURE_NOTE))

    def clear(self) -> None:
        self._ledger.try_set_note(FAILURE_NOTE, None)
