import os
import subprocess

import pytest

from tests.support.qwen import QwenSession

HOSTILE = "Fix $(touch owned) `touch owned`"


def test_help_has_examples_and_the_query_syntax(cli):
    assert cli("help").stdout == cli("--help").stdout
    assert cli("help", "find").stdout == cli("find", "--help").stdout
    assert "title-lsp recap --since monday" in cli("help").stdout
    assert "commit:3f2a9c1" in cli("help", "find").stdout


@pytest.mark.parametrize(("command", "offered"), [("title", True), ("list", False), ("pin", False)])
def test_model_is_offered_only_where_one_is_used(cli, command, offered):
    assert ("--model" in cli("help", command).stdout) == offered


def test_words_that_are_not_a_command_suggest_one(cli):
    result = cli("invoice", "pdf")
    assert (result.returncode, result.stdout) == (2, "")
    assert "title-lsp find invoice pdf" in result.stderr
    assert "Did you mean resume?" in cli("resme").stderr


def completions(project, line, kind="\t"):
    """What real bash offers for `line`, at the first Tab or when it lists the choices."""
    script = """
        eval "$(title-lsp completion bash)"
        COMP_LINE=$1 COMP_POINT=${#1} COMP_TYPE=$2
        _python_argcomplete title-lsp
        printf '%s\\n' "${COMPREPLY[@]}"
    """
    command = ["bash", "-c", script, "bash", line, str(ord(kind))]
    output = subprocess.check_output(command, cwd=project, text=True, env=os.environ)
    return sorted(map(str.strip, output.splitlines()))


def test_bash_completes_commands_and_shows_ids_beside_their_labels(project):
    cart = QwenSession(project).talk().title("Cart rounding")
    other = QwenSession(project).talk().title(HOSTILE)
    assert completions(project, "title-lsp unp") == ["unpin"]
    assert completions(project, "title-lsp list --agent cod") == ["codex"]
    assert completions(project, f"title-lsp show {cart.id[:30]}") == [cart.id]
    assert completions(project, "title-lsp resume ") == sorted([cart.id, other.id])
    assert completions(project, "title-lsp resume ", "?") == sorted(
        [f"{cart.id}  Cart rounding", f"{other.id}  {HOSTILE}"]
    )
    assert not (project / "owned").exists()
