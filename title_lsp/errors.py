"""Failures that a user can act on. The message says what to do and never holds a key."""

from typing import Literal

Reason = Literal[
    "invalid_params",
    "invalid_title",
    "unknown_flag",
    "too_large",
    "not_found",
    "read_only",
    "no_fast_model",
    "empty_history",
    "empty_result",
    "model_error",
    "aborted",
    "write_failed",
    "nothing_to_undo",
    "cannot_resume",
]
Remedy = Literal["choose_model", "choose_folder", "choose_session", "edit_settings", "retry"]
"""What a client can offer the user. An open set."""

_USUAL_REMEDY: dict[Reason, Remedy] = {
    "no_fast_model": "choose_model",
    "model_error": "choose_model",
    "not_found": "choose_session",
}


class Failure(Exception):
    def __init__(
        self, reason: Reason, cause: str, *, remedy: Remedy | None = None, advice: str = ""
    ) -> None:
        """`advice` names a command or `config.toml`. An editor shows a button in its place."""
        super().__init__(f"{cause} {advice}" if advice else cause)
        self.reason: Reason = reason
        self.cause = cause
        self.remedy = remedy or _USUAL_REMEDY.get(reason)


class ModelError(Failure):
    """The model gave no usable answer. `status` is an HTTP status that a server really sent."""

    def __init__(
        self,
        message: str,
        *,
        status: int | None = None,
        retry_after: float | None = None,
        needs_setup: bool | None = None,
        asks_to_wait: bool = False,
        advice: str = "",
    ) -> None:
        super().__init__("model_error", message, advice=advice)
        self.status = status
        self.retry_after = retry_after
        self.needs_setup = status in (401, 402, 403, 404) if needs_setup is None else needs_setup
        """Retrying cannot help until the user changes something."""
        self.asks_to_wait = (asks_to_wait or status in (429, 503, 529)) and not needs_setup


def not_found(session_id: str) -> Failure:
    cause = f"There is no session {session_id[:128]!a}."
    return Failure("not_found", cause, advice="List the sessions to get its id.")
