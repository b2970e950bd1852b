import pytest

from tests.support.model import TITLE
from tests.vscode.chat import Refused
from tests.vscode.waiting import expect

pytestmark = pytest.mark.editors


def test_a_chat_extension_feeds_renames_lists_and_listens(code, model):
    chat = code.chat
    chat.use_model(model)
    assert chat.feed("api-1") == {"sessionId": "api-1", "titling": "started"}
    expect(code.row(TITLE)).to_contain_text("auto · Editor chat")
    assert chat.call("rename", sessionId="api-1", args="Billing spike")["titleSource"] == "manual"
    expect(code.labels).to_have_text(["Billing spike"])

    [row] = chat.call("list", query="billing")["sessions"]
    assert (row["sessionId"], row["cwd"]) == ("api-1", str(code.folder))
    changes = [change for change in chat.call("titleChanges") if change["sessionId"] == "api-1"]
    assert [change["title"] for change in changes] == [TITLE, "Billing spike"]

    with pytest.raises(Refused) as refusal:
        chat.call("rename", sessionId="nobody", title="x")
    assert (refusal.value.code, refusal.value.data["reason"]) == (-32803, "not_found")
