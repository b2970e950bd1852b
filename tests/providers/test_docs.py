import pytest

from tests.support.checkout import CHECKOUT
from title_lsp.providers.catalog import PROVIDERS
from title_lsp.titling.prompt import write_prompt

CONFIGURATION = (CHECKOUT / "docs/configuration.md").read_text("utf-8")
TITLES = (CHECKOUT / "docs/internals/titles.md").read_text("utf-8")


@pytest.mark.parametrize("name", PROVIDERS)
def test_the_page_gives_each_providers_defaults(name):
    provider = PROVIDERS[name]
    url = f"`{provider.origin}{provider.path}`" if provider.origin else "none"
    variable = f"`{provider.key_variable}`" if provider.key_variable else "none"
    assert f"| `{name}` | {url} | {variable} |" in CONFIGURATION


def test_the_page_shows_the_prompt_that_is_sent():
    instructions = write_prompt("", "sentence", None).instructions
    assert " ".join(instructions.split()) in " ".join(TITLES.split())
