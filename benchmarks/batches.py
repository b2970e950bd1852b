"""What `title --all` costs through the real agent CLIs, now and at an earlier commit.

Linux only. Run `scripts/test --agents` once to install the CLIs, then:

    unshare --map-root-user --net sh -c 'ip link set lo up && python benchmarks/batches.py'

The sessions are generated and the model is scripted. Processor time covers the whole command and
every process that it starts, after the sessions were indexed.
"""

import argparse
import json
import os
import resource
import socket
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from history import History, project_folder, save

CHECKOUT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(CHECKOUT))
# The tests' set-up of each CLI, which has no type annotations.
clis, wire, scripted = (
    import_module(f"tests.{name}")
    for name in ("real_agents.clis", "real_agents.wire", "support.model")
)


class Cost(NamedTuple):
    launches: int
    cpu_seconds: float
    request_bytes: int


BUDGETS = (1 / 10, 1 / 10, 1 / 3)


def measure(code: Path, agent: str, sessions: int, home: Path) -> Cost:
    os.environ.clear()
    os.environ.update(HOME=str(home), PATH=os.defpath, LANG="C.UTF-8")
    history, project = History(), project_folder(home)
    for number in range(sessions):
        talk = history.conversation(project, number)._replace(title=None)
        save(home / "history", "claude", talk)

    model = scripted.ScriptedModel()
    model.default = lambda c: scripted.with_batch_answer(c, wire.respond(c), wire.OWN_TITLE)
    env = getattr(clis, agent.capitalize())(model, project).env
    launcher, launches = home / "bin" / agent, home / "launches"
    launcher.write_text(launcher.read_text().replace("exec ", f"echo >> {launches}\nexec ", 1))
    (home / "title-lsp").mkdir()
    (home / "title-lsp" / "config.toml").write_text(
        f'fastModel = "agent:{agent}"\nwriteBack = false\ntimeoutSeconds = 600\n'
        f'agents = ["claude"]\nhomes.claude = ["{home}/history/.claude"]\n'
    )
    env |= {"TITLE_LSP_HOME": str(home / "title-lsp"), "PYTHONPATH": str(code)}

    def run(*arguments: str) -> bytes:
        command = [sys.executable, "-m", "title_lsp", *arguments]
        return subprocess.run(command, cwd=project, env=env, capture_output=True, check=True).stdout

    run("list", "--all")
    before = children_cpu_seconds()
    run("title", "--all", "--yes")
    seconds = children_cpu_seconds() - before
    model.close()
    rows = json.loads(run("list", "--all", "--json", "--limit", str(sessions)))["sessions"]
    if (titled := sum("title" in row for row in rows)) != sessions:
        sys.exit(f"Only {titled} of {sessions} sessions were titled through {agent}.")
    sent = sum(int(call.headers["content-length"]) for call in model.calls)
    return Cost(len(launches.read_bytes()), seconds, sent)


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("agents", nargs="*", default=["claude", "codex", "qwen"])
    parser.add_argument("--sessions", type=int, default=200)
    parser.add_argument("--base", default="a8737f0", help="the commit to compare with")
    options = parser.parse_args()
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("Run this in a network namespace that has only loopback.")
    with TemporaryDirectory() as folder:
        base = Path(folder)
        archive = ["git", "-C", str(CHECKOUT), "archive", options.base, "title_lsp"]
        subprocess.run(["tar", "-xC", folder], input=subprocess.check_output(archive), check=True)
        print(f"| Agent | Cost | {options.base} | Now | Ratio | Budget |\n{'|---' * 6}|")
        for agent in options.agents:
            now = measure(CHECKOUT, agent, options.sessions, base / f"{agent}-now")
            then = measure(base, agent, options.sessions, base / f"{agent}-then")
            for name, old, new, budget in zip(Cost._fields, then, now, BUDGETS, strict=True):
                figures = f"{old:,.0f} | {new:,.0f} | {new / old:.3f} | {budget:.3f}"
                print(f"| {agent} | {name.replace('_', ' ')} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
