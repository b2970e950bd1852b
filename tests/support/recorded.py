"""Sessions that the real agent CLIs wrote, with what each should list as."""

import json
import shutil
from pathlib import Path

from tests.support.codex import add_thread
from tests.support.qwen import records

AGENT_HOMES = Path(__file__).parents[1] / "fixtures" / "agent-homes"
EXPECTED = json.loads((AGENT_HOMES / "expected.json").read_text("utf-8"))
FOLDERS = (".qwen", ".claude", ".codex", ".gemini")


def install_recorded(home, folder):
    """Copy one agent's folder, such as `.qwen`, into a scratch home."""
    shutil.copytree(AGENT_HOMES / folder, home / folder)
    if folder == ".codex":
        _build_database(home / folder)


def _build_database(codex_home):
    """Codex's database is binary, so it is made again from the names that Codex logged."""
    names = {r["id"]: r["thread_name"] for r in records(codex_home / "session_index.jsonl")}
    for rollout in codex_home.glob("sessions/*/*/*/*.jsonl"):
        header = records(rollout)[0]["payload"]
        add_thread(codex_home, header["id"], header["cwd"], name=names.get(header["id"]))
