"""The one way to a generated title, whichever fast model is set."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from math import ceil
from typing import TYPE_CHECKING, NamedTuple

from title_lsp.errors import Failure, ModelError
from title_lsp.providers.model import AskEditor, Check
from title_lsp.providers.targets import DEFAULT_HOME, AgentTarget, Environment, resolve_target
from title_lsp.session import Entry, Message
from title_lsp.settings import Settings
from title_lsp.titling.prompt import Style, write_batch_prompt, write_prompt

# Most commands make no title, so asyncio and the rest are imported on first use.
if TYPE_CHECKING:
    from title_lsp.providers.pool import ModelPool
    from title_lsp.titling.excerpt import Excerpt

Dialog = Sequence[Entry | Message]
BatchKey = AgentTarget | None

_EXCERPT_TOKENS = 260


class Estimate(NamedTuple):
    calls: int
    input_tokens: int


class Titler:
    """Cancelling a call closes its socket or ends its process, and frees its slot.

    `agent` and `environment` say where a session is from, for `fastModel = "agent"`.
    """

    def __init__(self, ask_editor: AskEditor | None = None) -> None:
        self._ask_editor = ask_editor

    @cached_property
    def pool(self) -> "ModelPool":
        from title_lsp.providers.pool import ModelPool

        return ModelPool(self._ask_editor)

    async def title(
        self,
        dialog: Dialog,
        settings: Settings,
        *,
        style: Style = "sentence",
        urgent: bool = False,
        latest: bool = True,
        agent: str | None = None,
        environment: Environment = DEFAULT_HOME,
        check: Check | None = None,
    ) -> str:
        """Raises `Failure`: `no_fast_model`, `empty_history`, `empty_result` or a `ModelError`.

        After the editor says that it cannot work, only an `urgent` call or `titles` asks it again.
        """
        import asyncio

        from title_lsp.titling.kebab import kebab_name
        from title_lsp.titling.model_titler import ModelTitler

        target = resolve_target(settings, agent, environment)
        if target is None:
            title = await asyncio.to_thread(_builtin_title, dialog, latest)
        elif not urgent and (refusal := self.pool.editor_refusal(target)):
            raise ModelError(refusal, needs_setup=True)
        else:
            excerpt = await asyncio.to_thread(_excerpt, dialog, latest)
            titler = ModelTitler(self.pool, target, settings.language, check)
            title = await titler.title(excerpt, style, urgent=urgent, latest=latest)
        return kebab_name(title) if style == "kebab" else title

    async def titles(
        self,
        dialogs: Sequence[Callable[[], Dialog]],
        settings: Settings,
        *,
        agent: str | None = None,
        environment: Environment = DEFAULT_HOME,
        check: Check | None = None,
    ) -> list[str | Failure]:
        """Whole-session titles, in order. Each dialog is read on a thread, one at a time.

        Raises if no call can succeed for now.
        """
        import asyncio

        from title_lsp.titling.model_titler import ModelTitler

        target = resolve_target(settings, agent, environment)
        results: dict[int, str | Failure] = {}
        excerpts = {}
        for index, read in enumerate(dialogs):
            try:
                dialog = await asyncio.to_thread(read)
                if target is None:
                    results[index] = await asyncio.to_thread(_builtin_title, dialog, False)
                else:
                    excerpts[index] = await asyncio.to_thread(_excerpt, dialog, False)
            except Failure as failure:
                results[index] = failure
        if target:
            results |= await ModelTitler(self.pool, target, settings.language, check).titles(
                excerpts
            )
        return [results[index] for index in range(len(dialogs))]

    async def check(self, settings: Settings, agent: str, environment: Environment) -> None:
        """Raises `no_fast_model` if such a session cannot be titled. Sends nothing."""
        target = resolve_target(settings, agent, environment)
        if isinstance(target, AgentTarget) and target.is_sessions_own:
            with suppress(ModelError):
                await self.pool.open(target)

    @staticmethod
    def batch_size(settings: Settings) -> int:
        target = resolve_target(settings)
        return target.batch_size if target else 1

    @staticmethod
    def batch_key(settings: Settings, agent: str, environment: Environment) -> BatchKey:
        """Only sessions with equal keys may share a call."""
        target = resolve_target(settings, agent, environment)
        return target if isinstance(target, AgentTarget) else None

    @staticmethod
    def estimate(settings: Settings, sessions: Mapping[BatchKey, int]) -> Estimate:
        """For this many sessions of each batch key, with full excerpts and no retries."""
        calls = tokens = 0
        for key, count in sessions.items():
            if target := key or resolve_target(settings):
                single = write_prompt("", "sentence", settings.language)
                is_batched = min(count, target.batch_size) > 1
                prompt = write_batch_prompt([], settings.language) if is_batched else single
                calls += (batches := ceil(count / target.batch_size))
                tokens += batches * (prompt.tokens + target.added_tokens) + count * _EXCERPT_TOKENS
        return Estimate(calls, tokens)

    async def aclose(self) -> None:
        await self.pool.aclose()


def _excerpt(dialog: Dialog, latest: bool) -> "Excerpt":
    from title_lsp.titling.excerpt import excerpt_of

    excerpt = excerpt_of(dialog, latest=latest)
    if not excerpt.text:
        raise Failure("empty_history", "There is nothing to title yet. Send a message first.")
    return excerpt


def _builtin_title(dialog: Dialog, latest: bool) -> str:
    from title_lsp.titling.label import quote

    _excerpt(dialog, latest)
    if title := quote(dialog, latest=latest):
        return title
    raise Failure("empty_result", "No request was found to name the session by. Type a title.")
