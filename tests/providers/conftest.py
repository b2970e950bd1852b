import pytest

from title_lsp.session import Message
from title_lsp.settings import Settings
from title_lsp.titling.titler import Titler

DIALOG = [
    Message("user", "The cart total is a cent off when a coupon is used"),
    Message("assistant", "The discount is rounded twice."),
]


@pytest.fixture
async def ask(model):
    """Asks one `Titler` for a title from the scripted endpoint. Other keywords are settings."""
    titler = Titler()

    async def ask(provider="compatible", dialog=DIALOG, style="sentence", urgent=False, **given):
        if isinstance(dialog, str):
            dialog = [Message("user", dialog), Message("assistant", "Looking into it.")]
        fast_model = provider if provider == "builtin" else f"{provider}:tiny"
        usual = {"fast_model": fast_model, "base_url": model.url, "api_key": "dummy"}
        return await titler.title(dialog, Settings(**usual | given), style=style, urgent=urgent)

    yield ask
    await titler.aclose()
