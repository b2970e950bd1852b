"""The checkout under test, and what the test scripts have installed in it."""

import shutil
import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
TOOLS = CHECKOUT / ".tools"
WHEELS = TOOLS / "wheels"


def publish(folder):
    """The git URL of the files under test, since the checkout may have edits or no branch."""
    unpublished = shutil.ignore_patterns(".*", "__pycache__", "node_modules", "dist")
    shutil.copytree(CHECKOUT, folder, ignore=unpublished)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], ["commit", "--message", "Publish"]):
        subprocess.run([*git, *arguments], cwd=folder, check=True)
    return folder.as_uri()
