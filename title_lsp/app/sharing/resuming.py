"""Works out what resumes a session in its agent."""

import os
from pathlib import Path

from title_lsp.agents.source import Launch, Source
from title_lsp.app.sessions.listing import shown_path
from title_lsp.errors import Failure
from title_lsp.protocol.results import ResumeResult
from title_lsp.session import Handle
from title_lsp.settings import Settings
from title_lsp.system.programs import find_program
from title_lsp.workspace import plain_path


def plan_resume(
    source: Source, session: Handle, folder: str | None, settings: Settings
) -> ResumeResult:
    """In `folder`, else in the session's own, else in the nearest one above that works."""
    name, own = source.display_name, shown_path(session.cwd)
    if not source.launch(session, session.cwd or folder or ""):
        raise _cannot(f"No command opens a session of {name}. Open it there, or read it here.")
    if folder and not _is_usable(folder):
        raise _cannot(f"{shown_path(folder)} is not a folder.")
    above = map(str, Path(session.cwd).parents if os.path.isabs(session.cwd) else ())
    for each in filter(_is_usable, [folder] if folder else [session.cwd, *above]):
        if launch := source.launch(session, each):
            result = _result(launch, each, [*settings.resume_args.get(session.agent, ())])
            if not folder and each != session.cwd:
                result["note"] = f"The session's folder, {own}, is gone. It resumes in {each}."
            if each != session.cwd and source.caveat_elsewhere:
                result["note"] = f"{result.get('note', '')} {source.caveat_elsewhere}".strip()
            return result
    if folder:
        raise _cannot(f"{name} resumes a session only in its own folder. Make {own} again.")
    trouble = (
        f"The session's folder, {own}, is gone" if own else "The session's folder is not known"
    )
    raise _cannot(
        f"{trouble}, and {name} does not find the session from a folder above it. Make the folder "
        f"again, or choose one: title-lsp resume {session.id} --cwd FOLDER"
    )


def _is_usable(folder: str) -> bool:
    return os.path.isabs(folder) and shown_path(folder) == folder and os.path.isdir(folder)


def _result(launch: Launch, folder: str, arguments: list[str]) -> ResumeResult:
    result: ResumeResult = {"argv": [*launch.argv, *arguments], "cwd": plain_path(folder)}
    if launch.env:
        result["env"] = dict(launch.env)
        # For a client that only runs `argv`. Left to itself, `env` would search the project too.
        env, program = find_program("env"), find_program(launch.argv[0])
        if os.name == "posix" and env and program and "=" not in program:
            variables = (f"{name}={value}" for name, value in launch.env.items())
            result["argv"][:1] = [env, *variables, program]
    return result


def _cannot(message: str) -> Failure:
    return Failure("cannot_resume", message)
