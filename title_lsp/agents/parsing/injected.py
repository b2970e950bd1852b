"""Removes from a prompt what agents and their plugins add to the user's words."""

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
    bash-notification fork-boilerplate system_instruction system-instruction system_notification
    current_datetime sql_tables tools_changed_notice
""".split()  # noqa: SIM905
_PASTE = "pasted_content"
# The long patterns are compiled on first use, since a command with a warm index needs none.
_START = rf"<({'|'.join(_TAGS)}|{_PASTE})( [^>\n]{{0,500}}+)?>"
_PASTE_END = re.compile(rf"</{_PASTE}(?: [^>\n]{{0,80}}+)?>")

# Text that they add without a tag. Each passage starts a line and has fixed wording.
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
# Whole messages that they write, known by how they begin.
_NOTICE = r"""(?x)
        (?:Another\ Claude|A\ peer)\ session\ sent\ a\ message(?:\ while\ you\ were\ working)?:
      | This\ came\ from\ another\ Claude\ session
      | IMPORTANT:\ This\ is\ NOT\ from\ your\ user
      | This\ session\ is\ being\ continued\ from\ a\ previous\ conversation\ that\ ran\ out
      | Base\ directory\ for\ this\ skill:
      | [A-Z][\w:]+\ hook\ (?:feedback:\n|blocking\ error\ from\ command:|stopped\ continuation:)
      | Unknown\ (?:skill|slash\ command):\ \S+$
      | Operation\ stopped\ by\ hook(?::|$)
      | \w+\ operation\ blocked\ by\ hook:
      | The\ user\ wants\ to\ clarify\ these\ questions\.
      | Tool\ loaded\.$
      | A\ previously\ backgrounded\ execution\ has\ completed\.
      | System:\ Potential\ loop\ detected\.
      | \[Function\ Response:\ [\w.-]+\]
    """
# Codex's editor plugin puts the open files and the selection before this heading.
_REQUEST_HEADING = "\n## My request for Codex"

# What the button that accepts a plan sends, before the plan.
_PLAN = re.compile(
    r"""(?: Implement\ the\ following\ plan: | PLEASE\ IMPLEMENT\ THIS\ PLAN:
      | A\ previous\ agent\ produced\ the\ plan\ below\ .* )\s*\n(?=\#)""",
    re.VERBOSE,
)
_AFTER_PLAN = "If you need specific details from before exiting plan mode"
# Some agents store a command as its template. These are known by how they begin.
_TEMPLATES = {
    r"You are Qwen Code, an interactive CLI agent\. Analyze the current directory": "/init",
    r"You are an AI agent that brings the power of Gemini directly into the terminal": "/init",
    r"Generate a file named AGENTS\.md that serves as a contributor guide": "/init",
    r"Please analyze this codebase and create a CLAUDE\.md file, which will be given": "/init",
    r"Review the code changes against the base branch '(.*?)'\. The merge base": r"/review \1",
    r"Review the code changes introduced by commit (\w+).* Provide prioritized": r"/review \1",
    r"Review the current code changes \(staged, unstaged, and untracked files\)": "/review",
    r"<user-memory-input>(?s:(.*))</user-memory-input>": r"# \1",
}
_ANY_TEMPLATE = re.compile("|".join(_TEMPLATES))
# Spec Kit's commands. One that was given no words is known by a phrase in its template.
_USER_INPUT = re.compile(
    r"## User Input\s+```text\s(.*?)```\s+You \*\*MUST\*\* consider the user input(.{0,400})",
    re.DOTALL,
)
_SPEC_KIT_COMMANDS = {
    "/speckit.specify": ".specify",
    "reduce ambiguity": ".clarify",
    "the project constitution": ".constitution",
    "setup-plan": ".plan",
    "Identify inconsistencies": ".analyze",
    "-require-tasks": ".implement",
    "-RequireTasks": ".implement",
    "check-prerequisites": ".tasks",
}


def typed_text(parts: list[str]) -> str:
    # A tagged block stays within its part, but a passage can span several.
    text = ""
    for part in parts:
        untagged = (_without_tagged(part) if "<" in part else part).strip()
        if untagged and not re.match(_NOTICE, untagged):
            text += "\n" + untagged
    text = re.sub(_PASSAGE, "", text)
    _, heading, request = text.rpartition(_REQUEST_HEADING)
    return _without_template((request.removeprefix(":") if heading else text).strip())


def accepted_plan(text: str) -> tuple[str, str] | None:
    """The name and the text of the plan, if this prompt was sent by accepting one."""
    if not (opening := _PLAN.match(text)):
        return None
    plan = text[opening.end() :].partition(_AFTER_PLAN)[0].strip()
    return plan.partition("\n")[0].strip("# \r").removeprefix("Plan: ") or "Plan", plan


def _without_template(text: str) -> str:
    start = text.find("## User Input")
    if start >= 0 and (filled := _USER_INPUT.match(text, start)):
        names = (name for phrase, name in _SPEC_KIT_COMMANDS.items() if phrase in filled[2])
        return filled[1].strip() or f"/speckit{next(names, '')}"
    if _ANY_TEMPLATE.match(text):
        matches = ((re.match(pattern, text), typed) for pattern, typed in _TEMPLATES.items())
        return next(match.expand(typed) for match, typed in matches if match)
    return text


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
            # This block was cut short. In mid-line, the user is only mentioning the tag.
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
