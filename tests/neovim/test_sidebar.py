import json
import os
from datetime import UTC, datetime, timedelta

import pytest

from tests.neovim.editor import PREVIEW
from tests.support.claude import ClaudeSession
from tests.support.model import TITLE
from tests.support.qwen import QwenSession
from tests.support.recorded import EXPECTED, install_recorded

pytestmark = pytest.mark.editors


def ago(**span):
    return (datetime.now(UTC) - timedelta(**span)).strftime("%Y-%m-%dT%H:%M:%S.000Z")


def test_rows_are_dim_unless_a_person_named_them(project, nvim):
    QwenSession(project).talk().title("Typed name", "manual")
    QwenSession(project).talk().title("Guessed name", "auto")
    QwenSession(project).talk().title("Name of unknown source", None)
    QwenSession(project).talk("Fix the login form")
    nvim.command("TitleLsp")
    nvim.until(lambda: "4 sessions" in nvim.winbar() and len(nvim.sidebar()) == 4)

    [untitled] = [line for line in nvim.sidebar() if line.startswith("~ ")]
    assert "login form" in untitled
    assert nvim.highlights() == {
        "Typed name": "TitleLspTitle",
        "Guessed name": "TitleLspAuto",
        "Name of unknown source": "TitleLspTitle",
        untitled[2:].split("  ")[0]: "TitleLspUntitled",
    }
    nvim.command("colorscheme habamax")
    colour = "vim.api.nvim_get_hl(0, { name = ..., link = false }).fg"
    assert nvim.lua(colour, "TitleLspAuto") == nvim.lua(colour, "Comment")
    assert nvim.lua(colour, "TitleLspUntitled") == nvim.lua(colour, "Comment")
    assert nvim.lua(colour, "TitleLspTitle") != nvim.lua(colour, "Comment")


def test_sessions_of_all_four_agents_are_listed(home, nvim):
    for folder in (".qwen", ".claude", ".codex", ".gemini"):
        install_recorded(home, folder)
    nvim.setup(width=80)
    nvim.command("TitleLsp")
    nvim.row("No sessions yet")
    nvim.keys("S")

    titled = {(row["title"], row["agent"]) for row in EXPECTED if row["title"]}
    assert {agent for _, agent in titled} == {"qwen", "claude", "codex", "gemini"}
    nvim.until(
        lambda: titled <= {(line[2:].split("  ")[0], line.split()[-2]) for line in nvim.sidebar()}
    )
    assert "All folders" in nvim.winbar()


def test_all_folders_shows_projects_that_can_be_told_apart(home, nvim):
    for folder in ("a/api", "b/api", "blog"):
        QwenSession(home / folder).talk().title("Some work")
    nvim.command("TitleLsp!")
    nvim.until(
        lambda: [line.split()[2:3] for line in nvim.sidebar()] == [["blog"], ["b/api"], ["a/api"]]
    )


def test_rows_show_branch_turns_project_fork_and_waiting(home, nvim):
    repository = home / "cli"
    parent = QwenSession(repository / ".worktrees" / "1").talk().talk().title("Parent")
    fork = QwenSession(repository)
    message = {"role": "user", "parts": [{"text": "Round the totals"}]}
    fork.add("user", message=message, forkedFrom={"sessionId": parent.id}).talk().title("Child")
    asking = ClaudeSession(home / "blog").user().assistant().manual_title("Asking")
    entry = {"pid": os.getpid(), "sessionId": asking.id, "status": "waiting"}
    asking.register().write_text(json.dumps(entry))
    nvim.command("TitleLsp!")
    nvim.until(
        lambda: (
            [line.split()[:-1] for line in nvim.sidebar()]
            == [
                ["◆", "Asking", "blog", "claude"],
                ["↳", "Child", "cli", "qwen"],
                ["Parent", "cli", "qwen"],
            ]
        )
    )
    assert nvim.facts() == ["waiting · 1 turn · main", "fork · 2 turns · main", "2 turns · main"]
    nvim.keys("sis:waiting<CR>")
    nvim.until(lambda: nvim.labels() == ["Asking"])
    nvim.setup(compact=True)
    nvim.keys("R")
    nvim.until(lambda: nvim.facts() == [])


def test_pin_hide_undo_and_export(project, nvim):
    QwenSession(project).talk().title("Older")
    QwenSession(project).talk().title("Newer")

    def until_listed(*labels):
        nvim.until(lambda: tuple(nvim.labels()) == labels)

    nvim.command("TitleLsp")
    until_listed("Newer", "Older")
    nvim.keys("2GP")
    until_listed("★ Older", "Newer")
    nvim.keys("2GD")
    nvim.notice('Hid "Newer".')
    until_listed("★ Older")
    nvim.keys("g.")
    until_listed("Newer")
    assert "hidden" in nvim.winbar()
    nvim.keys("g.u")
    until_listed("★ Older", "Newer")

    page = project / "page.html"
    page.write_text("Mine")
    nvim.keys("1G")
    nvim.command("TitleLsp export page.html")
    assert nvim.menu()["prompt"] == "Overwrite page.html?"
    assert page.read_text() == "Mine"
    nvim.choose(1)
    nvim.notice('Exported "Older" to page.html.')
    assert "<h1>Older</h1>" in page.read_text("utf-8")


def test_wide_characters_line_up_at_any_width(project, nvim):
    for title in ("Plain", "排查结账页面" * 8, "a" + "排查" * 20, "Cafe\u0301 👩‍💻 " * 12):
        QwenSession(project).talk().title(title)
    nvim.command("TitleLsp")

    def cells_before_agent():
        lines = [line.partition("qwen")[0] for line in nvim.sidebar()]
        return nvim.lua("vim.tbl_map(vim.fn.strwidth, ...)", lines)

    nvim.until(lambda: cells_before_agent() == [38] * 4)
    nvim.command("vertical resize 31")
    nvim.until(lambda: cells_before_agent() == [21] * 4)


def test_a_narrow_screen_is_shared_and_long_text_is_cut_where_it_matters_least(project, nvim):
    title = "Start of a title that is much too long for a narrow screen"
    reply = "Unfortunately the uncompressed promotional photographs became enormous thumbnails."
    QwenSession(project).talk("Why is it slow?", reply).title("Slow page")
    nvim.command("set columns=60")
    nvim.open_on("Slow page")
    assert nvim.lua("vim.fn.winwidth(0)") == 30

    nvim.keys("p")
    nvim.command(f"TitleLsp rename {title}")
    assert len(nvim.notice("Renamed to")) <= nvim.lua("vim.v.echospace")
    nvim.until(lambda: nvim.winbar(PREVIEW, width=29).startswith(" Start of a title"))

    nvim.keys("sTHUMB<CR>")
    [snippet] = nvim.until(nvim.snippets)
    assert "thumbnails" in snippet
    assert len(snippet) <= 30


def test_ages_do_not_depend_on_the_time_zone(project, launch):
    for span in ({"hours": 3}, {"days": 2}, {"days": 320}, {"days": 800}):
        QwenSession(project, time=ago(**span)).talk().title("Some work")
    nvim = launch({"TZ": "AAA-9"})
    nvim.command("TitleLsp")
    nvim.until(lambda: [line.split()[-1] for line in nvim.sidebar()] == ["3h", "2d", "45w", "2y"])


def test_a_title_arrives_with_no_refresh(project, model, nvim):
    session = QwenSession(project).user()
    nvim.setup(settings=model.settings)
    nvim.open_on("qwen")
    nvim.until(lambda: len(nvim.sidebar()) == 1)
    session.assistant()
    nvim.row(TITLE)
    assert nvim.highlights() == {TITLE: "TitleLspAuto"}
    assert nvim.notices() == []


def test_the_cursor_stays_on_its_session(project, nvim):
    oldest = QwenSession(project, time=ago(days=3)).talk().title("Oldest")
    QwenSession(project, time=ago(days=2)).talk().title("Middle")
    nvim.open_on("Middle")
    QwenSession(project, time=ago(days=1)).talk().title("Newest")
    oldest.time = None
    oldest.talk()
    nvim.until(
        lambda: [line.split()[0] for line in nvim.sidebar()] == ["Oldest", "Newest", "Middle"]
    )
    assert "Middle" in nvim.cursor_line()


def test_the_list_follows_cd(home, project, nvim):
    other = home / "50% off %{1+1}"
    other.mkdir()
    QwenSession(project).talk().title("In the shop")
    QwenSession(other).talk().title("Elsewhere")
    nvim.open_on("In the shop")
    nvim.lua("vim.api.nvim_set_current_dir(...)", str(other))
    nvim.row("Elsewhere")
    assert "50% off %{1+1} · 1 session" in nvim.winbar()


def test_search_shows_the_matching_words_and_clears(project, nvim):
    QwenSession(project).talk("Why is it slow?", "The thumbnails are huge.").title("Slow page")
    QwenSession(project).talk().title("Coupons")
    nvim.open_on("Coupons")
    nvim.keys("sthumb<CR>")
    nvim.until(lambda: '"thumb" · 1 session' in nvim.winbar())
    assert "Slow page" in nvim.cursor_line()
    [snippet] = nvim.snippets()
    assert "thumbnails" in snippet
    nvim.keys("s<CR>")
    nvim.row("Coupons")


def test_load_more_adds_a_page_that_survives_updates(project, nvim):
    sessions = [QwenSession(project, time=ago(days=n)).talk().title(f"No {n}.") for n in range(105)]
    nvim.command("TitleLsp")
    nvim.row("m: load more (5 left)")
    nvim.keys("m")
    nvim.row("No 104.")
    sessions[-1].title("Renamed elsewhere")
    nvim.row("Renamed elsewhere")
    assert len(nvim.sidebar()) == 105
    QwenSession(project.parent / "blog", time=ago(days=200)).talk().title("Oldest elsewhere")
    nvim.keys("S")
    nvim.row("Oldest elsewhere")


def test_it_toggles_in_each_tab_page_and_as_the_last_window(project, nvim):
    QwenSession(project).talk().title("Coupons")
    nvim.open_on("Coupons")
    nvim.command("tabnew")
    nvim.open_on("Coupons")
    nvim.command("TitleLsp")
    assert nvim.sidebar() == []
    nvim.command("quit")
    nvim.command("only")
    assert "Coupons" in nvim.cursor_line()
    nvim.keys("q")
    assert nvim.sidebar() == []
    nvim.open_on("Coupons")


def test_help_lists_the_configured_keys(nvim):
    nvim.setup(keys={"r": False, "cw": "rename"})
    nvim.command("TitleLsp")
    assert nvim.lua("vim.fn.maparg('r', 'n')") == ""
    nvim.keys("g?")
    listed = dict(line.split(maxsplit=1) for line in nvim.lua("vim.fn.getline(1, '$')"))
    assert listed["cw"] == "Rename"
    assert set(listed) == {"<CR>", "cw", "g?", "g.", "gs", "gA", "<C-r>", *"poOcaCuPDXAxsSmRq"}
    nvim.keys("q")
    assert nvim.lua("vim.bo.filetype") == "title-lsp"


def test_a_title_stays_text(project, nvim):
    title = "%{execute('let g:ran=1')} 5%"
    QwenSession(project).talk().title(title)
    nvim.open_on(title)
    nvim.keys("p")
    assert nvim.winbar(PREVIEW).strip() == title
    nvim.keys(f"s{title}<CR>")
    nvim.until(lambda: f'"{title}" · 1 session' in nvim.winbar())
    nvim.command("TitleLsp rename %{%execute('let g:ran=2')%}")
    nvim.until(lambda: nvim.winbar(PREVIEW).strip() == "%{%execute('let g:ran=2')%}")
    assert not nvim.lua("vim.g.ran")
