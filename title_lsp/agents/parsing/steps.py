"""Makes the entries for what an agent did. Each is bounded, since tools take and give a lot."""

from itertools import islice

from title_lsp.session import Entry, StepRole

LONGEST = 400
_ERROR_LINES = 5
SHELL_TOOLS = ("Bash", "PowerShell", "run_shell_command", "shell")
_FILE_ARGUMENTS = ("file_path", "absolute_path", "notebook_path")


def tool_steps(name: object, arguments: object, time: str | None) -> list[Entry]:
    """For a call whose tool and arguments are named as in Claude Code, Gemini CLI or Qwen Code."""
    if not isinstance(arguments, dict):
        return []
    if name in SHELL_TOOLS:
        return command_step(arguments.get("command"), time)
    many = name == "read_many_files" and (arguments.get("paths") or arguments.get("include"))
    paths = many if isinstance(many, list) else map(arguments.get, _FILE_ARGUMENTS)
    return [step for path in paths if path for step in file_step(path, time)]


def command_step(command: object, time: str | None) -> list[Entry]:
    return _step("command", command, time)


def file_step(path: object, time: str | None) -> list[Entry]:
    return _step("file", path, time)


def error_step(output: object, time: str | None) -> list[Entry]:
    """The first lines of what a failed tool or command said."""
    lines = output[: 8 * LONGEST].splitlines() if isinstance(output, str) else []
    return _step("error", "\n".join(islice(filter(str.strip, lines), _ERROR_LINES)), time)


def _step(role: StepRole, text: object, time: str | None) -> list[Entry]:
    """No entry for a value that is missing or of the wrong type."""
    if not isinstance(text, str) or not (text := text.strip()):
        return []
    if len(text) > LONGEST:
        # The last word goes too: half a secret is not recognised as one.
        head = text[:LONGEST].rsplit(maxsplit=1)
        text = (head[0] if len(head) > 1 else "") + "…"
    return [Entry(role, text, time)]
