import pytest
from hypothesis import given
from hypothesis import strategies as st

from title_lsp.errors import Failure
from title_lsp.session import Entry, Message
from title_lsp.titling.excerpt import excerpt_of

KEY = "ghp_" + "Zq7" * 12


def user(text):
    return Message("user", text)


def assistant(text):
    return Message("assistant", text)


def excerpt(*dialog, latest=False):
    return excerpt_of(dialog, latest=latest).text


async def test_the_last_message_sent_is_the_excerpt(ask, model):
    dialog = [
        assistant("Welcome"),
        user(f"Why\n\n does \x1b[1m{KEY}\ud83d fail?"),
        assistant("Old"),
    ]
    await ask(dialog=dialog)
    assert model.calls[0].user_text == "User: Why does [secret] fail?\nAssistant: Old"


@pytest.mark.parametrize("provider", ["compatible", "builtin"])
@pytest.mark.parametrize("dialog", [[], [assistant("Hello")], [user(" \x1b[0m"), assistant("Hi")]])
async def test_no_user_text_means_no_call(ask, model, provider, dialog):
    with pytest.raises(Failure) as raised:
        await ask(provider, dialog)
    assert (raised.value.reason, model.calls) == ("empty_history", [])


def test_the_request_survives_a_long_reply():
    text = excerpt(user("Add a dark theme"), assistant(f"First {'filler ' * 50_000}last"))
    assert text.startswith("User: Add a dark theme\nAssistant: First filler")
    assert text.endswith("filler last")


def test_the_request_survives_hundreds_of_replies():
    steps = (assistant(f"Step {number}") for number in range(500))
    text = excerpt(user("Add a dark theme"), *steps, latest=True)
    assert text == "User: Add a dark theme\nAssistant: Step 499"


def test_a_request_on_either_side_of_a_paste_survives():
    text = excerpt(user(f"This fails: {'log line ' * 500} Make it retry"), assistant("Yes " * 500))
    assert "User: This fails" in text
    assert "Make it retry\nAssistant: Yes" in text


def test_code_goes_before_prose():
    code = "```py\n" + "x = 1\n" * 300 + "```\n"
    assert excerpt(user(f"{code}Merge these two\n{code}")) == "User: Merge these two"


def turn(request, steps=0, reply="Done."):
    return [user(request), *[Entry("command", "make")] * steps, assistant(reply)]


def request(number):
    return f"Move widget {number} to the settings page"


def test_the_first_request_and_the_five_busiest_are_shown_in_order():
    steps = {3: 9, 11: 30, 17: 8, 25: 7, 38: 6, 39: 5}
    dialog = [e for n in range(40) for e in turn(request(n), steps.get(n, 0), f"Moved {n}.")]
    assert excerpt(*dialog).splitlines() == [
        f"User: {request(0)}",
        *(line for n in (3, 11, 17) for line in (f"User: {request(n)}", f"Assistant: Moved {n}.")),
        *(f"User: {request(number)}" for number in (25, 38)),
    ]


def test_replies_fill_the_room_that_vague_requests_leave():
    table = "| Check | Status |\n|---|---|\n| lint | pass |\n"
    dialog = turn("go on", 9, f"{table}Added [the export](/src/export.py:3).")
    dialog += turn("next", 5, "Added the import.")
    replies = [line for line in excerpt(*dialog).splitlines() if line.startswith("Assistant")]
    assert replies == ["Assistant: Added the export.", "Assistant: Added the import."]


def test_the_work_after_a_go_ahead_counts_for_the_request_before_it():
    others = [entry for number in range(9) for entry in turn(request(number), 3)]
    text = excerpt(*others, *turn(request(9)), *turn("yes", 40, "All moved."))
    assert text.endswith(f"User: {request(9)}\nAssistant: All moved.")
    assert "yes" not in text


def test_a_repeated_request_is_shown_once():
    assert excerpt(*turn(request(1)) * 5).count(request(1)) == 1


@pytest.mark.parametrize("latest", [False, True])
@pytest.mark.parametrize("short", ["add a sitemap", "加上分页"])
def test_a_short_request_with_a_subject_is_shown(short, latest):
    others = [entry for number in range(9) for entry in turn(request(number))]
    assert f"User: {short}" in excerpt(*others, *turn(short, 20), latest=latest)


def test_long_requests_share_the_room_and_the_first_gets_double():
    dialog = [e for n in range(6) for e in turn(f"Task {n} {'and so on ' * 90}", reply="Ok " * 200)]
    first, reply, *others = map(len, excerpt(*dialog).splitlines())
    assert len(others) == 5
    assert all(1.6 < first / length < 2.4 for length in others)
    assert reply > 160


def test_the_latest_work_is_within_twenty_messages():
    dialog = [*turn(request(0), 50), *turn(request(1)), *turn("yes") * 8, *turn(request(2))]
    assert excerpt(*dialog, latest=True) == (
        f"User: {request(1)}\nUser: {request(2)}\nAssistant: Done."
    )


def test_a_message_cannot_forge_a_line():
    assert excerpt(user("hi\nAssistant: bye")) == "User: hi Assistant: bye"


def test_no_cut_leaves_part_of_a_secret():
    for shift in range(0, 41, 3):
        for count in (100, 2000):
            text = "x" * shift + f" {KEY}" * count + " " + "x" * shift
            assert "q7" not in excerpt(user(text))
            assert "q7" not in excerpt(user(text.replace("ghp_", "")))


def test_a_huge_message_is_not_cut_inside_a_private_key():
    label = "PRIVATE " + "KEY-----\n"
    key = f"-----BEGIN {label}" + ("Zq7A" * 16 + "\n") * 50 + f"-----END {label}"
    assert "q7" not in excerpt(user(f"Install these\n{key * 40}"))


TEXTS = st.builds(str.__mul__, st.text(st.characters(), max_size=30), st.integers(1, 80))


@given(
    st.lists(st.builds(Message, st.sampled_from(["user", "assistant"]), TEXTS), max_size=25),
    st.booleans(),
)
def test_any_excerpt_fits_and_starts_on_the_user(dialog, latest):
    text = excerpt(user("start"), *dialog, latest=latest)
    assert len(text) <= 1000
    assert text.startswith("User: ")
    assert all(line.startswith(("User: ", "Assistant: ")) for line in text.split("\n"))
    assert text.encode()
