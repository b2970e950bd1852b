"""What is the same for every agent: finding it, what it is told, and what its failures mean."""

import json
import os
import re
from collections.abc import Awaitable, Callable
from dataclasses import replace

from title_lsp.agents import table
from title_lsp.errors import Failure, ModelError
from title_lsp.providers.answer import quote, read_answer
from title_lsp.providers.installed import claude, codex, qwen
from title_lsp.providers.installed.run import AgentFailed, Program, Unusable
from title_lsp.providers.model import Budget
from title_lsp.providers.prompt import Json, Prompt
from title_lsp.providers.targets import AGENTS, AgentTarget
from title_lsp.system.folders import make_private_folder, own_folders
from title_lsp.system.programs import find_program

Ask = Callable[[Program, str | None, str, str], Awaitable[str]]
"""Takes the model's name, the instructions and the user message, and gives the reply."""

# These would connect the run to the editor or agent that title-lsp was started from.
_SESSION_VARIABLES = {name for row in table.AGENTS.values() for name in row.session_variables}
_CONNECTIONS = ("CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT", "QWEN_CODE_IDE_")
# Even with no tools, `@path` makes an agent send that file, and `$name` makes Codex send a skill.
_SPECIAL, _FULL_WIDTH = "@$", "＠＄"
_COMMAND = re.compile(r"\s*[/!?#]")
_UNKNOWN_OPTION = (
    r"(?:unknown|unexpected|unrecognized) (?:option|argument|subcommand|configuration)"
)
_OVER_QUOTA = (
    r"(?:usage|spend|hour|weekly).limit|hit your|quota|credit.balance|out of credits|good standing"
)
# DashScope's limits on tokens per minute and on concurrency, which it also calls quotas.
_RATE_QUOTA = r"#token-limit|increase your quota limit|concurrency allocated quota"
_SIGNED_OUT = r"log(?:ged)? ?in\b|sign(?:ed)? in\b|api key|auth type|missing environment variable"
_STATUS = r"(?:^|status:? |error: |\()([45]\d\d)\b"


class InstalledAgents:
    def __init__(self) -> None:
        self._ask = {"claude": claude.ask, "codex": codex.Codex().ask, "qwen": qwen.ask}

    def open(self, target: AgentTarget) -> "AgentModel":
        """Searches PATH, so call it off the event loop."""
        # A sample belongs to no agent, so any will do.
        names = [target.name] if target.name else list(AGENTS)
        found = {name: path for name in names if (path := find_program(name))}
        if not found:
            raise _unusable(
                target,
                f"There is no {' or '.join(names)} on the PATH that title-lsp was started with. "
                "Install it, or choose another fast model.",
            )
        name, path = next(iter(found.items()))
        env = {
            variable: value
            for variable, value in os.environ.items()
            if variable not in _SESSION_VARIABLES and not variable.startswith(_CONNECTIONS)
        }
        # Not in /tmp: agents read settings from the folders above, where anyone could put some.
        cwd = own_folders().cache / "agent-calls" / "empty"
        program = Program(path, cwd, env | dict(target.home))
        try:
            make_private_folder(cwd)
            if name == "qwen" and not target.model:
                target = replace(target, model=qwen.fast_model(program))
        except Unusable as unusable:
            raise _unusable(target, str(unusable)) from None
        except OSError as error:
            raise _not_started(name, error) from None
        return AgentModel(name, target, program, self._ask[name])


class AgentModel:
    def __init__(self, name: str, target: AgentTarget, program: Program, ask: Ask) -> None:
        self._name = name
        self._target = target
        self._program = program
        self._ask = ask

    async def complete(self, prompt: Prompt, budget: Budget) -> Json:
        await budget.spend()
        examples = (f"\n\nExample:\n{text}\n{answer}" for text, answer in prompt.examples)
        text = prompt.heading + prompt.text.translate(str.maketrans(_SPECIAL, _FULL_WIDTH))
        if _COMMAND.match(text):
            text = f"Text: {text}"
        try:
            reply = await self._ask(
                self._program, self._target.model, prompt.instructions + "".join(examples), text
            )
        except Unusable as unusable:
            raise _unusable(self._target, str(unusable)) from None
        except AgentFailed as failed:
            raise self._explained(failed) from None
        except OSError as error:
            raise _not_started(self._name, error) from None
        answer = json.dumps(read_answer(reply, prompt.form), ensure_ascii=False)
        return dict(json.loads(answer.translate(str.maketrans(_FULL_WIDTH, _SPECIAL))))

    def _explained(self, failed: AgentFailed) -> Failure:
        output = _quoted(str(failed))
        home = "".join(f" in {value}" for _, value in self._target.home[:1])
        message = f"{AGENTS[self._name].display_name}{home} failed: {output}."
        detail = output.lower()
        if re.search(_UNKNOWN_OPTION, detail):
            return _unusable(
                self._target,
                f"{message} This version cannot run with tools and saving turned off, and is "
                "probably too old. Update it, or choose another fast model.",
            )
        number = re.search(_STATUS, detail)
        status = failed.status or (int(number[1]) if number else None)
        if re.search(_RATE_QUOTA, detail):
            return ModelError(message, asks_to_wait=True)
        if re.search(_OVER_QUOTA, detail):
            advice = "Try again when your allowance there is back."
        elif status == 401 or (status in (None, 400) and re.search(_SIGNED_OUT, detail)):
            advice = f"Run {self._name} in a terminal, and sign in."
        elif status in (400, 403, 404) and "model" in detail:
            advice = f"Name a model that you can use in fastModel, as agent:{self._name}:MODEL."
        else:
            return ModelError(message, status=status)
        return ModelError(f"{message} {advice}", status=status, needs_setup=True)


def _not_started(name: str, error: OSError) -> ModelError:
    message = f"{AGENTS[name].display_name} could not be started: {_quoted(str(error))}."
    return ModelError(message, needs_setup=True)


def _unusable(target: AgentTarget, message: str) -> Failure:
    # With `agent`, only this agent's sessions fail, and a title-all continues with the others.
    if target.is_sessions_own:
        return Failure("no_fast_model", message)
    return ModelError(message, needs_setup=True)


def _quoted(output: str) -> str:
    keys = (value for name, value in os.environ.items() if re.search("KEY|TOKEN|SECRET", name))
    return quote(output, (key for key in keys if len(key) >= 8))
