"""Takes out of a prompt what agents and their editor plugins add to the user's words."""

import re

_TAGS = """
    system-reminder system-note task-notification persisted-output new-diagnostics
    command-name command-message command-args command-contents
    local-command-caveat local-command-stdout local-command-stderr
    bash-input bash-stdout bash-stderr bash-exit-code
    ide_opened_file ide_selection ide_diagnostics launch-selected-element
    mobile-simulator-selected-element preview-annotation-context
    session-start-hook user-prompt-submit-hook post-tool-use-hook tick goal
    teammate-message agent-message cross-session-message coordinator-task non-user-message
    mcp-resource-update mcp-polling-update webhook-payload
    environment_context user_instructions turn_aborted user_shell_command subagent_notification
    in-app-browser-context external_codex_apps_open_page recommended_plugins skills_instructions
    codex_internal_context codex_delegation realtime_delegation goal_context heartbeat hook_prompt
    agent_message_board_notification current_time_reminder user_action
    session_context hook_context state_snapshot background_output
    qwen:user-prompt-submit-context qwen:session-start-context teammate_message
""".split()  # noqa: SIM905
_PASTE = "pasted_content"
# The long patterns are compiled on first use, since a command with a warm index needs none.
_START = rf"<({'|'.join(_TAGS)}|{_PASTE})( [^>\n]{{0,500}}+)?>"
_PASTE_END = re.compile(rf"</{_PASTE}(?: [^>\n]{{0,80}}+)?>")

# What they add without a tag. Each passage starts a line and is told by its exact wording.
_PASSAGE = r"""(?xs) \n(?:
        \[Request\ interrupted\ by\ user[^\]\n]{0,80}\]
      | \#\ AGENTS\.md\ instructions(?:\ for\ [^\n]*)?\r?\n .*? (?:</INSTRUCTIONS>|\Z)
      | ---\ Content\ from\ referenced\ files\ --- .*? (?:\n---\ End\ of\ content\ ---|\Z)
      | Here\ is\ (?:a\ summary\ of\ changes\ in\ )?the\ user's\ editor\ context
        [^\n]{0,80} information\ only\.\n```json\n .*? (?:\n```|\Z)
      | I\ ran\ the\ following\ shell\ command:\n```sh\n .*?
        (?:\nThis\ produced\ the\ following\ result:\n```\n .*? (?:\n```|\Z) | \Z)
      | System:\ Please\ continue\.
      | Caveat:\ The\ messages\ below\ were\ generated\ by\ the\ user\ while\ running [^\n]*
      | Full\ transcript\ available\ at:\ [^\n]*
      | Read\ the\ output\ file\ to\ retrieve\ the\ result:\ [^\n]*
      | <channel\ source=" .*? (?:</channel>|\Z)
    )"""
# Whole messages of their own, told by how they begin.
_NOTICE = r"""(?x)
        (?:Another\ Claude|A\ peer)\ session\ sent\ a\ message(?:\ while\ you\ were\ working)?:
      | This\ came\ from\ another\ Claude\ session
      | IMPORTANT:\ This\ is\ NOT\ from\ your\ user
      | This\ session\ is\ being\ continued\ from\ a\ previous\ conversation\ that\ ran\ out
      | Base\ directory\ for\ this\ skill:
      | Stop\ hook\ feedback:\n
      | Unknown\ (?:skill|slash\ command):\ \S+$
      | Tool\ loaded\.$
      | A\ previously\ backgrounded\ execution\ has\ completed\.
      | System:\ Potential\ loop\ detected\.
      | \[Function\ Response:\ [\w.-]+\]
    """
# Codex's editor plugin puts the open files and the selection before this heading.
_REQUEST_HEADING = "\n## My request for Codex"


def typed_text(parts: list[str]) -> str:
    # A tagged block stays within its part, but a passage can span several.
    text = ""
    for part in parts:
        untagged = (_without_tagged(part) if "<" in part else part).strip()
        if untagged and not re.match(_NOTICE, untagged):
            text += "\n" + untagged
    text = re.sub(_PASSAGE, "", text)
    _, heading, request = text.rpartition(_REQUEST_HEADING)
    return (request.removeprefix(":") if heading else text).strip()


def _without_tagged(text: str) -> str:
    kept = []
    position = search_from = 0
    unclosed: set[str] = set()
    while start := re.compile(_START).search(text, search_from):
        tag, search_from = start[1], start.end()
        closing = None if tag in unclosed else _closing(text, tag, start.end())
        if closing:
            pasted = text[start.end() : closing[0]].strip("\n") if tag == _PASTE else ""
            kept += [text[position : start.start()], pasted]
            position = search_from = closing[1]
        elif tag != _PASTE and (start.start() == 0 or text[start.start() - 1] == "\n"):
            # A block that was cut short. In mid-line it is a person talking about the tag.
            return "".join([*kept, text[position : start.start()]])
        else:
            unclosed.add(tag)
    return "".join([*kept, text[position:]])


def _closing(text: str, tag: str, start: int) -> tuple[int, int] | None:
    if tag == _PASTE:
        # This closing tag repeats the paste's id.
        match = _PASTE_END.search(text, start)
        return match.span() if match else None
    found = text.find(f"</{tag}>", start)
    return (found, found + len(f"</{tag}>")) if found >= 0 else None
