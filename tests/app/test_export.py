import json
import re
from html import escape
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.support.claude import ClaudeSession
from tests.support.qwen import QwenSession
from title_lsp.app.sharing import markdown

KEY = "sk-" + "Zq7Lm2Xw9Rt4Vb8Nc3Kd6Hf1"
HOSTILE = (
    '<script>alert(1)</script> <img src="http://x/a.png"> ![a](http://x/b.png) '
    "[b](javascript:alert(1)) <http://x/c> **bold**\n\n```sh\nleft open"
)


def test_formats_hold_the_dialog_and_mask_secrets(shelf, project, cli):
    session = QwenSession(project).talk(f"Use {KEY}", HOSTILE).talk("Next", "Done")
    session.title("<b>Name</b> [x](y)")
    exported = {form: shelf.export(session, form) for form in ("markdown", "html", "json")}
    assert not [form for form, text in exported.items() if KEY in text or "[secret]" not in text]
    assert KEY in cli("export", session.id, "--unmasked").stdout

    document = json.loads(exported["json"])
    assert (document["format"], document["title"]) == (1, "<b>Name</b> [x](y)")
    assert [each["text"] for each in document["messages"]] == [
        "Use [secret]",
        HOSTILE,
        "Next",
        "Done",
    ]
    assert exported["markdown"].startswith(r"# \<b\>Name\</b\> \[x\](y)")
    assert "left open\n```\n\n## User\n\nNext" in exported["markdown"]

    tags, attributes = set(), set()

    class Page(HTMLParser):
        def handle_starttag(self, tag, found):
            tags.add(tag)
            attributes.update(name for name, _ in found)

    Page().feed(exported["html"])
    assert "strong" in tags
    assert tags.isdisjoint({"script", "img", "a", "b", "link", "iframe"})
    assert attributes == {"charset", "http-equiv", "content", "name", "class"}
    assert not re.search(r"url\(|@import", exported["html"])


TYPED = ["open pkg/__init__.py", "w*h*d", "def f():\n    return 1", "# one\n<b>a</b> &amp; c:\\.x"]


@pytest.mark.parametrize("typed", TYPED)
def test_what_was_typed_stays_as_typed(shelf, project, typed):
    session = QwenSession(project).talk(f"{typed}\n```py\nx = 1\n```\nthanks", "Done")
    page, text = (shelf.export(session, form) for form in ("html", "markdown"))
    assert f'<p class="typed">{escape(typed)}</p>\n<pre><code>x = 1</code></pre>' in page
    assert typed in text
    assert escape(typed) in MarkdownIt().render(text)


PIECES = ["<img src=x>", "<!--", "<script>", "<pre>", "<?", "![a](b)", "![a]", "[a]: b", "```"]
PIECES += ["~~~", "````", "`", "\\", "\n", "\n\n", "- ", "> ", "  ", "    ", "|a|\n|-|\n", "|", "x"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_no_message_stays_live_or_hides_later_turns(text):
    for write in markdown.typed, markdown.reply:
        page = MarkdownIt().enable("table").render(f"{write(text)}\n\n## User\n\n[a]: b")
        assert page.endswith("<h2>User</h2>\n")
        assert not re.search("<(img|script|!--|[?])", page)


def test_a_reply_keeps_its_markdown_and_its_code():
    code = "1. Use `<T>`:\n   ```html\n   <img src=a>\n   ```\n"
    assert markdown.reply(f"{code}**See** <img src=b>") == f"{code}**See** \\<img src=b>"


def test_only_the_ids_and_hashes_that_steps_show_are_kept(shelf, project):
    commit, key = "3f786850e387550fdab836ed7e6dc881de23001b", "9c1185a5c5e9fc54612808977ee8f548"
    job, other = "123e4567-e89b-12d3-a456-426614174000", "9b2f4c1e-7a3d-4e58-b6c9-0d1e2f3a4b5c"
    session = ClaudeSession(project).user(f"Revert {commit} for {job}, with {key} or {other}")
    for command in f"git revert {commit}", f"./retry {job}", f"./deploy {key}":
        session.blocks({"type": "tool_use", "name": "Bash", "input": {"command": command}})
    for form in "markdown", "html", "json":
        text = shelf.export(session, form)
        assert f"Revert {commit} for {job}, with [secret] or [secret]" in text
        assert key not in text
        assert session.id in text


def test_several_sessions_make_one_document(project, cli):
    ids = [QwenSession(project).talk(prompt).id for prompt in ("Fix the cart", "Add a coupon")]
    documents = json.loads(cli("export", *ids, "--format", "json").stdout)
    assert [document["sessionId"] for document in documents] == ids
    page = cli("export", *ids, "--format", "html").stdout
    assert (page.count("<h1>"), page.count("<html>")) == (2, 1)
    assert cli("export", *ids).stdout.count("## User") == 2


def test_show_gives_a_part_of_the_dialog(project, cli):
    session = QwenSession(project).talk("one", "two").talk("three", "four")

    def shown(*flags):
        messages = json.loads(cli("show", session.id, "--json", *flags).stdout)["messages"]
        return [message["text"] for message in messages]

    assert shown("--from", "1") == ["two", "three", "four"]
    assert shown("--last", "2") == ["three", "four"]
    assert shown("--from", "3", "--last", "2") == ["four"]
    assert shown("--last", "0") == shown("--from", "9") == []
