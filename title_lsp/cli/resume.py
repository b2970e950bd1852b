"""`resume`."""

import os
import shutil
import subprocess
import sys
from argparse import Namespace

from title_lsp.cli.library import Library, Refusal, confirm
from title_lsp.indexing.catalog import session_of
from title_lsp.text import safe_line


def run(options: Namespace) -> int:
    library = Library.open(options)
    session = session_of(library.find(options.id))
    agent = library.catalog.agent(session.agent)
    command = agent.resume_command(session.id)
    if not command:
        raise Refusal("An editor's chat plugin recorded this session. Open it there.")
    # Found before changing folder, so that a project cannot supply the program.
    program = shutil.which(command[0])
    if not program:
        raise Refusal(f"{command[0]} is not on PATH. Install {agent.display_name} to resume.")
    if not os.path.isdir(session.cwd):
        raise Refusal(f"The session's folder, {safe_line(session.cwd)}, is gone.")
    question = f"This session is running in {agent.display_name}. Open it a second time?"
    if session.id in agent.running() and not confirm(question):
        raise Refusal("Not resumed.")

    program = os.path.abspath(program)
    sys.stdout.flush()
    try:
        os.chdir(session.cwd)
        if sys.platform == "win32":
            return subprocess.call([program, *command[1:]])
        os.execve(program, command, os.environ | {"PWD": session.cwd})
    except OSError as error:
        raise Refusal(f"Cannot run {program}: {error}") from None
