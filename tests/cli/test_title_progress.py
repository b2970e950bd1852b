from tests.support.codex import CodexSession, install_codex
from tests.support.terminal import on_terminal, unstyled


def test_a_warning_gets_a_line_of_its_own_above_the_bar(project, model):
    install_codex("refuses")
    CodexSession(project).talk()
    flags = "--model", model.settings["fastModel"], "--base-url", model.url
    lines = unstyled(on_terminal("title", "--yes", *flags, cwd=project)).split("\r\n")
    # What a carriage return is followed by overwrites what came before it.
    [warning] = [line.rpartition("\r")[2] for line in lines if "The title of" in line]
    assert warning.startswith("title-lsp: The title of")
    assert any("Titling" in line and "1/1" in line for line in lines)
