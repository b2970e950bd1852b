import pytest

from tests.support.model import TITLE, failing
from tests.support.qwen import PROMPT, QwenSession
from tests.vscode.waiting import expect, until
from tests.vscode.workbench import press

pytestmark = pytest.mark.editors

KEY = "sk-test-4f9c2a7e1b"


def test_no_fast_model_offers_the_choice_and_the_builtin_titler_works(code):
    QwenSession(code.folder).title("Old name", "auto").talk("Add a retry to the refund webhook")
    code.use_row_action("Old name", "Rename session (auto)")
    refusal = code.notification("No fast model is set.")
    expect(refusal).not_to_contain_text("fastModel")
    press(refusal, "Choose fast model")
    expect(code.choices.filter(has_text="Ollama")).to_contain_text("localhost:11434")
    expect(code.choices.filter(has_text="Built-in")).to_contain_text("adds nothing to a label")
    code.choose("Built-in titler")
    expect(code.notification("The built-in titler is chosen.")).to_be_visible()

    code.use_row_action("Old name", "Rename session (auto)")
    expect(code.rows).to_contain_text(["refund webhook"])


def test_installed_agents_and_the_editors_models_lead_and_the_latter_make_titles(code, home):
    (home / "bin").mkdir()
    (home / "bin" / "codex").touch(0o755)
    code.chat.call("provideModels", title=TITLE)
    QwenSession(code.folder).title("Old name", "auto").talk()
    code.run("Choose fast model")
    expect(code.choice_labels).to_contain_text(
        ["Codex", "own agent", "Scripted mini", "Scripted large", "Built-in titler"]
    )
    expect(code.choices.locator(".label-name", has_text="Claude Code")).to_have_count(0)
    code.choose("Scripted large (tests)")
    expect(code.dialog).to_contain_text(f"It called a sample “{TITLE}”")
    press(code.dialog, "Use this model")
    expect(code.notification("Titles now come from editor:tests/large.")).to_be_visible()

    code.use_row_action("Old name", "Rename session (auto)")
    expect(code.row(TITLE)).to_be_visible()
    last = code.chat.call("asked")[-1]
    assert last["id"] == "large"
    assert PROMPT in last["texts"][-1]
    code.run("Choose fast model")
    expect(code.choices.filter(has_text="current")).to_contain_text("Scripted large")


def test_an_endpoint_is_tried_and_its_key_is_sent_only_there(code, home, model, other_model):
    session = QwenSession(code.folder).title("Old name", "auto").talk()
    model.script = [failing(401, "Incorrect API key")]
    code.run("Choose fast model")
    code.input.fill("OpenAI")
    code.choose("OpenAI")
    code.answer("The model's name", "small")
    code.answer("The endpoint's URL", model.url)
    code.answer("The API key for 127.0.0.1", "sk-wrong")
    refusal = code.notification("openai:small did not work, and was not saved.")
    expect(refusal).to_contain_text("Incorrect API key")
    assert "titleLsp.fastModel" not in code.host.machine_settings()

    press(refusal, "Choose fast model")
    expect(code.picker).to_contain_text("Built-in titler")
    code.input.fill("OpenAI")
    code.choose("OpenAI")
    for kept in ("small", model.url):
        expect(code.input).to_have_value(kept)
        code.keyboard.press("Enter")
    code.answer("The API key for 127.0.0.1", KEY)
    expect(code.dialog).to_contain_text("127.0.0.1")
    press(code.dialog, "Use this model")
    expect(code.notification("Titles now come from openai:small")).to_be_visible()
    expect(code.notifications).to_have_count(1)

    code.use_row_action("Old name", "Rename session (auto)")
    expect(code.row(TITLE)).to_be_visible()
    assert model.calls[-1].headers["authorization"] == f"Bearer {KEY}"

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


def test_an_earlier_provider_keeps_its_url_and_the_trace_has_no_secret(code, model):
    secrets = {"user": "in-url-7f3a", "body": "in-body-91bc", "args": "in-args-55de"}
    url = f"{model.url}?token={secrets['user']}"
    QwenSession(code.folder).talk(f"Use the key {KEY}").title("Coupons")
    code.chat.call("configure", **{"titleLsp.trace.server": "verbose"})
    code.set_log_level("Trace")
    try:
        code.chat.configure(fastModel="builtin", baseUrl=url, extraBody={"x": secrets["body"]})
        code.chat.configure(fastModel="vllm:small", resumeArgs={"qwen": [secrets["args"]]})
        code.row("Coupons").click()
        expect(code.document).to_contain_text(KEY)
        code.run("Choose fast model")
        code.choose("Built-in titler")
        expect(code.notification("The built-in titler is chosen.")).to_be_visible()
        assert "titleLsp.baseUrl" not in code.host.machine_settings()

        code.run("Choose fast model")
        code.input.fill("vLLM")
        code.choose("vLLM")
        for kept in ("small", url):
            expect(code.input).to_have_value(kept)
            code.keyboard.press("Enter")
        code.answer("The API key for 127.0.0.1", KEY)
        press(code.dialog, "Use this model")
        expect(code.notification("Titles now come from vllm:small")).to_be_visible()
        assert code.host.machine_settings()["titleLsp.extraBody"] == {"x": secrets["body"]}
        code.chat.execute("titleLsp.restartServer")
        until(lambda: "Sending request 'initialize" in code.host.log())
    finally:
        code.set_log_level("Info")
        code.chat.call("configure", **{"titleLsp.trace.server": None})
    log = code.host.log()
    assert '"fastModel":"vllm:small"' in log
    assert [secret for secret in (KEY, *secrets.values()) if secret in log] == []


def test_a_url_that_setup_saved_is_offered(code, cli, model):
    assert cli("setup", "--model", "lmstudio:small", "--base-url", model.url).returncode == 0
    code.run("Choose fast model")
    expect(code.picker).to_contain_text("Built-in titler")
    code.input.fill("LM Studio")
    code.choose("LM Studio")
    code.answer("The model's name", "large")
    expect(code.input).to_have_value(model.url)


def test_only_settings_that_the_user_set_override_config_toml(code, home):
    (home / "title-lsp" / "config.toml").write_text('fastModel = "builtin"\nautoTitle = false\n')
    code.chat.execute("titleLsp.restartServer")
    assert code.chat.feed("first")["titling"] == "disabled"
    code.chat.configure(autoTitle=True)
    assert code.chat.feed("second")["titling"] == "started"
    code.chat.configure(autoTitle=None)
    assert code.chat.feed("third")["titling"] == "disabled"
