"""The built-in titler on text that is secret, hostile or huge."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from title_lsp.session import Message
from title_lsp.text import safe_line
from title_lsp.titling.builtin import guess_title

KEY = "ghp_" + "Zq7" * 12


def titles(*texts):
    dialog = [Message("assistant" if i % 2 else "user", text) for i, text in enumerate(texts)]
    return {guess_title(dialog), guess_title(dialog, latest=True)}


@pytest.mark.parametrize(
    "texts",
    [
        [f"rotate {KEY} in the deploy script"],
        [KEY],
        ["set DB_PASSWORD=Zq7hunter in the compose file"],
        ["connect to postgres://admin:Zq7hunter@db.example/shop"],
        ["call https://hooks.example/services/Zq7Zq7 from the worker"],
        [f"rotate {KEY[:8]}\x1b[0m{KEY[8:]} in the deploy script"],
        [f"rotate {KEY[:8]}**{KEY[8:]}"],
        [f"AuthError: bad {KEY}"],
        ["log in to the staging box, my password is Zq7hunter"],
        ["сделай все сам на вм, пароль Zq7hunter"],
        [f"Plan:\n# Rotate {KEY[4:]}\n"],
        [f"帮我把 {KEY} 替换掉"],
        ["fix this", f"I'll rotate {KEY} in the deploy script."],
    ],
)
def test_neither_a_secret_nor_its_placeholder_is_shown(texts):
    for title in titles(*texts):
        assert "Zq7" not in (title or "")
        assert "secret" not in (title or "")


def test_the_words_around_a_secret_still_make_a_title():
    assert titles(f"Set GITHUB_TOKEN={KEY} in the deploy script") == {
        "Set GITHUB_TOKEN=… in the deploy script"
    }


@pytest.mark.parametrize("padding", ["\n", " ", "\x00"])
def test_a_secret_is_hidden_wherever_a_long_message_is_cut(padding):
    request = f"rotate {KEY} today"
    for offset in [*range(960, 1010, 7), *range(2950, 3010, 7), *range(10_950, 11_010, 7)]:
        near, far = padding * offset, padding * 25_000
        for texts in [near + request + far], [far + request + near], ["fix", near + request + far]:
            assert not any("Zq7" in (title or "") for title in titles(*texts))


@pytest.mark.parametrize("lines", [3, 25, 100])
def test_no_line_of_a_private_key_is_shown(lines):
    body = ("Zq7/" * 8 + "+" + "Zq7/" * 7 + "Zq7\n") * lines + "Zq7Zq7==\n"
    label = "RSA PRIVATE KEY-----"
    assert titles(f"fix this\n-----BEGIN {label}\n{body}-----END {label}") == {"Fix this"}


def test_terminal_sequences_are_removed_whole():
    prompt = "Fix the \x1b]8;;https://evil.example\x07login\x1b]8;;\x07 \x1b[31mpage\u202e\ud83d"
    assert titles(prompt) == {"Fix the login page"}


WORDS = "hi ok can you please now fix the a of it parser invoice login user_id Redis is broken"
PIECES = [
    *"\n\n  .,:?!()[]{}<>`'\"@#/\\-_*=，。的把将给了吗を\x1b\u202e\ud83d",
    *["```", "**", "Error: ", "KeyError: ", "https://", "a.py", "AB-1", "[secret]", "é", "İ"],
    *["修复", "无法", "已", "帮我", "页面", "please ", "fix ", "the ", "is ", "not ", "when "],
]
words = st.sampled_from(WORDS.split())
messages = st.one_of(
    st.text(),
    st.lists(st.sampled_from(PIECES), max_size=40).map("".join),
    st.lists(words, max_size=20).map(" ".join),
)


@settings(max_examples=200)
@given(st.lists(messages, min_size=1, max_size=4))
def test_any_dialog_gives_one_short_safe_line_or_none(texts):
    for title in titles(*texts) - {None}:
        assert title == safe_line(title)
        assert 0 < len(title) <= 72
        assert "[secret]" not in title


@given(st.lists(words, min_size=1, max_size=40).map(" ".join))
def test_a_title_is_whole_words_of_the_request_in_their_order(request):
    for title in titles(request) - {None}:
        assert f" {title.lower().removesuffix('…')} " in f" {request.lower()} "


@pytest.mark.parametrize(
    "unit",
    [
        *PIECES,
        "a",
        "A",
        "a ",
        "a.",
        "a/",
        "1",
        "a://",
        "[a](",
        "# A\n",
        "<a-b>",
        "[Image ",
        "a:\n",
        "i want to ",
        "把改",
        "已",
    ],
    ids=ascii,
)
def test_floods_of_one_pattern_finish(unit):
    flood = unit * (300_000 // len(unit))
    request = "Fix the invoice rounding\n"
    assert titles(request + flood, "Done.") == {"Fix the invoice rounding"}
    for length in (150, 3900, len(flood)):
        assert all(len(title or "") <= 72 for title in titles(*[flood[:length]] * 4))
