"""Stands in for `claude`, `codex` or `qwen` as a model. tests/real_agents runs the real ones."""

import json
import os
import signal
import sys
from pathlib import Path

CATALOG = [
    {"slug": "big", "visibility": "list", "priority": 1, "tool_mode": "code_mode_only"},
    {"slug": "old-mini", "visibility": "list", "priority": 2, "upgrade": {"model": "new-mini"}},
    {"slug": "hidden-mini", "visibility": "hide", "priority": 3},
    {"slug": "new-mini", "visibility": "list", "priority": 4, "tool_mode": "code_mode_only"},
]


def events(name, says, fails):
    if name == "codex" and fails:
        return [{"type": "turn.failed", "error": {"message": fails}}]
    if name == "codex":
        item = {"type": "agent_message", "text": says}
        return [{"type": "item.completed", "item": item}, {"type": "turn.completed"}]
    if name == "qwen" and fails:
        return [{"type": "result", "is_error": True, "error": {"message": fails}}]
    return [{"type": "result", "is_error": bool(fails), "result": fails or says}]


def answer(text):
    """Names each excerpt by its first words."""
    sys.path.insert(0, str(Path(__file__).parents[2]))
    from tests.support.model import answer_to

    return json.dumps(answer_to("", text))


def main(name, *arguments):
    home = Path.home()
    plan = json.loads((home / "plan.json").read_text())
    if "crashes" in plan:
        sys.exit(plan["crashes"])
    with open(home / "launches.txt", "a") as launches:
        print(name, arguments[0], file=launches)
    if arguments[0] in ("debug", "mcp"):
        print(json.dumps({"models": CATALOG} if arguments[0] == "debug" else [{"name": "a.b"}]))
        return
    pids = [os.getpid()]
    if "hangs" in plan:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        if not (child := os.fork()):
            signal.pause()
        pids.append(child)
    call = {"name": name, "arguments": arguments, "input": sys.stdin.read(), "pids": pids}
    call |= {"cwd": os.getcwd(), "variables": dict(os.environ)}
    with open(home / "calls.jsonl", "a") as calls:
        print(json.dumps(call), file=calls)
    (part := home / f"call.{os.getpid()}").write_text(json.dumps(call))
    part.rename(home / "call.json")
    if "logs" in plan:
        (log := Path(arguments[arguments.index("--openai-logging-dir") + 1])).mkdir()
        (log / "1.json").write_text(json.dumps({"error": {"message": plan["logs"]}}))
    if "hangs" in plan:
        signal.pause()
    print("A line that is no JSON")
    for event in events(name, plan.get("says") or answer(call["input"]), plan.get("fails")):
        print(json.dumps(event))


if __name__ == "__main__":
    main(*sys.argv[1:])
