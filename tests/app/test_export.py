import json
import re
from html.parser import HTMLParser

from tests.support.qwen import QwenSession

KEY = "sk-" + "Zq7Lm2Xw9Rt4Vb8Nc3Kd6Hf1"
HOSTILE = (
    '<script>alert(1)</script> <img src="http://x/a.png"> ![a](http://x/b.png) '
    "[b](javascript:alert(1)) <http://x/c> **bold**\n\n```sh\nleft open"
)


def test_formats_hold_the_dialog_and_mask_secrets(shelf, project, cli):
    session = QwenSession(project).talk(f"Use {KEY}", HOSTILE).talk("Next", "Done")
    session.title("<b>Name</b> [x](y)")
    exported = {
        form: shelf.call("export", session, form)["text"] for form in ("markdown", "html", "json")
    }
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
