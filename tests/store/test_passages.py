import random
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.shelf import Shelf
from title_lsp.store.index.text import packing

TEXT = st.lists(st.sampled_from(["cart ", "Käse\n", "结账", "x" * 70, "getUser ", "C++"])).map(
    "".join
)
ENTRIES = st.lists(st.tuples(st.sampled_from(list(packing.MARKS)), TEXT), max_size=6)


def contents(shelf):
    with closing(sqlite3.connect(shelf.index.path)) as connection:
        queries = ("passages", "occurrences", "sizes WHERE user OR assistant OR steps")
        return [connection.execute(f"SELECT * FROM {each}").fetchall() for each in queries]


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 3), ENTRIES), min_size=1, max_size=5))
def test_appends_and_rewinds_leave_what_a_fresh_index_has(home, edits):
    with TemporaryDirectory(dir=home) as name, mock.patch.object(packing, "SIZE", 64):
        edited, fresh, entries = Shelf(Path(name, "a")), Shelf(Path(name, "b")), []
        for undone, more in edits:
            start = max(0, len(entries) - undone)
            entries[start:] = more
            edited.put("it", *more, start=start)
        fresh.put("it", *entries)
        assert contents(edited) == contents(fresh)


@given(TEXT)
def test_a_long_message_is_put_together_again(text):
    with mock.patch.object(packing, "SIZE", 64):
        pieces = [p for passage in packing.pack([(0, "user", text, 0)]) for p in passage.pieces()]
    assert "".join(piece.text[piece.repeated :] for piece in pieces) == text


def test_an_append_to_a_huge_session_rewrites_only_its_tail(shelf):
    entries = [("user", "words " * 200), ("command", "make test")] * 200
    number = shelf.put("it", *entries, ("assistant", "more " * 20_000)).number
    before = contents(shelf)[0]
    changes = shelf.index.run(lambda connection: connection.total_changes)
    shelf.put("it", "zebra", ("file", "zebra.py"), start=401)
    assert shelf.index.run(lambda connection: connection.total_changes) - changes < 40
    assert len(set(before) - set(contents(shelf)[0])) <= 2
    assert [match["entry"] for match in shelf.find("zebra")["it"]] == [401, 402]
    said = [entry.text for entry in shelf.index.opening(number) if entry.message]
    assert said == [entries[0][1]] * 200 + ["more " * 20_000, "zebra"]


def test_a_removed_session_cannot_be_read_out_of_the_files(shelf):
    chance = random.Random(0)

    def text(number):
        return f"mark{number:03}x common " * chance.randint(1, 300)

    for start in range(4):
        for number in range(60):
            title = f"Mark{number:03}x {start}"
            shelf.put(
                f"s{number}",
                text(number),
                start=start,
                title=title,
                first_prompt=text(number)[:200],
            )
    gone = chance.sample(range(60), 30)
    shelf.index.remove([("root", f"s{number}") for number in gone])
    while not shelf.index.purge_step():
        pass
    data = b"".join(path.read_bytes() for path in shelf.index.path.parent.iterdir()).lower()
    assert {number for number in range(60) if b"mark%03dx" % number not in data} == set(gone)
    assert not shelf.index.has_residue()
    assert len(shelf.find("common")) == 30


def test_merging_leaves_fewer_segments_and_the_same_results(shelf):
    def segments():
        query = "SELECT count(DISTINCT segid) FROM words_idx"
        return shelf.index.run(lambda connection: connection.execute(query).fetchone()[0])

    for number in range(20):
        shelf.put(f"s{number}", f"common mark{number}")
    before = shelf.find("common mark7")
    assert segments() >= 20
    while not shelf.index.merge_step():
        pass
    assert segments() < 4
    assert shelf.find("common mark7") == before
