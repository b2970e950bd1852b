"""The built-in titler on text that is secret, hostile or huge."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from title_lsp.session import Message
from title_lsp.text import safe_line
from title_lsp.titling.builtin import guess_title
from title_lsp.titling.builtin import vocabulary as lexicon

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
        "Set GITHUB_TOKEN in deploy script"
    }


@pytest.mark.parametrize("padding", ["\n", " ", "\x00"])
def test_a_secret_is_hidden_wherever_a_long_message_is_cut(padding):
    request = f"rotate {KEY} today"
    for offset in range(0, 1300, 7):
        near, far = padding * offset, padding * 3000
        for texts in [near + request + far], [far + request + near], ["fix", near + request + far]:
            assert not any("Zq7" in (title or "") for title in titles(*texts))


@pytest.mark.parametrize("lines", [3, 25, 100])
def test_no_line_of_a_private_key_is_shown(lines):
    body = ("Zq7/" * 8 + "+" + "Zq7/" * 7 + "Zq7\n") * lines + "Zq7Zq7==\n"
    label = "RSA PRIVATE KEY-----"
    assert titles(f"fix this\n-----BEGIN {label}\n{body}-----END {label}") == {"Fix this"}


def test_terminal_sequences_are_removed_whole():
    prompt = "Fix the \x1b]8;;https://evil.example\x07login\x1b]8;;\x07 \x1b[31mpage\u202e\ud83d"
    assert titles(prompt) == {"Fix login page"}


ENGLISH = sorted(lexicon.VAGUE | lexicon.TROUBLE)
NOUNS = ["parser", "invoice", "login", "user_id", "Redis"]
PIECES = [
    *"\n\n  .,:?!()[]{}<>`'\"@#/\\-_*=，。的把将给了吗を\x1b\u202e\ud83d",
    *["```", "**", "Error: ", "KeyError: ", "https://", "a.py", "AB-1", "[secret]", "é", "İ"],
    *["修复", "无法", "已", "帮我", "页面", "please ", "fix ", "the ", "is ", "not ", "when "],
]
words = st.one_of(
    st.sampled_from(ENGLISH),
    st.sampled_from(sorted(lexicon.FUNCTION_WORDS)),
    st.sampled_from(sorted(lexicon.LEAD_IN)),
    st.sampled_from(NOUNS),
)
messages = st.one_of(
    st.text(),
    st.lists(st.sampled_from(PIECES), max_size=40).map("".join),
    st.lists(words, max_size=20).map(" ".join),
)


@settings(max_examples=500)
@given(st.lists(messages, min_size=1, max_size=4))
def test_any_dialog_gives_one_short_safe_line_or_none(texts):
    for title in titles(*texts) - {None}:
        assert title == safe_line(title)
        assert 0 < len(title) <= 100
        assert title[-1] not in ".,;:!?，。"
        assert "[secret]" not in title
        assert not title.isascii() or len(title.split()) <= 7


@settings(max_examples=500)
@given(st.sampled_from(NOUNS), st.lists(words, max_size=15))
def test_a_request_never_ends_on_a_word_that_needs_another(noun, rest):
    needy = lexicon.ARTICLES | lexicon.PREPOSITIONS | lexicon.CONJUNCTIONS
    (title,) = titles(" ".join(["please refactor the billing", noun, *rest]))
    assert title.split()[-1] not in needy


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
        "**Aing ",
        "i want to ",
        "把改",
        "已",
    ],
    ids=ascii,
)
def test_megabytes_of_one_pattern_finish(unit):
    flood = unit * (2_000_000 // len(unit))
    request = "Fix the invoice rounding\n"
    assert titles(request + flood, flood) == {"Fix invoice rounding"}
    for length in (150, 1500, len(flood)):
        assert all(len(title or "") <= 100 for title in titles(*[flood[:length]] * 30))
