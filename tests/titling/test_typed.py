import pytest

from title_lsp.errors import Failure
from title_lsp.titling.typed import typed_title


@pytest.mark.parametrize(
    "title", ['"Quoted."', "two  spaces", "【Draft】 **x**", "x" * 200, "😀" * 100, "👩‍💻 at work"]
)
def test_kept_as_typed(title):
    assert typed_title(title) == title


def test_only_what_is_unsafe_goes():
    assert typed_title("  \x1b[1mBilling\x1b[0m\nspi\x00ke\u202e ") == "Billing spike"


@pytest.mark.parametrize("title", ["", " \n", "\x1b[31m", "x" * 201, "😀" * 100 + "x"])
def test_empty_or_too_long(title):
    with pytest.raises(Failure) as raised:
        typed_title(title)
    assert raised.value.reason == "invalid_title"
