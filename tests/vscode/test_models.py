import pytest

from tests.support.model import TITLE
from tests.support.qwen import QwenSession
from tests.vscode.waiting import expect
from tests.vscode.workbench import press

pytestmark = pytest.mark.editors

KEY = "sk-test-4f9c2a7e1b"


def test_no_fast_model_offers_the_choice_and_the_builtin_titler_works(code):
    QwenSession(code.folder).title("Old name").talk("Add a retry to the refund webhook")
    code.use_row_action("Old name", "Rename session (auto)")
    press(code.notification("fastModel"), "Choose fast model")
    expect(code.choices.filter(has_text="Ollama")).to_contain_text("go to localhost:11434")
    code.choose("Built-in titler")
    expect(code.notification("nothing is sent anywhere")).to_be_visible()

    code.use_row_action("Old name", "Rename session (auto)")
    expect(code.rows).to_contain_text(["refund webhook"])
    expect(code.rows).to_contain_text(["auto"])


def test_a_chosen_endpoints_key_is_kept_secret_and_sent_only_there(code, home, model, other_model):
    session = QwenSession(code.folder).title("Old name").talk()
    code.run("Choose fast model")
    code.choose("OpenAI")
    code.answer("The model's name", "small")
    code.answer("The endpoint's URL", model.url)
    code.answer("The API key for 127.0.0.1", KEY)
    expect(code.dialog).to_contain_text("of what you and the assistant wrote go to 127.0.0.1")
    press(code.dialog, "Use this model")
    expect(code.notification("Titles now come from openai:small")).to_be_visible()
    expect(code.notifications).to_have_count(1)

    code.use_row_action("Old name", "Rename session (auto)")
    expect(code.row(TITLE)).to_be_visible()
    assert model.calls[0].headers["authorization"] == f"Bearer {KEY}"

    code.chat.configure(baseUrl=other_model.url, fastModel="vllm:small")
    code.chat.call("rename", sessionId=session.id, auto=True)
    assert "authorization" not in other_model.calls[0].headers
    code.chat.configure(fastModel="openai:small")
    code.use_row_action(TITLE, "Rename session (auto)")
    expect(code.notification("OPENAI_API_KEY")).to_be_visible()
    assert len(other_model.calls) == 1

    files = [path for root in (home, code.host.home) for path in root.rglob("*") if path.is_file()]
    assert any(path.name == "title-lsp.log" for path in files)
    assert [path for path in files if KEY.encode() in path.read_bytes()] == []


def test_only_settings_that_the_user_set_override_config_toml(code, home):
    (home / "title-lsp" / "config.toml").write_text('fastModel = "builtin"\nautoTitle = false\n')
    code.chat.execute("titleLsp.restartServer")
    assert code.chat.feed("first")["titling"] == "disabled"
    code.chat.configure(autoTitle=True)
    assert code.chat.feed("second")["titling"] == "started"
    code.chat.configure(autoTitle=None)
    assert code.chat.feed("third")["titling"] == "disabled"
