"""What the extension repeats from the server. These need no editor."""

import json
import re

from tests.support.checkout import CHECKOUT
from title_lsp import __version__
from title_lsp.providers.catalog import PROVIDERS

EXTENSION = CHECKOUT / "vscode-extension"
MANIFEST = json.loads((EXTENSION / "package.json").read_text("utf-8"))


def test_the_extension_has_the_servers_version():
    assert MANIFEST["version"] == __version__


def test_every_documented_setting_is_offered_machine_scoped_and_sent():
    page = (CHECKOUT / "docs" / "configuration.md").read_text("utf-8")
    documented = set(re.findall(r"^\| `(\w+)` \| `TITLE_LSP_", page, re.MULTILINE))
    offered = MANIFEST["contributes"]["configuration"]["properties"]
    assert {name: setting["scope"] for name, setting in offered.items()} == {
        f"titleLsp.{key}": "machine" for key in documented | {"serverPath"}
    }
    source = (EXTENSION / "src" / "settings.ts").read_text("utf-8")
    assert set(re.findall(r'^  "(\w+)",$', source, re.MULTILINE)) == documented


def test_the_model_chooser_names_the_servers_hosts_and_key_variables():
    source = (EXTENSION / "src" / "providers.ts").read_text("utf-8")
    rows = re.findall(r'^  (?:local\(|hosted\(|\{ id: )"(\w+)"(.*)', source, re.MULTILINE)

    def quoted(pattern, text):
        return next(iter(re.findall(f'"({pattern})"', text)), None)

    assert {name: (quoted('http[^"]+', rest), quoted(r"\w+_KEY", rest)) for name, rest in rows} == {
        name: (provider.origin, provider.key_variable) for name, provider in PROVIDERS.items()
    }
