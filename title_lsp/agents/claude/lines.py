"""The fields of Claude Code's records that are read. They are about a tenth of a file."""

from typing import Any

import msgspec

from title_lsp.agents.parsing.branches import Link
from title_lsp.agents.parsing.typed_json import LenientDecoder


class _Arguments(msgspec.Struct, gc=False):
    command: str | None = None
    file_path: str | None = None
    notebook_path: str | None = None


class Block(msgspec.Struct, gc=False):
    type: str | None = None
    text: str | None = None
    id: str | None = None
    tool_use_id: str | None = None
    name: str | None = None
    input: _Arguments | None = None
    is_error: bool | None = None
    content: msgspec.Raw = msgspec.Raw()
    """A tool's output, which is decoded only if it is needed."""


Content = str | list[Block] | None


class _Message(msgspec.Struct, gc=False):
    content: Content = None
    model: str | None = None


class Origin(msgspec.Struct, gc=False):
    kind: str | None = None


class _Attachment(msgspec.Struct, rename="camel", gc=False):
    type: str | None = None
    command_mode: str | None = None
    is_meta: bool | None = None
    origin: Origin | None = None
    prompt: Content = None


class Outcome(msgspec.Struct, rename="camel", gc=False):
    answers: Any = None
    annotations: Any = None
    agent_id: str | None = None
    status: Any = None


class _ForkedFrom(msgspec.Struct, rename="camel", gc=False):
    session_id: str | None = None


class Line(Link):
    message: _Message | None = None  # type: ignore[assignment]
    session_id: str | None = None
    request_session_id: str | None = None
    operation: str | None = None
    content: Content = None
    forked_from: _ForkedFrom | None = None
    cwd: str | None = None
    relocated_cwd: str | None = None
    git_branch: str | None = None
    version: str | None = None
    entrypoint: str | None = None
    is_visible_in_transcript_only: bool | None = None
    is_api_error_message: bool | None = None
    origin: Origin | None = None
    attachment: _Attachment | None = None
    tool_use_result: Outcome | str | list[msgspec.Raw] | None = None
    custom_title: str | None = None
    ai_title: str | None = None
    summary: str | None = None


LINE = LenientDecoder(Line)
