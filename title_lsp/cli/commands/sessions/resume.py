"""`resume` and `continue` replace this process with an agent."""

import os
import signal
import subprocess
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence

from title_lsp.app.library import Library
from title_lsp.cli.context import find_session, open_library
from title_lsp.cli.prompts import Refusal, confirm, warn
from title_lsp.errors import Failure
from title_lsp.protocol.results import ResumeResult
from title_lsp.session import Handle
from title_lsp.system.programs import find_program
from title_lsp.text import safe_line


def run(options: Namespace) -> int:
    library = open_library(options)
    if options.command == "resume":
        session = find_session(library, " ".join(options.id), or_title=True)
        return resume(library, session, options.cwd, options.args, fork=options.fork)
    session = find_session(library, options.id, or_title=True)
    if options.print:
        print(library.first_prompt(session))
        return 0
    if not options.into:
        installed = ", ".join(library.continue_targets()) or "none"
        cause = f"Name an agent with --into (installed: {installed}), or use --print."
        raise Failure("invalid_params", cause)
    return continue_in(library, session, options.into, options.cwd)


def resume(
    library: Library,
    session: Handle,
    folder: str | None,
    arguments: Sequence[str],
    fork: bool = False,
) -> int:
    plan = _plan(lambda chosen: library.resume(session, chosen, fork=fork), folder)
    plan["argv"] += arguments
    program = _program(plan)
    question = f"This session is running in {library.agent_name(session)}. Open it a second time?"
    if not fork and session.id in library.running() and not confirm(question):
        raise Refusal("Not resumed.")
    return _start(program, plan)


def continue_in(library: Library, session: Handle, into: str, folder: str | None = None) -> int:
    plan = _plan(lambda chosen: library.continue_in(session, into, chosen), folder)
    return _start(_program(plan), plan)


def _plan(make: Callable[[str | None], ResumeResult], folder: str | None) -> ResumeResult:
    """On a terminal, asks for a folder until one works."""
    while True:
        try:
            return make(folder and os.path.abspath(folder))
        except Failure as failure:
            is_at_terminal = sys.stdin.isatty() and sys.stdout.isatty()
            if failure.remedy != "choose_folder" or not is_at_terminal:
                raise
            print(failure.cause)
        try:
            answer = input(f"Folder to start in [{safe_line(os.getcwd())}]: ").strip()
        except EOFError:
            print()
            raise Refusal("No folder was chosen.") from None
        folder = os.path.expanduser(answer or ".")


def _program(plan: ResumeResult) -> str:
    name = plan["argv"][0]
    if not (program := name if os.path.isabs(name) else find_program(name)):
        raise Refusal(f"{name} is not on PATH. Install it first.")
    return program


def _start(program: str, plan: ResumeResult) -> int:
    """Windows cannot replace a process, so there this waits for the agent."""
    if "note" in plan:
        warn(plan["note"])
    environment = os.environ | plan.get("env", {}) | {"PWD": plan["cwd"]}
    sys.stdout.flush()
    try:
        os.chdir(plan["cwd"])
        if sys.platform == "win32":
            # Ctrl-C reaches every process of a console, and must not end this one.
            signal.signal(signal.SIGINT, lambda *_: None)
            return subprocess.call([program, *plan["argv"][1:]], env=environment)
        os.execve(program, plan["argv"], environment)
    except OSError as error:
        raise Refusal(f"Cannot run {program}: {error}") from None
