import pytest

from tests.neovim.editor import PREVIEW
from tests.support.client import EXCHANGE
from tests.support.model import TITLE, failing, titled
from tests.support.qwen import QwenSession, titles

pytestmark = pytest.mark.editors


@pytest.fixture
def session(project, model, nvim):
    """A session with the sidebar's cursor on it."""
    session = QwenSession(project).talk().title("Old name", "auto")
    nvim.setup(settings=model.settings)
    nvim.open_on("Old name")
    return session


def stored(session):
    return tuple(titles(session.path)[-1].values())


def test_each_form_of_the_command(session, model, nvim):
    model.script = [titled("coupon-rounding"), titled(TITLE)]
    for args, title, source, group in [
        ('Billing | "spike" \\d', 'Billing | "spike" \\d', "manual", "TitleLspTitle"),
        ("", "coupon-rounding", "manual", "TitleLspTitle"),
        ("--auto", TITLE, "auto", "TitleLspAuto"),
        ("-- --literal", "--literal", "manual", "TitleLspTitle"),
    ]:
        nvim.command(f"TitleLsp rename {args}")
        nvim.notice(f'Renamed to "{title}".')
        nvim.row(title)
        assert nvim.highlights() == {title: group}
        assert stored(session) == (title, source)


def test_the_keys_rename_by_hand_and_with_the_model(session, model, nvim):
    nvim.keys("r, amended<CR>")
    nvim.notice("Old name, amended")
    nvim.keys("r<C-u>--auto<CR>")
    nvim.notice('"--auto"')
    nvim.keys("r<C-u>Abandoned<Esc>a")
    assert nvim.menu()["prompt"] == 'Replace the typed name "--auto" with an auto title?'
    nvim.choose(2)
    nvim.keys("a")
    nvim.menu()
    assert model.calls == []
    nvim.choose(1)
    nvim.notice(TITLE)
    assert [title["customTitle"] for title in titles(session.path)] == [
        "Old name",
        "Old name, amended",
        "--auto",
        TITLE,
    ]
    nvim.keys("u")
    nvim.notice('Back to "--auto".')
    assert stored(session) == ("--auto", "manual")
    nvim.keys("C")
    nvim.notice('Cleared "--auto".')
    nvim.row("~ ")


def test_errors_appear_once_in_the_servers_words(session, model, nvim):
    model.script = [failing(500, "the model is on fire")]
    nvim.command("TitleLsp rename --force")
    nvim.notice("Unknown flag --force. Usage:")
    nvim.keys("a")
    nvim.notice("the model is on fire")
    nvim.setup()
    nvim.keys("a")
    nvim.notice("No fast model is set.")
    assert len(nvim.notices("error")) == len(nvim.notices()) == 3
    assert stored(session) == ("Old name", "auto")


def test_cancel_closes_the_models_socket_and_keeps_the_title(session, model, nvim):
    model.holding = True
    nvim.keys("a")
    call = model.wait_for_call()
    assert nvim.row("Old name").startswith("…")
    nvim.keys("x")
    assert call.hung_up.wait(60)
    nvim.until(lambda: nvim.row("Old name").startswith(" "))
    assert nvim.notices() == ["title-lsp: Cancelled."]
    assert stored(session) == ("Old name", "auto")


def test_a_key_pressed_twice_makes_one_title(session, model, nvim):
    model.holding = True
    nvim.keys("aa")
    model.wait_for_call()
    nvim.call("list")
    model.release_all()
    nvim.row(TITLE)
    nvim.notice("Renamed")
    assert (len(model.calls), nvim.notices()) == (1, [f'title-lsp: Renamed to "{TITLE}".'])


def test_errors_give_advice_for_neovim(session, nvim):
    nvim.setup()
    nvim.keys("a")
    assert nvim.notice("No fast model is set.").endswith(". :TitleLsp model chooses a model.")
    assert "title-lsp setup" not in nvim.notices()[-1]
    nvim.lua("vim.ui.input = function(_, answer) Answer = answer end")
    nvim.keys("r")
    session.path.unlink()
    nvim.lua("Answer('Too late')")
    nvim.notice("The session no longer exists")


def test_typing_over_a_pending_rename_is_no_error(session, model, nvim):
    model.holding = True
    nvim.keys("a")
    model.wait_for_call()
    nvim.command("TitleLsp rename Mine")
    nvim.until(lambda: nvim.row("Mine").startswith(" "))
    assert nvim.notices() == ['title-lsp: Renamed to "Mine".']


def test_outside_the_sidebar_it_asks_which_session(project, nvim):
    session = QwenSession(project).talk()
    session.register()
    nvim.command("TitleLsp rename Chosen")
    assert nvim.menu()["prompt"] == "Rename which session?"
    nvim.choose(1)
    nvim.notice('Renamed to "Chosen" (not in the agent\'s own list: ')
    assert titles(session.path) == []


def test_one_id_in_two_agents_is_two_sessions(project, nvim):
    nvim.call("turn", sessionId=(qwen := QwenSession(project, headless=True)).id, messages=EXCHANGE)
    nvim.call("rename", sessionId=qwen.id, agent="editor", title="From the editor")
    qwen.talk("Why so slow?", "Big pictures.").title("From Qwen")
    nvim.command("TitleLsp")
    nvim.until(lambda: ["Qwen" in line for line in nvim.sidebar()] == [True, False])
    for row, reply, title in [("1G", "Big pictures.", "One"), ("2G", EXCHANGE[1]["text"], "Two")]:
        nvim.keys(f"{row}p")
        nvim.until(lambda reply=reply: reply in nvim.preview())
        nvim.command(f"TitleLsp rename {title}")
        nvim.until(lambda title=title: nvim.winbar(PREVIEW).strip() == title)
    listed = {row["agent"]: row["title"] for row in nvim.call("list")["sessions"]}
    assert listed == {"qwen": "One", "editor": "Two"}
