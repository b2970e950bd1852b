"""Finds the session that this process runs in."""

import os

from title_lsp.agents.host.parent_agent import innermost_agent
from title_lsp.errors import Failure
from title_lsp.indexing.repository import Repository
from title_lsp.indexing.scanner import Scanner
from title_lsp.session import Handle
from title_lsp.times import epoch_time
from title_lsp.workspace import Workspace, comparable


def current_session(repository: Repository, workspace: Workspace) -> Handle:
    agent, session_id, started = innermost_agent() or (None, None, None)
    if session_id:
        if session := repository.find(session_id, agent):
            return session
        raise Failure(
            "not_found", "The agent has not stored this session yet. Send a prompt first."
        )
    sources = [source for source in repository.sources if agent in (None, source.name)]
    found = (repository.find(name, source.name) for source in sources for name in source.running())
    sessions = _in_this_folder({session for session in found if session}, workspace)
    if not sessions and agent and started:
        # Gemini CLI and opencode 1 do not record running sessions, so look for a recent change.
        scanner = Scanner(repository, workspace, lambda problem: None)
        scanner.survey(sources)
        scanner.finish()
        selection = repository.selection([agent])._replace(since=epoch_time(started))
        sessions = _in_this_folder(
            {row.handle for row in repository.queries.rows(selection)}, workspace
        )
    if len(sessions) == 1:
        return sessions[0]
    subject = f"{len(sessions)} sessions are" if sessions else "No session is known to be"
    raise Failure("not_found", f"{subject} running in this folder. Give a session's id.")


def _in_this_folder(sessions: set[Handle], workspace: Workspace) -> list[Handle]:
    here = comparable(os.path.realpath(workspace.folders[0]))
    return [s for s in sessions if s.cwd and comparable(os.path.realpath(s.cwd)) == here]
