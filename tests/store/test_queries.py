from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from title_lsp.store import dialog, queries
from title_lsp.store.index import Index, Row, Update
from title_lsp.store.queries import Queries, Selection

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
    row = Row(f"{number:02}", "root", "qwen", session_id, True, folder, folder, time, time)
    return Update(
        None, row._replace(title=title), "", 0, "", True, dialog.encode([("user", text)]), 0, 0
    )


def plain_answer(updates, folders, query):
    newest = {
        each.row.session_id: each
        for each in sorted(updates, key=lambda each: (each.row.updated_at, each.row.path))
        if each.row.folder.startswith(folders or "")
    }

    def holds(text):
        return all(word in (text or "") for word in query.split())

    rows = [each.row for each in newest.values() if holds(f"{each.row.title} {each.dialog}")]
    return sorted(rows, key=lambda r: (holds(r.title), r.updated_at, r.session_id), reverse=True)


@given(FILES, st.sampled_from([(), ("/shop/",)]), st.just("") | WORDS, st.integers(1, 4))
def test_pages_agree_with_a_plain_sort_of_each_sessions_newest_file(
    home, files, folders, query, limit
):
    updates = [update(number, *fields) for number, fields in enumerate(files)]
    expected = [row.path for row in plain_answer(updates, folders, query)]
    with TemporaryDirectory(dir=home) as cache, mock.patch.object(queries, "_FEW", 4):
        index = Index(Path(cache))
        index.save(updates)
        ask, selection = Queries(index).page, Selection(("root",), folders)
        pages = [ask(selection, query, None, limit)]
        while pages[-1].more:
            pages.append(ask(selection, query, pages[-1].hits[-1].place, limit))
    assert [hit.row.path for page in pages for hit in page.hits] == expected
    assert {page.total for page in pages} == {len(expected)}
