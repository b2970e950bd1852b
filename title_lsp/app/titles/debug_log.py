"""Where a background failure goes, since it shows the user nothing."""

import logging
import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from title_lsp.errors import Failure
from title_lsp.folders import make_private_folder, open_private
from title_lsp.text import safe_line
from title_lsp.times import format_time

logger = logging.getLogger(__name__)


def log_failure(folder: Path, session_id: str, failure: Failure) -> None:
    now = format_time(datetime.now(UTC))
    line = f"{now} [WARN] [SESSION_TITLE] {failure.reason}: {safe_line(str(failure))}\n"
    name = f"{session_id}.txt"
    try:
        make_private_folder(folder)
        # Linked first, so that whoever sees the line finds the link. Windows may refuse one.
        with suppress(OSError):
            link = folder / f".latest-{os.urandom(8).hex()}"
            link.symlink_to(name)
            link.replace(folder / "latest.txt")
        with open(folder / name, "a", encoding="utf-8", opener=open_private) as file:
            file.write(line)
    except OSError as error:
        logger.warning("Cannot write the debug log (%s): %s", error, line.strip())
