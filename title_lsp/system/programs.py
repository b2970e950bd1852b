"""The one way to find a program, which never searches the current folder."""

import os
from pathlib import Path

# PATHEXT also names scripts, such as `.js`, which only a shell can start.
_WINDOWS_ENDINGS = (".com", ".exe", ".bat", ".cmd")


def find_program(name: str) -> str | None:
    """The absolute path of `name` on PATH.

    `shutil.which` would search an empty or relative entry, and on Windows the current folder
    whatever PATH says. A cloned project could then supply the program.
    """
    has_ending = os.name != "nt" or name.lower().endswith(_WINDOWS_ENDINGS)
    endings = ("",) if has_ending else _WINDOWS_ENDINGS
    for folder in os.get_exec_path():
        folder = folder.strip('"')
        if Path(folder).is_absolute():
            for path in (os.path.join(folder, name + ending) for ending in endings):
                if os.path.isfile(path) and os.access(path, os.X_OK):
                    return path
    return None
