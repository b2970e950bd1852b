"""Sessions that the real agent CLIs wrote, with what each should list as."""

import json
import shutil
from pathlib import Path

AGENT_HOMES = Path(__file__).parents[1] / "fixtures" / "agent-homes"
EXPECTED = json.loads((AGENT_HOMES / "expected.json").read_text("utf-8"))


def install_recorded(home, folder):
    """Copy one agent's folder, such as `.qwen`, into a scratch home."""
    shutil.copytree(AGENT_HOMES / folder, home / folder)
