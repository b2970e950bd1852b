"""Asks Claude Code."""

from title_lsp.providers.installed.run import AgentFailed, Program, Run

# Not --bare, which does not read the user's sign-in.
_ARGUMENTS = (
    "--print",
    "--safe-mode",
    "--no-session-persistence",
    *("--tools", ""),
    "--strict-mcp-config",
    "--disable-slash-commands",
    *("--output-format", "json"),
)
_ENVIRONMENT = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    "CLAUDE_CODE_EFFORT_LEVEL": "low",
    # Not 0: an expired sign-in is renewed between two tries.
    "CLAUDE_CODE_MAX_RETRIES": "2",
    "DISABLE_AUTOUPDATER": "1",
    "MAX_THINKING_TOKENS": "0",
}


async def ask(program: Program, model: str | None, instructions: str, text: str) -> str:
    run = Run(program)
    prompt_file = run.file("instructions.md", instructions)
    arguments = [*_ARGUMENTS, "--model", model or "haiku", "--system-prompt-file", prompt_file]
    ended = await run.finish(arguments, text, _ENVIRONMENT)
    result = ended.last("result")
    if not result:
        raise ended.failure()
    if result.get("is_error") or not isinstance(result.get("result"), str):
        words = result.get("result") or result.get("errors") or result.get("subtype")
        raise AgentFailed(words, result.get("api_error_status"))
    return str(result["result"])
