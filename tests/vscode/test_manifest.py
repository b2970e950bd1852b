"""What the extension repeats from the server. These need no editor."""

import json
import re

from tests.support.checkout import CHECKOUT
from title_lsp import __version__
from title_lsp.agents.table import agent_names
from title_lsp.settings import KEYS

EXTENSION = CHECKOUT / "vscode-extension"
MANIFEST = json.loads((EXTENSION / "package.json").read_text("utf-8"))


def test_the_extension_has_the_servers_version():
    assert MANIFEST["version"] == __version__


def test_every_setting_is_offered_machine_scoped_and_sent():
    # The key is in secret storage, symbols are for other editors, and agents start the MCP server.
    keys = set(KEYS) - {"apiKey", "symbols", "mcpScope"}
    offered = MANIFEST["contributes"]["configuration"]["properties"]
    assert {name: setting["scope"] for name, setting in offered.items()} == {
        f"titleLsp.{key}": "machine" for key in keys | {"serverPath", "trace.server"}
    }
    source = (EXTENSION / "src" / "settings.ts").read_text("utf-8")
    assert set(re.findall(r'^  "(\w+)",$', source, re.MULTILINE)) == keys


def test_the_agents_setting_names_every_agent():
    setting = MANIFEST["contributes"]["configuration"]["properties"]["titleLsp.agents"]
    named = re.findall(r"`(\w+)`", setting["markdownDescription"])
    assert set(named) >= {*agent_names(), "editor"}
