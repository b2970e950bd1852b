"""Reads one request of a VS Code chat: the prompt, and the parts of its response."""

import os
import re

from title_lsp.agents.host.editor_storage import uri_path
from title_lsp.agents.parsing.entries import said
from title_lsp.agents.parsing.steps import error_step, file_step, shell_call
from title_lsp.json_values import Record, as_list, object_in, objects, text_in
from title_lsp.session import Entry
from title_lsp.times import read_milliseconds

_EDITS = ("textEditGroup", "notebookEditGroup", "externalEdit")
_FENCE = re.compile(r"^ *`{3,}[^`\n]*$", re.MULTILINE)
_CLOSING_FENCE = re.compile(r"\A\s*`{3,}$", re.MULTILINE)
# This tool only asks for permission. Another part records the command.
_TERMINAL_CONFIRMATION = "vscode_get_terminal_confirmation"
_DENIED, _SKIPPED = 0, 5
# What buttons and finished commands send, where the request has no flag for that.
_NOT_TYPED = re.compile(
    r"""@\w+\ (?:Try\ Again | (?:Continue|Pause|Cancel|Accept|Dismiss|Enable):\ ".*")\Z
      | Start\ implementation\Z | Continue\ with\ \#new\ workspace\ setup\Z
      | \#createFile\ the\ plan\ as\ is\ into\ an\ untitled\ file\ \(
      | You\ are\ now\ switching\ to\ Agent\ Mode,
      | \[Terminal\ [\w-]+\ notification:""",
    re.VERBOSE,
)
_PROMPT_FILE = re.compile(r"\AFollow instructions in \[([^\]\n]+)\.prompt\.md\]\([^\n]*\)\.\s*")


def request_times(request: Record) -> tuple[str | None, str | None]:
    """When it was sent, and when it was answered."""
    sent = read_milliseconds(request.get("timestamp"))
    return sent, read_milliseconds(object_in(request, "modelState").get("completedAt")) or sent


def request_entries(request: Record) -> list[Entry]:
    undone = object_in(request, "shouldBeRemovedOnSend")
    kept_until = text_in(undone, "afterUndoStop")
    if (
        request.get("isHidden")
        or request.get("hiddenFromTranscript")
        or (undone and not kept_until)
    ):
        return []
    sent, answered = request_times(request)
    response = _Response(answered)
    for part in as_list(request.get("response")):
        if isinstance(part, str):
            response.add({"value": part})
        elif isinstance(part, dict):
            if kept_until and part.get("kind") == "undoStop" and part.get("id") == kept_until:
                break
            response.add(part)
    failure = object_in(object_in(request, "result"), "errorDetails")
    response.add_steps(error_step(failure.get("message"), answered))
    response.end_text()
    return said("user", _prompt(request), sent) + response.entries


def _prompt(request: Record) -> str:
    text = text_in(object_in(request, "message"), "text") or text_in(request, "message") or ""
    flags = ("confirmation", "isSystemInitiated", "requestHiddenFromTranscript")
    if any(map(request.get, flags)) or _NOT_TYPED.match(text):
        return ""
    return _PROMPT_FILE.sub(r"/\1 ", text)


class _Response:
    def __init__(self, time: str | None) -> None:
        self.entries: list[Entry] = []
        self._time = time
        self._text = ""
        self._in_fence = False

    def add(self, part: Record) -> None:
        kind = part.get("kind")
        if part.get("subAgentInvocationId") and kind not in _EDITS:
            return
        if kind in (None, "markdownContent", "markdownVuln"):
            self._add_text(_markdown(part.get("content", part)))
        elif kind == "inlineReference":
            self._add_text(_reference_name(part))
        elif kind in _EDITS or (kind == "codeblockUri" and part.get("isEdit")):
            self._drop_open_fence()
            self.add_steps(file_step(uri_path(part.get("uri")), self._time, kind in _EDITS))
        elif kind == "workspaceEdit":
            for edit in objects(part.get("edits")):
                for uri in (edit.get("oldResource"), edit.get("newResource")):
                    self.add_steps(file_step(uri_path(uri), self._time, changed=True))
        elif kind == "toolInvocationSerialized":
            self.end_text()
            self.add_steps(_tool_steps(part, self._time))
        elif kind == "questionCarousel":
            self.end_text()
            self.entries += _questions(part, self._time)
        elif kind == "planReview":
            self.end_text()
            self.entries += said("assistant", part.get("content"), self._time)
            self.entries += said("user", object_in(part, "data").get("feedback"), self._time)
        elif kind == "thinking" and not self._text.endswith("\n"):
            self._text += "\n\n"

    def add_steps(self, steps: list[Entry]) -> None:
        for step in steps:
            self.end_text()
            # A tool names the file that it edits, and so does the edit. Keep one step for both.
            last = self.entries[-1] if self.entries else None
            if last and last.role == step.role == "file" and last.text == step.text:
                self.entries[-1] = last if last.changed else step
            else:
                self.entries.append(step)

    def end_text(self) -> None:
        self.entries += said("assistant", self._text, self._time)
        self._text = ""

    def _add_text(self, text: str) -> None:
        if self._in_fence and text.strip():
            text, self._in_fence = _CLOSING_FENCE.sub("", text), False
        self._text += text

    def _drop_open_fence(self) -> None:
        """VS Code stores an empty code block around an edit, and shows the file instead."""
        before, _, last_line = self._text.rstrip().rpartition("\n")
        if _FENCE.match(last_line) and len(_FENCE.findall(before)) % 2 == 0:
            self._text, self._in_fence = before, True


def _markdown(value: object) -> str:
    text = value.get("value") if isinstance(value, dict) else value
    return text if isinstance(text, str) else ""


def _reference_name(part: Record) -> str:
    target = object_in(part, "inlineReference")
    path = text_in(object_in(target, "uri") or target, "path") or ""
    name = text_in(part, "name") or text_in(target, "name") or os.path.basename(path)
    return f"`{name}`" if name else ""


def _tool_steps(call: Record, time: str | None) -> list[Entry]:
    specific, details = object_in(call, "toolSpecificData"), object_in(call, "resultDetails")
    if call.get("toolId") == _TERMINAL_CONFIRMATION:
        return []
    if specific.get("kind") == "terminal":
        line = object_in(specific, "commandLine")
        command = line.get("userEdited") or line.get("original") or specific.get("command")
        code = object_in(specific, "terminalCommandState").get("exitCode")
        output = text_in(object_in(specific, "terminalCommandOutput"), "text") or ""
        decision = object_in(call, "isConfirmed").get("type")
        refused = call.get("isConfirmed") is False or decision in (_DENIED, _SKIPPED)
        steps = shell_call(command, time).finish(output, refused or bool(code), time)
        if code:
            steps += error_step(output, time) or error_step(f"Exit code {code}", time)
        return steps
    named = object_in(object_in(call, "invocationMessage"), "uris")
    named = named or object_in(object_in(call, "pastTenseMessage"), "uris")
    steps = [step for uri in named for step in file_step(uri_path(uri), time)]
    if details.get("isError"):
        outputs = (out for out in as_list(details.get("output")) if not _is_binary(out))
        steps += error_step("\n".join(map(_markdown, outputs)), time)
    return steps


def _is_binary(output: object) -> bool:
    return isinstance(output, dict) and output.get("type") == "embed" and not output.get("isText")


def _questions(carousel: Record, time: str | None) -> list[Entry]:
    entries = []
    for question in objects(carousel.get("questions")):
        answer = object_in(carousel, "data").get(text_in(question, "id") or "")
        if isinstance(answer, dict):
            chosen = as_list(answer.get("selectedValue") or answer.get("selectedValues"))
            answer = ", ".join(map(str, [*chosen, *as_list(answer.get("freeformValue") or None)]))
        asked = _markdown(question.get("message")) or question.get("title")
        entries += said("assistant", asked, time) + said("user", answer, time)
    return entries
