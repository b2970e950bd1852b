import pytest

from tests.support.qwen import QwenSession
from tests.support.shelf import EVERY, marked


def stops(shelf, query, *entries):
    number = shelf.put("it", *entries).number
    return [marked(match) for match in shelf.searcher.matches(EVERY, number, query)]


async def test_every_occurrence_is_a_stop(serve, project):
    session = QwenSession(project).talk("A heron, a heron\nand herons", "No heron")
    client = await serve()
    result = await client.request("session/matches", sessionId=session.id, query="heron")
    assert [(match["entry"], marked(match)) for match in result["matches"]] == [
        (0, "A [heron], a heron"),
        (0, "A heron, a [heron]"),
        (0, "and [herons]"),
        (1, "No [heron]"),
    ]


def test_a_long_message_has_each_stop_once(shelf):
    assert len(stops(shelf, "heron", "A heron stands here. " * 700)) == 700


@pytest.mark.parametrize(
    "query",
    ["the one where the invoice came out blank", "code test file change invoice blank"],
)
def test_a_sentence_stops_only_at_its_telling_words(shelf, query):
    common = "One test came out of the code change in that file"
    for number in range(20):
        shelf.put(f"other{number}", common)
    assert stops(shelf, query, *[common] * 30, "The invoice is blank") == [
        "The [invoice] is blank",
        "The invoice is [blank]",
    ]


def test_words_in_a_row_are_one_stop(shelf):
    assert stops(shelf, "blank invoice", "A blank invoice") == ["A [blank invoice]"]


def test_a_sentence_skips_a_word_that_fills_the_session(shelf):
    entries = [*["Open the dashboard"] * 40, "The dashboard export came out blank"]
    assert len(stops(shelf, "when the dashboard export was blank", *entries)) == 2
    assert len(stops(shelf, "dashboard blank", *entries)) == 42
