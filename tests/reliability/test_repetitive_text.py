"""A pattern that is worse than linear needs many minutes for a megabyte, and meets the time-out."""

from tempfile import TemporaryDirectory
from unittest import mock

from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.gemini import GeminiSession
from tests.support.qwen import QwenSession
from title_lsp.app.library import Library
from title_lsp.app.sessions.filters import EVERYTHING

SIZE = 2**20
WRITERS = [QwenSession, ClaudeSession, CodexSession, GeminiSession]
PIECES = [
    *'{}[]":,\\ \n\r<>/@-_.=#`aA1中é',
    *['"a":1,', '"a":"b",', '"message":{', '"type":"', '"payload":{', "\x1b[", "\x1b]"],
    *["<tick>", "<tick ", "</tick>", "\n# AGENTS.md instructions for ", "\n[Request interrupted"],
    *["\n--- Content from referenced files ---", "\nI ran the following shell command:\n```sh\n"],
    *["\n## My request for Codex", "key", "://", "-----BEGIN PRIVATE KEY-----", "zebra"],
]


@settings(max_examples=25)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).map("".join))
@example("a <tick>")
@example('"a":1,')
@example(" ")
def test_no_text_is_slow_to_index_list_or_search(home, unit):
    flood = unit * (SIZE // len(unit))
    with (
        TemporaryDirectory(dir=home) as scratch,
        mock.patch.dict("os.environ", HOME=scratch, TITLE_LSP_HOME=scratch),
    ):
        for start in WRITERS:
            session = start(home).talk("Find the zebra crossing")
            session.write(b"{" + flood.replace("\n", "").encode() + b"\n").user(flood)
        (library := Library()).scan(print)
        assert library.list_sessions(EVERYTHING, "zebra crossing")["total"] == 4
        assert library.list_sessions(EVERYTHING, flood[:1000])["total"] in (0, 4)
