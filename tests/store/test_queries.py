from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.shelf import EVERY, Shelf
from title_lsp.store.index import queries
from title_lsp.store.index.index import Index
from title_lsp.store.index.queries import Queries
from title_lsp.store.index.rows import Row, Update
from title_lsp.store.index.selection import Selection

WORDS = st.sampled_from(["refund", "webhook", "refund webhook"])
FILES = st.lists(
    st.tuples(
        st.sampled_from("abcdef"),
        st.sampled_from(["/shop/", "/shop/api/", "/shopping/"]),
        st.sampled_from("123"),
        st.none() | WORDS,
        WORDS,
    ),
    max_size=12,
)


def update(number, session_id, folder, time, title, text):
    row = Row("root", f"{number:02}", "qwen", session_id, True, folder=folder, updated_at=time)
    return Update(None, row._replace(title=title), "", 0, "", 0, [("user", text)], None, 0)


def plain_answer(updates, folders, query):
    newest = {
        each.row.session_id: each
        for each in sorted(updates, key=lambda each: (each.row.updated_at, each.row.ref))
        if each.row.folder.startswith(folders or "")
    }

    def holds(text):
        return all(word in (text or "") for word in query.split())

    rows = [each.row for each in newest.values() if holds(f"{each.row.title} {each.entries[0][1]}")]
    return sorted(rows, key=lambda r: (holds(r.title), r.updated_at, r.session_id), reverse=True)


@given(FILES, st.sampled_from([(), ("/shop/",)]), st.just("") | WORDS, st.integers(1, 4))
def test_pages_agree_with_a_plain_sort_of_each_sessions_newest_file(
    home, files, folders, query, limit
):
    updates = [update(number, *fields) for number, fields in enumerate(files)]
    expected = [row.ref for row in plain_answer(updates, folders, query)]
    with TemporaryDirectory(dir=home) as cache, mock.patch.object(queries, "_FEW", 4):
        index = Index(Path(cache))
        index.save(updates)
        ask, selection = Queries(index).page, Selection(("root",), folders)
        pages = [ask(selection, query, None, limit)]
        while pages[-1].last:
            pages.append(ask(selection, query, pages[-1].last, limit))
    assert [hit.row.ref for page in pages for hit in page.hits] == expected
    assert {page.total for page in pages} == {len(expected)}


CHANGES = st.fixed_dictionaries(
    {
        "session_id": st.sampled_from("abc"),
        "folder": st.sampled_from(["/shop/", "/blog/"]),
        "interactive": st.sampled_from([None, False, True]),
        **dict.fromkeys(["listed", "pinned", "hidden"], st.booleans()),
    }
)
FILTERS = st.fixed_dictionaries(
    {
        "folder_name": st.sampled_from([None, "shop"]),
        **dict.fromkeys(["headless", "pinned", "hidden"], st.none() | st.booleans()),
    }
)


@settings(max_examples=30)
@given(st.lists(st.tuples(st.sampled_from("1234"), st.none() | CHANGES), max_size=12), FILTERS)
def test_a_total_follows_every_change_and_removal(home, changes, filters):
    with TemporaryDirectory(dir=home) as cache:
        shelf = Shelf(Path(cache))
        for ref, fields in changes:
            if fields:
                shelf.put(ref, "Words", **fields)
            else:
                shelf.index.remove([("root", ref)])
            for selection in (EVERY, EVERY._replace(**filters)):
                page = shelf.queries.page(selection, "", None, 9)
                assert page.total == len(page.hits)
