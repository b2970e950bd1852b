import tomllib

import pytest

from tests.providers.agents import install_stand_ins, last_call
from tests.support.model import TITLE, Reply, failing
from tests.support.qwen import QwenSession
from tests.support.terminal import on_terminal

OLD = '# Mine\nfastModel = "compatible:old"\nbaseUrl = "http://127.0.0.1:9"\napiKeyEnv = "OLD"\n'


@pytest.fixture
def config(home):
    (home / "title-lsp").mkdir()
    (file := home / "title-lsp" / "config.toml").write_text(OLD)
    return file


def test_after_a_choice_that_fails_an_installed_agent_is_tried_and_saved(config, project):
    install_stand_ins("codex", "qwen")
    shown = on_terminal("setup", cwd=project, typed="agent:qwen\n99\n1\n\n\n\n")
    assert "agent:claude" not in shown
    for words in ("has no fast model", "numbers go from 1", "allowance", TITLE, "apiKeyEnv"):
        assert words in shown
    assert "title-lsp mcp install" in shown
    assert last_call()["name"] == "codex"
    assert config.read_text() == '# Mine\nfastModel = "agent:codex"\n'


def test_a_local_server_offers_its_models_and_gets_no_old_key(cli, config, model, monkeypatch):
    def list_models(handler):
        assert handler.path == "/v1/models"
        handler._send(Reply({"data": [{"id": "big:70b"}, {"id": "tiny:1b"}]}))

    monkeypatch.setattr(model._server.RequestHandlerClass, "do_GET", list_models, raising=False)
    done = cli("setup", stdin=f"ollama\n{model.url}\n2\n", env={"OLD": "dummy"})
    assert (done.returncode, done.stderr) == (0, "")
    [call] = model.calls
    assert (call.body["model"], call.headers.get("authorization")) == ("tiny:1b", None)
    saved = tomllib.loads(config.read_text())
    assert saved == {"fastModel": "ollama:tiny:1b", "baseUrl": model.url}


def test_only_a_model_that_works_is_saved_and_its_endpoint_keeps_its_key(cli, config, model):
    config.write_text(before := OLD.replace("http://127.0.0.1:9", model.url))
    flags = ("setup", "--model", "compatible:new", "--base-url", model.url)
    model.script = [failing(404, "no such model")]
    done = cli(*flags, env={"OLD": "dummy"})
    assert (done.returncode, "no such model" in done.stderr) == (1, True)
    assert (cli("setup").returncode, config.read_text()) == (1, before)

    done = cli(*flags, env={"OLD": "dummy", "TITLE_LSP_FAST_MODEL": "builtin"})
    assert (done.returncode, "TITLE_LSP_FAST_MODEL is set" in done.stderr) == (0, True)
    assert model.calls[1].headers["authorization"] == "Bearer dummy"
    assert config.read_text() == before.replace(":old", ":new")


def test_another_model_of_the_same_provider_keeps_the_saved_url(cli, config, model):
    config.write_text(before := OLD.replace("http://127.0.0.1:9", model.url))
    assert cli("setup", "--model", "compatible:new", env={"OLD": "dummy"}).returncode == 0
    assert model.calls[0].headers["authorization"] == "Bearer dummy"
    assert config.read_text() == before.replace(":old", ":new")


def test_a_providers_url_is_remembered_after_another_choice(cli, config, model):
    def setup(*arguments, **options):
        assert cli("setup", *arguments, **options).returncode == 0
        return tomllib.loads(config.read_text())

    for provider in ("compatible", "vllm"):
        setup("--model", f"{provider}:old", "--base-url", model.url)
    assert setup("--model", "builtin") == {"fastModel": "builtin"}
    assert setup("--model", "compatible:new")["baseUrl"] == model.url
    assert f"Its URL [{model.url}]" in cli("setup", stdin="vllm:new\n").stdout
    assert setup(stdin="vllm:new\n\n") == {"fastModel": "vllm:new", "baseUrl": model.url}


def test_it_asks_about_keeping_and_refreshing_and_defaults_to_what_is_set(cli, config, project):
    session = QwenSession(project).talk()
    done = cli("setup", stdin="builtin\nperhaps\nyes\nY\n")
    assert "adds nothing" in done.stdout
    saved = {"fastModel": "builtin", "keep": "all", "refreshTitles": True}
    assert tomllib.loads(config.read_text()) == saved
    session.path.unlink()
    assert cli("show", session.id).returncode == 0

    for answers, changes in [("", {}), ("\n\n", {}), ("no\n", {"keep": "pinned"})]:
        assert cli("setup", stdin=f"builtin\n{answers}").returncode == 0
        assert tomllib.loads(config.read_text()) == saved | changes
