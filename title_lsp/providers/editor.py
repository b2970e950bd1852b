"""One of the editor's own models, which the editor calls for us."""

from title_lsp.errors import ModelError
from title_lsp.providers.answer import read_answer
from title_lsp.providers.model import AskEditor, Budget
from title_lsp.providers.prompt import Json, Prompt


class EditorModel:
    def __init__(self, name: str | None, ask: AskEditor | None) -> None:
        if ask is None:
            raise ModelError(
                'The fast model "editor" works only inside an editor that offers its models, such '
                "as VS Code. Choose another one for use here.",
                needs_setup=True,
            )
        self._name = name
        self._ask = ask
        self.refusal: str | None = None

    async def complete(self, prompt: Prompt, budget: Budget) -> Json:
        await budget.spend()
        params = {"messages": prompt.messages()}
        try:
            result = await self._ask({"model": self._name, **params} if self._name else params)
        except ModelError as error:
            self.refusal = str(error) if error.needs_setup else None
            raise
        self.refusal = None
        # pygls gives a JSON object as a named tuple.
        text = result.get("text") if isinstance(result, dict) else getattr(result, "text", None)
        if not isinstance(text, str):
            raise ModelError("The editor's answer to session/complete has no text.")
        return read_answer(text, prompt.form)
