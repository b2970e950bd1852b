import os

import pytest

from title_lsp.settings import Settings, load_settings

UNREAD = Settings(auto_title=False, write_back=False)


@pytest.fixture
def config(home):
    return home / "config.toml"


def test_stronger_layers_win_key_by_key(config):
    config.write_text('language = "German"\ntimeoutSeconds = 5\nagents = ["qwen"]\n')
    os.environ.update(TITLE_LSP_TIMEOUT_SECONDS="7.5", TITLE_LSP_WRITE_BACK="false")
    loaded = load_settings(config, {"language": "French", "fastModel": "", "agents": None})
    assert loaded.settings == Settings(
        language="French", timeout_seconds=7.5, write_back=False, agents=("qwen",)
    )
    assert loaded.origins == {
        "language": "the editor",
        "timeoutSeconds": "the environment",
        "writeBack": "the environment",
        "agents": str(config),
    }


def test_key_never_meets_another_layers_host(config):
    config.write_text('fastModel = "openai:a"\napiKeyEnv = "KEY"\n[extraBody]\nuser = "x"\n')
    os.environ["TITLE_LSP_BASE_URL"] = "http://127.0.0.1:1"
    loaded = load_settings(config, {"apiKey": "k"})
    assert loaded.settings == Settings("openai:a", api_key_env="KEY", extra_body={"user": "x"})
    assert [warning.split()[0] for warning in loaded.warnings] == ["baseUrl", "apiKey"]

    os.environ["TITLE_LSP_FAST_MODEL"] = "compatible:b"
    assert load_settings(config).settings == Settings("compatible:b", "http://127.0.0.1:1")


def test_key_is_taken_only_from_the_editor_and_never_shown(config):
    config.write_text('fastModel = "openai:a"\napiKey = "hunter2"\n')
    assert "hunter2" not in str(loaded := load_settings(config))
    assert loaded.settings.api_key is None
    loaded = load_settings(config, {"fastModel": "openai:a", "apiKey": "hunter2"})
    assert (loaded.settings.api_key, "hunter2" in str(loaded)) == ("hunter2", False)


def test_file_saved_on_windows_reads_like_a_clean_one(config):
    config.write_bytes(b'\xef\xbb\xbf\r\nfastModel = "builtin"\r\n\r\n')
    assert load_settings(config)[::2] == (Settings("builtin"), [])


@pytest.mark.parametrize(
    ("line", "named", "expected"),
    [
        ('writeBack = "no"', "writeBack", Settings("openai:a", write_back=False)),
        ("autoTitle = 0", "autoTitle", Settings("openai:a", auto_title=False)),
        ('baseUrl = "localhost"', "baseUrl", Settings()),
        ("extraBody = {at = 2026-01-01}", "extraBody", Settings()),
        ("timeoutSeconds = nan", "timeoutSeconds", Settings("openai:a")),
        ("agents = [1]", "agents", Settings("openai:a")),
        ('timeoutSeconds = "12.5"', "above 0, without quotes.", Settings("openai:a")),
        ('timeoutSeconds = "soon"', "above 0.", Settings("openai:a")),
        ('writeBack = "true"', "without quotes", Settings("openai:a", write_back=False)),
        ("oops", "line 2", UNREAD),
        ("```", "not valid TOML", UNREAD),
        ("autoTitle =\xa0true", "no-break space", UNREAD),
        ("[extraBody]\ntop_k = 20\nwriteBack = false", "writeBack is inside [extraBody]", UNREAD),
        ("[titleLsp]\nautoTitle = false", "autoTitle is inside [titleLsp]", UNREAD),
    ],
)
def test_mistake_is_named_and_read_in_the_way_that_does_least(config, line, named, expected):
    config.write_text(f'fastModel = "openai:a"\n{line}\n', "utf-8")
    loaded = load_settings(config)
    [mistake] = loaded.mistakes
    assert named in mistake
    assert str(config) in mistake
    assert loaded.settings == expected


def test_link_to_a_missing_file_is_a_mistake_and_no_file_is_none(config):
    assert load_settings(config)[::2] == (Settings(), [])
    config.symlink_to("dotfiles/title-lsp.toml")
    loaded = load_settings(config)
    assert (loaded.settings, len(loaded.mistakes)) == (UNREAD, 1)


@pytest.mark.parametrize(
    ("config", "variables", "switches"),
    [
        ("", {"TITLE_LSP_DISABLE_AUTO_TITLE": "yes"}, (False, True)),
        ("", {"QWEN_DISABLE_AUTO_TITLE": "please"}, (False, True)),
        ("", {"TITLE_LSP_DISABLE_AUTO_TITLE": "no"}, (True, True)),
        ("", {"TITLE_LSP_WRITEBACK": "off", "TITLE_LSP_DISABLE_AUTOTITLE": "1"}, (False, False)),
        ("writeback = false", {}, (True, False)),
        ("auto_titles = 'no'\nwrite-back = 0", {}, (False, False)),
        ("disableAutoTitle = true", {}, (False, True)),
        ("writeback = true\ndisableAutoTitle = false", {}, (True, True)),
    ],
)
def test_off_switch_that_is_nearly_right_is_off(home, config, variables, switches):
    (home / "config.toml").write_text(config)
    os.environ.update(variables)
    settings = load_settings(home / "config.toml").settings
    assert (settings.auto_title, settings.write_back) == switches
