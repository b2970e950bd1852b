import json
import re
import subprocess

import pytest
from rich.cells import cell_len

from tests.support.qwen import QwenSession
from tests.support.terminal import on_terminal, unstyled

HOSTILE = "[red]x[/red] :smile: [link=http://x]y[/link]"


async def test_json_is_the_servers_result_and_is_complete(cli, serve, project, home):
    for _ in range(105):
        QwenSession(project).talk()
    QwenSession(home / "blog").talk()
    result = json.loads(cli("list", "--json").stdout)
    assert result == await (await serve()).page(scope="workspace", limit=1000)
    assert len(result["sessions"]) == 105
    limited = json.loads(cli("search", "coupon", "cart", "--all", "--json", "--limit", "2").stdout)
    assert (len(limited["sessions"]), limited["total"], "nextCursor" in limited) == (2, 106, True)


def test_pipe_gets_plain_lines(cli, project):
    session = QwenSession(project, time="2026-01-02T03:04:05.000Z").talk("A\tzebra\nhere", "Ok")
    session.title(HOSTILE + "\x1b[2J", "auto")
    line = f"{session.id}\tqwen\t2026-01-02T03:04:05.000Z\tauto\t{HOSTILE}"
    assert cli("list").stdout == line + "\n"
    assert cli("search", "zebra").stdout == line + "\tA zebra here Ok\n"


def test_reader_that_leaves_early_causes_no_traceback(project):
    QwenSession(project).talk()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(["title-lsp", "list"], cwd=project, **pipes) as command:
        command.stdout.close()
        assert command.stderr.read() == b""


@pytest.mark.parametrize("columns", [30, 60, 140])
def test_table_fits_the_terminal_and_dims_auto_titles(project, columns):
    sessions = [
        QwenSession(project).talk().title("排查手机结账页面加载缓慢" * 9, "auto"),
        QwenSession(project).talk().title("Typed 😀 " * 20),
    ]
    output = on_terminal("list", "--all", cwd=project, columns=columns)
    lines = unstyled(output).splitlines()
    assert [cell_len(line) for line in lines] == [columns] * 3
    assert [line[:9] for line in lines[1:]] == [f"{s.id[:8]} " for s in reversed(sessions)]
    assert "\x1b[2m排查" in output
    assert "\x1b[2mTyped" not in output


def test_shortened_ids_stay_unique(project):
    for last in "12":
        session = QwenSession(project).talk()
        session.path.rename(session.path.with_name(f"0123456789{last}{'a' * 21}.jsonl"))
    assert sorted(re.findall(r"012\w+", on_terminal("list", cwd=project))) == [
        "01234567891",
        "01234567892",
    ]


@pytest.mark.parametrize("command", ["list", "search", "show"])
def test_transcript_text_is_never_markup_or_a_terminal_sequence(project, command):
    text = HOSTILE + "\x1b]0;owned\x07"
    session = QwenSession(project).talk("zebra " + text, text).title(text)
    arguments = {"list": [], "search": ["zebra"], "show": [session.id[:8]]}[command]
    output = on_terminal(command, *arguments, cwd=project, columns=200)
    assert unstyled(output).count(HOSTILE) == {"list": 1, "search": 3, "show": 3}[command]
    assert "owned" not in output


def test_empty_list_gives_its_hint_on_standard_error(cli, home):
    def said(*arguments):
        result = cli(*arguments)
        assert (result.returncode, result.stdout) == (0, "")
        return result.stderr

    assert "title-lsp doctor" in said("list")
    session = QwenSession(home / "blog").talk("A zebra")
    assert (
        said("list") == "No sessions in this project. Add --all for 1 session in other folders.\n"
    )
    assert said("find", "giraffe") == "No sessions match in any project.\n"
    assert said("list", "--all", "--agent", "claud").startswith('"claud" is not an agent. Did you')
    cli("hide", session.id)
    assert "1 hidden session. Add --hidden" in said("find", "--all", "zebra")
    assert "1 hidden session. Add --all --hidden" in said("search", "zebra")


def test_mistake_in_the_config_fails_and_an_unknown_key_warns(cli, home):
    config = home / "title-lsp/config.toml"
    config.parent.mkdir()
    config.write_text("writeBack = 3\n")
    result = cli("list")
    assert result.returncode == 1
    assert f"writeBack in {config} must be true or false" in result.stderr
    config.write_text('fast_model = "builtin"\nagents = ["clod"]\n')
    result = cli("list")
    assert result.returncode == 0
    assert ("warning: fast_model" in result.stderr, "'clod'" in result.stderr) == (True, True)


@pytest.mark.parametrize(
    "arguments",
    [["lst"], ["search"], ["list", "--limit", "0"], ["list", "--base-url", "http://127.0.0.1:1"]],
)
def test_usage_error(cli, arguments):
    result = cli(*arguments)
    assert (result.returncode, "usage:" in result.stderr) == (2, True)
