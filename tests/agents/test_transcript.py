import os
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.qwen import compact
from title_lsp.agents.parsing import transcript as module
from title_lsp.agents.parsing.transcript import Progress, Transcript, Unscanned
from title_lsp.agents.source import Changed

RECORDS = st.fixed_dictionaries(
    {"kind": st.sampled_from(["title", "x"]), "text": st.text(max_size=40)}
)
NOISE = st.sampled_from([b"\n", b"\r\n", b"[1]\n", b"\xff\n", b'{"kind":"title","text":"torn\n'])


@given(
    pieces=st.lists(RECORDS | NOISE),
    crlf=st.booleans(),
    start=st.sampled_from([b"", b"\xef\xbb\xbf"]),
    torn=st.sampled_from([b"", b'{"kind":"title"', b'{"kind":"title","a":{}']),
    step=st.integers(2, 100),
)
def test_both_readers_agree_with_a_plain_parse_wherever_the_chunks_fall(
    home, pieces, crlf, start, torn, step
):
    data = b"".join(piece if isinstance(piece, bytes) else compact(piece) for piece in pieces)
    path = home / "file"
    path.write_bytes(start + (data.replace(b"\n", b"\r\n") if crlf else data) + torn)
    expected = [piece for piece in pieces if isinstance(piece, dict)]
    with mock.patch.object(module, "STEP", step), Transcript(path) as transcript:
        assert list(transcript.records(Progress(), transcript.size, bool)) == expected
        assert list(transcript.records_backward()) == expected[::-1]
        marked = transcript.records_backward(b'"kind":"title"')
        assert list(marked) == [record for record in expected[::-1] if record["kind"] == "title"]


@pytest.mark.parametrize(("distance", "found"), [(63, True), (65, False)])
def test_backward_read_stops_at_64_mib(home, distance, found):
    path = home / "file"
    path.write_bytes(b'{"title":1}\n' + (b"x" * (2**20 - 1) + b"\n") * distance)
    with Transcript(path) as transcript:
        search = transcript.records_backward(b"title")
        if found:
            assert next(search) == {"title": 1}
        else:
            with pytest.raises(Unscanned):
                next(search)


@pytest.mark.parametrize("change", ["grown", "replaced"])
def test_append_refuses_a_file_that_changed_since_it_was_read(home, change):
    path, other = home / "file", home / "other"
    path.write_bytes(b"{}\n")
    other.write_bytes(b"[]\n")
    with Transcript(path) as transcript:
        path.write_bytes(b"{}\n{}\n") if change == "grown" else os.replace(other, path)
        before = path.read_bytes()
        with pytest.raises(Changed):
            transcript.append(b"ours\n")
    assert path.read_bytes() == before
