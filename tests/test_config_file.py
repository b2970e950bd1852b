import tomllib
from functools import partial

import pytest

from title_lsp.config_file import MODEL_KEYS, save_settings, saved_model
from title_lsp.errors import Failure

save_model = partial(save_settings, remove=MODEL_KEYS)

BEFORE = """\
# Titles
fastModel = "compatible:old"  # at work
baseUrl = "https://llm.example.com/#v1"  # ask Ann
apiKeyEnv = 'WORK_KEY'

language = "German"

[extraBody]
top_k = 1

# Second account
[homes]
claude = ["~/.claude-work"]
"""
AFTER = """\
# Titles
fastModel = "agent:claude"  # at work
# ask Ann

language = "German"

# Second account
[homes]
claude = ["~/.claude-work"]
"""


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_the_old_endpoint_goes_and_every_comment_stays(home, start, end):
    (real := home / "dotfiles.toml").write_bytes((start + BEFORE.replace("\n", end)).encode())
    real.chmod(0o640)
    (link := home / "config.toml").symlink_to(real)
    save_model(link, {"fastModel": "agent:claude"})
    assert real.read_bytes().decode() == start + AFTER.replace("\n", end)
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)


def test_what_does_not_change_is_not_rewritten(home):
    (file := home / "config.toml").write_text(BEFORE)
    save_model(file, saved_model(file) | {"fastModel": "compatible:new"})
    assert file.read_text() == BEFORE.replace(":old", ":new")


@pytest.mark.parametrize(
    ("before", "others"),
    [
        (None, {}),
        ("# Nothing yet", {}),
        ("autoTitle = false", {"autoTitle": False}),
        ("[homes]\nclaude = []", {"homes": {"claude": []}}),
        ("homes.claude = []\n[resumeArgs]", {"homes": {"claude": []}, "resumeArgs": {}}),
        ("extraBody.a = 1\nsymbols = true\nextraBody.b.c = 2", {"symbols": True}),
        ("[extraBody]\na = 1\n[homes]\n[extraBody.b]\nc = 2", {"homes": {}}),
        ("extraBody = { a = 1 }\napiKeyEnv = 'OLD'", {}),
    ],
)
def test_new_keys_land_outside_any_table(home, before, others):
    file = home / "new" / "config.toml"
    if before is not None:
        file.parent.mkdir()
        file.write_text(before)
    model = {"fastModel": 'ollama:a"b', "baseUrl": "http://127.0.0.1:9"}
    save_model(file, model)
    assert tomllib.loads(file.read_text()) == model | others


@pytest.mark.parametrize("content", [b"fastModel = builtin", b"a = 1\na = 2", b"# \xff"])
def test_a_file_that_cannot_be_read_is_left_alone(home, content):
    (file := home / "config.toml").write_bytes(content)
    with pytest.raises(Failure, match=r"config\.toml"):
        save_model(file, {"fastModel": "builtin"})
    assert file.read_bytes() == content
