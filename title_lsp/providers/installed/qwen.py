"""Asks Qwen Code."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

from title_lsp.json_values import dig, parse_json
from title_lsp.providers.installed.run import AgentFailed, Program, Run, Unusable
from title_lsp.system.jsonc import parse_jsonc

# The tools of a headless run. Any that a later version adds is blocked by --max-tool-calls.
_TOOLS = (
    "agent,edit,enter_worktree,exit_worktree,get_goal,glob,grep_search,list_agents,list_directory,"
    "monitor,notebook_edit,read_file,read_mcp_resource,record_artifact,report_findings,"
    "run_shell_command,send_message,skill,task_stop,todo_write,tool_call,tool_search,update_goal,"
    "web_fetch,write_file,zoom_image"
)
_ARGUMENTS = (
    "--safe-mode",
    "--chat-recording=false",
    *("--max-tool-calls", "0"),
    *("--exclude-tools", _TOOLS),
    *("--output-format", "stream-json"),
    "--openai-logging",
)
_ENVIRONMENT = {
    "QWEN_CODE_DISABLE_CRON": "1",
    "QWEN_CODE_NO_RELAUNCH": "1",
    # A container would not see our files, and would outlive the run. No tool needs a sandbox.
    "QWEN_SANDBOX": "false",
}
_AUTH_TYPES = ("anthropic", "gemini", "openai", "openai-responses", "qwen-oauth", "vertex-ai")
_POLL_SECONDS = 0.25


async def ask(program: Program, model: str | None, instructions: str, text: str) -> str:
    assert model
    auth_type, _, name = model.partition(":")
    choice = ["--auth-type", auth_type, "-m", name] if auth_type in _AUTH_TYPES else ["-m", model]
    run = Run(program)
    log = run.folder / "log"
    env = _ENVIRONMENT | {
        "QWEN_RUNTIME_DIR": str(run.folder),
        "QWEN_SYSTEM_MD": run.file("instructions.md", instructions),
    }
    arguments = [*_ARGUMENTS, "--openai-logging-dir", str(log), *choice]
    running = asyncio.create_task(run.finish(arguments, text, env))
    try:
        # Qwen Code silently retries a refused request for minutes. Only this log says why.
        while not (await asyncio.wait([running], timeout=_POLL_SECONDS))[0]:
            if words := await asyncio.to_thread(_logged_error, log):
                raise AgentFailed(words)
    finally:
        running.cancel()
        await asyncio.gather(running, return_exceptions=True)
    ended = running.result()
    result = ended.last("result")
    if result.get("is_error") is False and isinstance(result.get("result"), str):
        return str(result["result"])
    raise AgentFailed(words) if (words := dig(result, "error", "message")) else ended.failure()


def fast_model(program: Program) -> str:
    """Qwen Code's own fast model."""
    file = program.home("qwen") / "settings.json"
    model = None
    with suppress(OSError, ValueError):
        model = dig(parse_jsonc(file.read_text("utf-8-sig")), "fastModel")
    if not isinstance(model, str) or model.strip() in ("", "inherit"):
        raise Unusable(
            "Qwen Code has no fast model, and its main one is not used instead. Set one there "
            "with /model --fast, or name one in fastModel, as agent:qwen:MODEL."
        )
    return os.path.expandvars(model.strip())


def _logged_error(log: Path) -> object:
    with suppress(OSError):
        for file in log.iterdir():
            if words := dig(parse_json(file.read_bytes()), "error", "message"):
                return words
    return None
