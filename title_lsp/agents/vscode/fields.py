"""The fields of a chat that we decode. The rest, such as attached files and edits, can be huge."""

from typing import Any, TypedDict

from msgspec import Raw

from title_lsp.agents.base.document import decode_json

# A change in the log can hold any part of the chat, so these names apply at every depth.
_NAMES = """
    kind k v i sessionId creationDate lastMessageDate customTitle computedTitle repoData localBranch
    timestamp message text confirmation isSystemInitiated isHidden hiddenFromTranscript
    requestHiddenFromTranscript shouldBeRemovedOnSend afterUndoStop modelState completedAt result
    errorDetails response id value content inlineReference name uri scheme authority path isEdit
    requestId edits oldResource newResource subAgentInvocationId toolId isConfirmed type
    invocationMessage pastTenseMessage toolSpecificData command commandLine original userEdited
    terminalCommandState exitCode terminalCommandOutput resultDetails isError output isText
    questions title
""".split()  # noqa: SIM905
_Scalar = str | int | float | bool | None
_FIELDS = {
    **dict.fromkeys(_NAMES, "USED_FIELDS"),
    # The keys of these two are URIs and ids, so they are decoded whole.
    "uris": Any,
    "data": Any,
    "requests": list[Raw] | _Scalar,
}
_Object = TypedDict("_Object", _FIELDS, total=False)  # type: ignore[misc]
# The only lists in a list are the texts of edits, which stay undecoded.
USED_FIELDS = _Object | list[_Object | list[Raw] | _Scalar] | _Scalar


def decoded(value: object) -> object:
    """Requests are left as JSON at first, so that only one at a time takes memory."""
    return decode_json(bytes(value), USED_FIELDS) if isinstance(value, Raw) else value
