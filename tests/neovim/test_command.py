import re
import shutil

import pytest

from tests.support.checkout import CHECKOUT

pytestmark = pytest.mark.editors

SUBCOMMANDS = [
    *("cancel", "clear", "continue", "export", "file", "fork", "hide", "install", "line", "model"),
    *("pick", "pin", "recap", "redo", "rename", "resume", "search", "title-all", "undo", "unhide"),
]


def test_completion(nvim):
    for typed, offered in {
        "TitleLsp ": SUBCOMMANDS,
        "silent TitleLsp! ti": ["title-all"],
        "TitleLsp rename -": ["--auto"],
        "TitleLsp rename My Title ": [],
        "TitleLsp search ": ["--reword"],
    }.items():
        assert nvim.lua("vim.fn.getcompletion(..., 'cmdline')", typed) == offered


def test_misuse_is_explained_and_starts_nothing(nvim):
    for line in ("TitleLsp nope", "TitleLsp search", "TitleLsp title-all now"):
        nvim.command(line)
    assert nvim.notices("error") == [
        f"title-lsp: nope is not one of {', '.join(SUBCOMMANDS)}.",
        "title-lsp: Usage: :TitleLsp search {query}",
        "title-lsp: title-all takes only --redo and --stale.",
    ]
    assert nvim.servers() == []


def test_the_help_file_covers_the_plugin_and_its_links_lead_somewhere(home, nvim):
    shutil.copytree(CHECKOUT / "doc", home / "plugin" / "doc")
    nvim.command("helptags ~/plugin/doc | set runtimepath^=~/plugin")
    tags = [f":TitleLsp-{name}" for name in SUBCOMMANDS]
    tags += [f"title-lsp.{name}()" for name in nvim.lua("vim.tbl_keys(require('title-lsp'))")]
    tags += [f"hl-{group}" for group in nvim.lua("vim.fn.getcompletion('TitleLsp', 'highlight')")]
    tags += re.findall(r"\|(\S+)\|", (CHECKOUT / "doc" / "title-lsp.txt").read_text("utf-8"))
    assert [
        tag for tag in tags if tag not in nvim.lua("vim.fn.getcompletion(..., 'help')", tag)
    ] == []
