"""What is the same for every agent: finding it, what it is told, and what its failures mean."""

import os
import re

from title_lsp.errors import Failure, ModelError
from title_lsp.masking import PLACEHOLDER, mask_secrets
from title_lsp.providers.answer import answer_in
from title_lsp.providers.http.exchange import Prompt
from title_lsp.providers.installed import claude, codex, qwen
from title_lsp.providers.installed.run import AgentFailed, Program, Unfit
from title_lsp.providers.model import CANNOT_WORK, Budget
from title_lsp.providers.targets import AGENTS, AgentTarget
from title_lsp.system.folders import make_private_folder, own_folders
from title_lsp.system.programs import find_program
from title_lsp.text import safe_text, shorten

_ASK = {"claude": claude.ask, "codex": codex.ask, "qwen": qwen.ask}
# With no tool at all, `@path` makes an agent send that file, and `$name` makes Codex send a skill.
_SIGILS, _HARMLESS = "@$", "＠＄"
_UNKNOWN_OPTION = (
    r"(?:unknown|unexpected|unrecognized) (?:option|argument|subcommand|configuration)"
)
_OVER_QUOTA = r"usage limit|hit your|(?:hour|weekly) limit|quota|credit balance|out of credits"
_SIGNED_OUT = r"log(?:ged)? ?in\b|sign(?:ed)? in\b|api key|auth type|missing environment variable"
_STATUS = r"(?:^|status:? |error: |\()([45]\d\d)\b"


class AgentModel:
    """Building one searches PATH, so do it off the event loop."""

    def __init__(self, target: AgentTarget) -> None:
        self._target = target
        # Only a sample has no agent of its own.
        names = [target.name] if target.name else list(AGENTS)
        found = {name: path for name in names if (path := find_program(name))}
        if not found:
            raise self._unfit(
                f"There is no {' or '.join(names)} on the PATH that title-lsp was started with. "
                "Install it, or choose another fast model."
            )
        self._name, path = next(iter(found.items()))
        self._shown = AGENTS[self._name].display_name
        # Not in /tmp: agents read settings from the folders above, where anyone could put some.
        self._program = Program(path, own_folders().cache / "agent-calls" / "empty")
        try:
            make_private_folder(self._program.cwd)
        except OSError as error:
            raise self._not_started(error) from None

    async def complete(self, prompt: Prompt, budget: Budget) -> str:
        budget.requests -= 1
        examples = (f"\n\nExample:\n{excerpt}\n{answer}" for excerpt, answer in prompt.examples)
        # The heading also keeps a leading `/` or `!` from being a command.
        text = "The conversation:\n" + prompt.excerpt.translate(str.maketrans(_SIGILS, _HARMLESS))
        try:
            answer = await _ASK[self._name](
                self._program, self._target.model, prompt.instructions + "".join(examples), text
            )
        except Unfit as unfit:
            raise self._unfit(str(unfit)) from None
        except AgentFailed as failed:
            raise self._explained(failed) from None
        except OSError as error:
            raise self._not_started(error) from None
        return answer_in(answer).translate(str.maketrans(_HARMLESS, _SIGILS))

    def _explained(self, failed: AgentFailed) -> Failure:
        words = _quoted(str(failed))
        said = f"{self._shown} could not make a title: {words.rstrip('.')}."
        complaint = words.lower()
        if re.search(_UNKNOWN_OPTION, complaint):
            return self._unfit(
                f"{said} This version cannot be held to no tools and no session, and is probably "
                "too old. Update it, or choose another fast model."
            )
        number = re.search(_STATUS, complaint)
        status = failed.status or (int(number[1]) if number else None)
        if re.search(_OVER_QUOTA, complaint):
            return ModelError(f"{said} Try again when your allowance there is back.", status=402)
        if status == 401 or (status in (None, 400) and re.search(_SIGNED_OUT, complaint)):
            return ModelError(f"{said} Run {self._name} in a terminal, and sign in.", status=401)
        if status in (400, 403, 404) and "model" in complaint:
            advice = f"Name a model that you can use in fastModel, as agent:{self._name}:MODEL."
            return ModelError(f"{said} {advice}", status=CANNOT_WORK)
        return ModelError(said, status=status)

    def _not_started(self, error: OSError) -> ModelError:
        message = f"{self._shown} could not be started: {_quoted(str(error))}."
        return ModelError(message, status=CANNOT_WORK)

    def _unfit(self, message: str) -> Failure:
        # Under `agent` this rules out one agent's sessions, and the others go on.
        if self._target.is_sessions_own:
            return Failure("no_fast_model", message)
        return ModelError(message, status=CANNOT_WORK)


def _quoted(words: str) -> str:
    """An agent's own words as one short line, with no credential."""
    words = safe_text(words[:4000])
    for name, value in os.environ.items():
        if len(value) >= 8 and re.search("KEY|TOKEN|SECRET", name):
            words = words.replace(value, PLACEHOLDER)
    return shorten(mask_secrets(words), 400)
