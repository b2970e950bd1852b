"""`resume`."""

import os
import signal
import subprocess
import sys
from argparse import Namespace
from collections.abc import Sequence

from title_lsp.app.library import Library
from title_lsp.cli.context import find_session, open_library
from title_lsp.cli.prompts import Refusal, confirm, warn
from title_lsp.session import Handle
from title_lsp.system.programs import find_program


def run(options: Namespace) -> int:
    library = open_library(options)
    session = find_session(library, " ".join(options.id), or_title=True)
    return resume(library, session, options.cwd, options.args)


def resume(library: Library, session: Handle, folder: str | None, arguments: Sequence[str]) -> int:
    """Become the agent, where the system allows, else wait for it."""
    agent = library.agent_name(session)
    plan = library.resume(session, folder and os.path.abspath(folder))
    command = [*plan["argv"], *arguments]
    program = command[0] if os.path.isabs(command[0]) else find_program(command[0])
    if not program:
        raise Refusal(f"{command[0]} is not on PATH. Install {agent} to resume.")
    question = f"This session is running in {agent}. Open it a second time?"
    if session.id in library.running() and not confirm(question):
        raise Refusal("Not resumed.")
    if "note" in plan:
        warn(plan["note"])

    environment = os.environ | plan.get("env", {}) | {"PWD": plan["cwd"]}
    sys.stdout.flush()
    try:
        os.chdir(plan["cwd"])
        if sys.platform == "win32":
            # Ctrl-C reaches every process of a console, and we would kill the agent for it.
            signal.signal(signal.SIGINT, lambda *_: None)
            return subprocess.call([program, *command[1:]], env=environment)
        os.execve(program, command, environment)
    except OSError as error:
        raise Refusal(f"Cannot run {program}: {error}") from None
