"""The one way to find a program, which never takes one from the current folder."""

import os
from pathlib import Path


def find_program(name: str) -> str | None:
    """The absolute path of `name` on PATH.

    `shutil.which` would search an empty or relative entry, and on Windows the current folder
    whatever PATH says. A cloned project could then supply the program.
    """
    endings = os.environ.get("PATHEXT", ".EXE;.CMD").split(";") if os.name == "nt" else [""]
    for folder in os.get_exec_path():
        folder = folder.strip('"')
        if Path(folder).is_absolute():
            for path in (os.path.join(folder, name + ending) for ending in endings):
                if os.path.isfile(path) and os.access(path, os.X_OK):
                    return path
    return None
