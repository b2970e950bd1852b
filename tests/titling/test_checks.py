import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.providers.replies import chat
from tests.support.model import TITLE, titled
from title_lsp.errors import Failure
from title_lsp.titling.answers.cleaning import clean_title
from title_lsp.titling.prompt import EXAMPLE_TITLES

CHINESE_REQUEST = "帮我修复 useEffect 导致的死循环问题"
CHINESE_TITLE = "修复 useEffect 死循环"


async def rejection(asking):
    with pytest.raises(Failure) as raised:
        await asking
    assert raised.value.reason == "empty_result"
    return str(raised.value)


@pytest.mark.parametrize(
    "raw",
    [
        "\x1b[1;31mFix the cart\x1b[0m",
        "\x1b]8;;https://example.com\x1b\\Fix the cart\x1b]8;;\x07",
        "\x1bPpayload\x1b\\Fix the \x9b2Jcart",
        "Fix\x00 the \u202ecart\ud83d\u200b",
        "<think>It is\nabout a cart</think>\nFix the cart",
        "```text\nFix the cart\n```",
        '"Fix the cart."',
        "“Fix the cart”.",
        "「Fix the cart」",
        "【Draft】Fix the cart。",
        "[WIP] Fix the cart!",
        "**Title:** Fix the `cart`",
        "# *Fix the cart*",
        "Fix the [cart](https://example.com)",
        " Fix\tthe   cart...\n",
    ],
)
async def test_decoration_comes_off(ask, model, raw):
    model.default = titled(raw)
    assert await ask() == "Fix the cart"


@pytest.mark.parametrize(
    "title",
    [
        "__init__ imports too much in __main__",
        "--force deletes the wrong branch",
        "Port the parser to C#",
        ".env is ignored in C++",
        "Pass *args and **kwargs to run()",
        "Ignore **/*.pyc and **/dist",
        "[PROJ-12] Fix the cart",
        "[slug].tsx renders twice",
        '"Save" button ignores "Enter"',
        "Strip <think> from replies",
        "Handle a lone </think> in replies",
        "Sorry page shows the wrong code",
        "No rows after the import",
        "Cannot connect to Postgres",
        "Hello, world program in Zig",
        "Rotate the API key for staging",
        "one two three four five six seven eight nine ten eleven twelve",
    ],
)
async def test_what_belongs_to_a_title_stays(ask, model, title):
    model.default = titled(title)
    assert await ask() == title


@pytest.mark.parametrize(
    ("raw", "fault"),
    [
        ("", "empty"),
        ('"..."', "empty"),
        ("<think>never closed", "empty"),
        ("word " * 13, "too long"),
        ("x" * 101, "too long"),
        ("Fix the cart\nIt rounds twice", "several lines"),
        ("I’m sorry, I can’t do that", "refusal"),
        ("I cannot title this", "refusal"),
        ("抱歉，我无法完成", "refusal"),
        ("Yes.", "an answer"),
        ("42", "an answer"),
        ("Sure, here you go", "an answer"),
        ("I'll fix the rounding", "an answer"),
        ("Untitled", "an answer"),
        ('{"name": "cart"}', "an answer"),
        ("Rotate ghp_" + "Zq7" * 12, "secret"),
        ("Set DB_PASSWORD=" + "hunter2", "secret"),
        ("Rotate [secret] today", "secret"),
        ("Log in with Zq7xKp2mVw9LtR4", "secret"),
        ("Rotate " + "0a1b" * 8, "secret"),
    ],
)
async def test_what_is_no_title_is_rejected_at_once(ask, model, raw, fault):
    model.default = titled(raw)
    message = await rejection(ask(api_key="0a1b" * 8))
    assert fault in message
    assert len(model.calls) == 1


@pytest.mark.parametrize(
    "example", [*EXAMPLE_TITLES, "Fix hanging avatar uploads", "Review cart for OPS-412"]
)
async def test_an_echoed_example_is_never_taken(ask, model, example):
    model.default = titled(example)
    await rejection(ask())


async def test_an_echo_is_asked_for_once_more_without_examples(ask, model):
    model.script = [titled(EXAMPLE_TITLES[0])]
    assert await ask() == TITLE
    first, second = (json.dumps(call.body, ensure_ascii=False) for call in model.calls)
    assert [example in first for example in EXAMPLE_TITLES] == [True] * 8
    assert not any(example in second for example in EXAMPLE_TITLES)
    assert "copies an example" in second


async def test_an_example_that_the_dialog_is_about_is_a_title(ask, model):
    model.default = titled(EXAMPLE_TITLES[0])
    assert await ask(dialog="Uploading avatars hangs in Safari") == EXAMPLE_TITLES[0]


@pytest.mark.parametrize(
    ("request_text", "language", "title"),
    [
        (CHINESE_REQUEST, None, CHINESE_TITLE),
        (CHINESE_REQUEST, "English", TITLE),
        ("ログイン画面のバグを直して", None, "ログイン画面の修正"),
        ("ログイン画面のバグを直して", None, "認証画面修正"),
        ("Почини округление в корзине", None, "Исправить округление в cart.py"),
        ("Répare l'arrondi du panier", None, "Corriger l'arrondi du panier"),
        ("Translate the 登录 button on the home page", None, "Translate the 登录 button"),
        ("Why does it print this?\n```\n错误：找不到文件\n```", None, TITLE),
        ("src/cart.py", None, CHINESE_TITLE),
        ("Fix the cart", "zh-CN", CHINESE_TITLE),
        ("Fix the cart", "简体中文", CHINESE_TITLE),
        ("Fix the cart", "Georgian", "კალათის შეკეთება"),
    ],
)
async def test_a_title_in_the_right_script(ask, model, request_text, language, title):
    model.default = titled(title)
    assert await ask(dialog=request_text, language=language) == title
    assert (language or "the user writes") in model.calls[0].body["messages"][0]["content"]


@pytest.mark.parametrize(
    ("request_text", "language", "title", "script"),
    [
        ("Fix the cart", None, CHINESE_TITLE, "Latin"),
        ("Fix the cart", None, "Исправить корзину", "Latin"),
        ("Fix the cart", "Simplified Chinese", TITLE, "Chinese"),
        ("Fix the cart", "русский", TITLE, "Cyrillic"),
        (CHINESE_REQUEST, None, TITLE, "Chinese"),
        (CHINESE_REQUEST, None, "無限ループを修正", "Chinese"),
        (CHINESE_REQUEST, "German", CHINESE_TITLE, "Latin"),
        ("为什么报错\nTypeError: cannot read it\n    at run (a.js:1)", None, TITLE, "Chinese"),
        ("장바구니 오류를 고쳐 주세요", None, TITLE, "Korean"),
    ],
)
async def test_another_script_is_asked_for_once_more_then_rejected(
    ask, model, request_text, language, title, script
):
    model.default = titled(title)
    await rejection(ask(dialog=request_text, language=language))
    _, second = model.calls
    assert f"not written in {script} script" in second.body["messages"][0]["content"]


@pytest.mark.parametrize(
    ("answer", "name"),
    [
        ("cart-rounding", "cart-rounding"),
        ("Fix the rounding of coupons in the cart", "fix-rounding-coupons-cart"),
        ("`Fix_user's_cart.py`", "fix-users-cart-py"),
        ("useEffect", "use-effect"),
        (CHINESE_TITLE, "修复-useeffect-死循环"),
    ],
)
async def test_kebab_names(ask, model, answer, name):
    model.default = titled(answer)
    assert await ask(dialog=CHINESE_REQUEST, style="kebab") == name
    assert "kebab-case" in model.calls[0].body["messages"][0]["content"]


@pytest.mark.parametrize("answer", ["cart", "I cannot name this"])
async def test_what_is_no_kebab_name(ask, model, answer):
    model.default = titled(answer)
    await rejection(ask(style="kebab"))


async def test_the_builtin_titler_makes_no_call(ask, model):
    request = "Add pagination to the orders table"
    assert "pagination" in await ask("builtin", request)
    assert await ask("builtin", request, style="kebab") == "add-pagination-orders-table"
    assert model.calls == []


PIECES = [
    "\x1b",
    "[",
    "]",
    "\x9b",
    "```",
    "`",
    "*",
    "**",
    '"',
    "'",
    "【",
    "】",
    "<think>",
    "</think>",
]


@given(st.lists(st.sampled_from([*PIECES, *". \n#_a"]) | st.characters()).map("".join))
def test_cleaning_is_idempotent_and_leaves_no_control_character(raw):
    title = clean_title(raw)
    assert clean_title(title) == title
    assert not {"Cc", "Cs"} & {unicodedata.category(char) for char in title.replace("\n", "")}


@pytest.mark.parametrize("piece", [*PIECES, '"title":"', " ", "\n", "```\n", "a", "中", "\n "])
async def test_no_text_is_slow(ask, model, piece):
    hostile = piece * (900_000 // len(json.dumps(piece)[1:-1]))
    model.default = chat(hostile)
    await rejection(ask(dialog=f"Look at this {hostile}"))
