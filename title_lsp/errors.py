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


class Failure(Exception):
    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason: Reason = reason


class ModelError(Failure):
    """The endpoint gave no usable answer. `status` is None when no HTTP reply came."""

    def __init__(
        self, message: str, *, status: int | None = None, retry_after: float | None = None
    ) -> None:
        super().__init__("model_error", message)
        self.status = status
        self.retry_after = retry_after


def not_found(session_id: str) -> Failure:
    shown = ascii(session_id[:128])
    return Failure("not_found", f"There is no session {shown}. List the sessions to get its id.")
