"""Sessions that the real Kilo 7.7.7 recorded."""

import json
import os

from tests.support.homes import install_home
from tests.support.stores import stored
from title_lsp.agents.host.parent_agent import innermost_agent
from title_lsp.session import Title

DATABASE = ".local/share/kilo/kilo.db"


def test_recorded_session_is_read_titled_and_resumed(home):
    expected, _ = install_home(home, "kilo")
    session = stored("kilo")[expected["id"]]
    assert stored("opencode") == {}
    assert (session.summary.cwd, session.said[0][1]) == (expected["cwd"], expected["firstPrompt"])
    assert [role for role, _ in session.said] == ["user", "file", "command", "commit", "assistant"]
    assert session.retitle(Title("Walrus notes", "manual")).summary.title.text == "Walrus notes"
    assert session.source.launch(session.handle, "/") == (["kilo", "--session", expected["id"]], {})


def test_other_databases_are_found(home):
    install_home(home, "kilo")
    channel = (home / DATABASE).rename((home / DATABASE).with_name("opencode-local.db"))
    session, _ = stored("kilo").values()
    assert session.source.launch(session.handle, "/").env["KILO_DB"] == str(channel)
    os.environ["KILO_DB"] = str(channel.rename(home / "other.db"))
    assert len(stored("kilo")) == 2


def test_pinned_session_is_kept_after_kilo_loses_it(home, cli):
    expected, _ = install_home(home, "kilo")
    assert cli("pin", expected["id"]).returncode == 0
    (home / DATABASE).unlink()
    [row] = json.loads(cli("find", "walrus", "--all", "--json").stdout)["sessions"]
    assert (row["agent"], row["kept"]) == ("kilo", True)
    assert "All is well with the walrus." in cli("show", expected["id"]).stdout


def test_kilo_is_the_parent_agent_although_it_sets_opencodes_variable(monkeypatch):
    for name in ("KILO", "KILO_PID", "OPENCODE"):
        monkeypatch.setenv(name, "1")
    assert innermost_agent().agent == "kilo"
