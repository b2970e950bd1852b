"""One of the editor's own models, which the editor calls for us."""

from title_lsp.errors import ModelError
from title_lsp.providers.answer import answer_in
from title_lsp.providers.http.exchange import Prompt
from title_lsp.providers.model import CANNOT_WORK, AskEditor, Budget


class EditorModel:
    def __init__(self, name: str | None, ask: AskEditor | None) -> None:
        if ask is None:
            raise ModelError(
                'The fast model "editor" works only inside an editor that lends its models, such '
                "as VS Code. Choose another one for use here.",
                status=CANNOT_WORK,
            )
        self._name = name
        self._ask = ask

    async def complete(self, prompt: Prompt, budget: Budget) -> str:
        budget.requests -= 1
        turns = [("system", prompt.instructions), *prompt.turns()]
        params = {"messages": [{"role": role, "content": text} for role, text in turns]}
        result = await self._ask({"model": self._name, **params} if self._name else params)
        # The server's library gives a JSON object as a named tuple.
        text = result.get("text") if isinstance(result, dict) else getattr(result, "text", None)
        if not isinstance(text, str):
            raise ModelError("The editor's answer to session/complete has no text.")
        return answer_in(text)
