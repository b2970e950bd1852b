"""Works out the command that resumes or forks a session in its own agent."""

import os

from title_lsp.agents.source import Launch, Source
from title_lsp.app.sessions.listing import shown_path
from title_lsp.errors import Failure
from title_lsp.protocol.results import ResumeResult, SessionRow
from title_lsp.session import Handle
from title_lsp.system.programs import find_program
from title_lsp.workspace import Workspace, comparable, main_paths, plain_path


def plan_resume(
    source: Source, session: Handle, row: SessionRow, chosen: str | None, *, fork: bool
) -> ResumeResult:
    name = source.display_name
    if not source.launch(session, session.cwd or chosen or ""):
        cause = f"No command opens a session of {name}. Open it there, or read it here."
        raise _cannot_resume(cause)
    if fork and not source.launch(session, session.cwd or chosen or "", fork=True):
        raise _cannot_resume(f"{name} has no command that forks a session.")
    folder, note = start_folder(session, row, chosen)
    if not (launch := source.launch(session, folder, fork=fork)):
        own = shown_path(session.cwd)
        raise _cannot_resume(f"{name} resumes a session only in its own folder. Recreate {own}.")
    result = _result(launch, folder)
    if note := f"{note} {source.caveat_elsewhere if folder != session.cwd else ''}".strip():
        result["note"] = note
    return result


def start_folder(session: Handle, row: SessionRow, chosen: str | None) -> tuple[str, str]:
    """The folder to start an agent in, and a note if it is not the expected one.

    An agent asks to be trusted where it starts, so only the user picks an unrelated folder.
    """
    own, repository = shown_path(session.cwd), row.get("projectPath", "")
    if chosen and not _is_usable(chosen):
        raise _choose_folder(f"{shown_path(chosen)} is not a folder.")
    if chosen or _is_usable(session.cwd):
        return chosen or session.cwd, ""
    if _is_usable(repository) and _was_worktree(session.cwd, repository):
        return repository, f"The session's worktree, {own}, is gone. Starting in {repository}."
    raise _choose_folder(
        f"The session's folder, {own}, is gone." if own else "The session's folder is not known."
    )


def _was_worktree(folder: str, repository: str) -> bool:
    """Whether the folder was a worktree, and not an ordinary folder inside the repository."""
    real, main = comparable(os.path.realpath(folder)), comparable(repository)
    listed = tuple({*Workspace([repository]).prefixes()} - {main})
    has_worktree_layout = comparable(main_paths("file", folder)[0]) != comparable(f"{real}file")
    return not real.startswith(main) or real.startswith(listed) or has_worktree_layout


def _is_usable(folder: str) -> bool:
    return os.path.isabs(folder) and shown_path(folder) == folder and os.path.isdir(folder)


def _result(launch: Launch, folder: str) -> ResumeResult:
    result: ResumeResult = {"argv": list(launch.argv), "cwd": plain_path(folder)}
    if launch.env:
        result["env"] = dict(launch.env)
        # For a client that only runs `argv`. With a bare name, `env` could search the project.
        env, program = find_program("env"), find_program(launch.argv[0])
        if os.name == "posix" and env and program and "=" not in program:
            variables = (f"{name}={value}" for name, value in launch.env.items())
            result["argv"][:1] = [env, *variables, program]
    return result


def _cannot_resume(message: str) -> Failure:
    return Failure("cannot_resume", message)


def _choose_folder(cause: str) -> Failure:
    advice = "Choose a folder with --cwd DIR."
    return Failure("cannot_resume", cause, remedy="choose_folder", advice=advice)
