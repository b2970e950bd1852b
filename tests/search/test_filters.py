import json
import sys
import unicodedata
from datetime import UTC, date, datetime, timedelta

import pytest

from tests.support.client import refusal
from tests.support.library import Shelf
from tests.support.qwen import QwenSession
from title_lsp.app.sessions import dates
from title_lsp.app.sessions.filters import Filters


def ago(**time):
    return (datetime.now(UTC) - timedelta(**time)).isoformat()


def ids(result):
    return [row["sessionId"] for row in result["sessions"]]


@pytest.fixture
def search_box(serve):
    async def start():
        await (client := await serve()).page()
        return lambda query, **params: client.request(
            "session/search", query=query, filterWords=True, **params
        )

    return start


async def test_a_range_finds_the_days_in_a_sessions_middle(search_box, cli, project):
    session = QwenSession(project, time="2026-01-01T10:00:00Z").talk()
    for session.time in ("2026-02-10T10:00:00Z", "2026-03-20T10:00:00Z"):
        session.talk()
    search = await search_box()
    for bounds, expected in [
        ({"since": "2026-02-09", "until": "2026-02-11"}, [session.id]),
        ({"since": "2026-02", "until": "2026-02"}, [session.id]),
        ({"since": "2026-02-11", "until": "2026-03-19"}, []),
        ({"until": "2026-02-11"}, []),
    ]:
        flags = [f"--{name}={value}" for name, value in bounds.items()]
        words = " ".join(f"{name}:{value}" for name, value in bounds.items())
        assert ids(json.loads(cli("list", "--json", *flags).stdout)) == expected
        assert ids(await search("coupon", **bounds)) == ids(await search(words)) == expected


async def test_since_takes_the_units_of_the_age_column(search_box, project):
    times = [ago(minutes=1), ago(minutes=50), ago(days=100), ago(days=300)]
    sessions = [QwenSession(project, time=time).talk().id for time in times]
    search = await search_box()
    counts = {"5m": 1, "30min": 1, "2h": 2, "5mo": 3, "1y": 4, "last week": 2, "last 2 days": 2}
    counts |= {"a week ago": 2, "past month": 2, "March 2001": 4, "3 Dec 2001": 4}
    for value, count in {**counts, "4 months ago": 3, '"2 hours"': 2}.items():
        result = await search(f"since:{value} coupon")
        assert (ids(result), result.get("hint")) == (sessions[:count], None), value


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("monday", "2026-03-02", "2026-03-02"),
        ("Wednesday", "2026-03-04", "2026-03-04"),
        ("last wednesday", "2026-02-25", "2026-02-25"),
        ("thurs", "2026-02-26", "2026-02-26"),
        ("this week", "2026-03-02", "2026-03-08"),
        ("last-week", "2026-02-23", "2026-03-01"),
        ("last month", "2026-02-01", "2026-02-28"),
        ("march", "2026-03-01", "2026-03-31"),
        ("last march", "2025-03-01", "2025-03-31"),
        ("dec", "2025-12-01", "2025-12-31"),
        ("2024", "2024-01-01", "2024-12-31"),
        ("February 2024", "2024-02-01", "2024-02-29"),
        ("dec 3", "2025-12-03", "2025-12-03"),
        ("20 march", "2025-03-20", "2025-03-20"),
        ("3 november 2024", "2024-11-03", "2024-11-03"),
        ("Nov 3, 2024", "2024-11-03", "2024-11-03"),
    ],
)
def test_named_days_on_a_wednesday_in_march(monkeypatch, words, first, last):
    class Today(date):
        @classmethod
        def today(cls):
            return date(2026, 3, 4)

    monkeypatch.setattr(dates, "date", Today)
    bounds = (datetime.fromisoformat(dates.read_bound(words, end=end)) for end in (False, True))
    assert [bound.astimezone().date().isoformat() for bound in bounds] == [first, last]


async def test_part_of_a_folder_matches_in_any_case_and_form(search_box, cli, home):
    names = {"Übung": "üBUNG", "проект": "Проект", "ΟΔΟΣ": "οδος", "Straße": "STRASSE"}
    names[unicodedata.normalize("NFD", "Café")] = "CAFÉ"
    sessions = {typed: QwenSession(home / name).talk().id for name, typed in names.items()}
    search = await search_box()
    for typed, session in sessions.items():
        assert ids(await search(f"in:{typed}")) == [session], typed
    assert ids(json.loads(cli("list", "--json", "--folder", "Проект").stdout)) == [
        sessions["Проект"]
    ]


@pytest.mark.parametrize(
    ("system", "recorded", "is_listed"),
    [
        ("linux", "Café", True),
        ("linux", "café", False),
        ("darwin", "Café", True),
        ("darwin", "CAFÉ", True),
        ("win32", "CAFÉ", True),
    ],
)
def test_workspace_matches_as_the_file_system_would(home, monkeypatch, system, recorded, is_listed):
    """Simulated: the folder is in NFD, as Finder makes it, and the agent recorded it in NFC."""
    (folder := home / unicodedata.normalize("NFD", "Café")).mkdir()
    session = QwenSession(home / recorded / "api").talk()
    monkeypatch.setattr("title_lsp.workspace.sys", type(sys)("sys"))
    monkeypatch.setattr("title_lsp.workspace.sys.platform", system, raising=False)
    for filters in (Filters(), Filters("all", folder=str(folder))):
        assert list(Shelf(folder).rows(filters)) == ([session.id] if is_listed else [])


async def test_a_wrong_filter_gets_a_hint_that_names_the_right_word(search_box, cli, project):
    QwenSession(project).talk()
    search = await search_box()
    for query, right in {
        "agent:claud": "Did you mean claude?",
        "agent:claude-code": "Did you mean claude?",
        "agnet:qwen": "Use agent:.",
        "date:today": "Use since:.",
        "before:monday": "Use until:.",
        "project:shop": "Use in:.",
        "since:3decades": "3d, 2w, 6mo or 1y",
        "until:yesturday": "Did you mean yesterday?",
        "is:untitle": "Did you mean untitled?",
        "is:pined": "Did you mean pinned?",
        "branch:mian": "Did you mean main?",
        "in:shpo": "Did you mean shop?",
        "commit:abc": "at least 7",
        "since:today until:2020-01-01": "Swap them",
    }.items():
        assert right in (await search(f"coupon {query}"))["hint"], query
    for query in ("http://localhost:3000", "std::vector", "TypeError: coupon"):
        assert "hint" not in await search(query), query
    assert "is not a date" in (await refusal(search("", since="3decades"))).message

    for arguments, code, right in [
        (["list", "--agent", "claud"], 0, "Did you mean claude?"),
        (["find", "date:today"], 0, "Use since:."),
        (["search", "agent:qwen"], 0, "title-lsp find"),
        (["list", "--since", "3decades"], 2, "is not a date"),
        (["recap", "--is", "shrot"], 2, "Did you mean short?"),
    ]:
        done = cli(*arguments)
        assert (done.returncode, done.stdout, right in done.stderr) == (code, "", True), arguments


def test_pages_with_a_relative_date_give_each_row_once(project, monkeypatch):
    sessions = [QwenSession(project).talk("Invoice").id for _ in range(5)]
    library = Shelf(project).open()
    pages = [library.search(Filters(), "invoice since:2w", 2, filter_words=True)]
    QwenSession(project).talk("Invoice invoice").title("Invoice")
    library.scan(pytest.fail)

    class Later(datetime):
        @classmethod
        def now(cls, zone=None):
            return datetime.now(zone) + timedelta(minutes=5)

    monkeypatch.setattr(dates, "datetime", Later)
    while cursor := pages[-1].get("nextCursor"):
        pages.append(library.search(Filters(), "invoice since:2w", 2, cursor, filter_words=True))
    assert [each for page in pages for each in ids(page)] == sessions[::-1]


async def test_a_hidden_match_is_mentioned(search_box, cli, project):
    hidden = QwenSession(project).talk("The zebra export drops the last page")
    other = QwenSession(project).talk("Style the last page")
    cli("hide", hidden.id)
    search = await search_box()
    only = await search("zebra")
    assert (ids(only), only["hidden"]) == ([], 1)
    sentence = "zebra export drops the last page"
    partial = await search(sentence)
    assert (ids(partial), "hidden session" in partial["hint"]) == ([other.id], True)
    assert "hidden session" in cli("find", sentence).stderr
    assert ids(await search(f"{sentence} is:hidden")) == [hidden.id]
    assert "hint" not in await search("last page")


def test_a_turkish_folder_is_found_in_any_case(home):
    session = QwenSession(home / "\u0130ZM\u0130R-ILICA").talk()
    for name in ("izmir", "\u0131l\u0131ca"):
        assert list(Shelf().rows(Filters("all", folder=name))) == [session.id]


def test_words_may_follow_a_flag_and_title_names_a_misspelled_agent(cli, project):
    wanted = QwenSession(project).talk("The invoice is blank")
    QwenSession(project).talk("The invoice is late")
    done = cli("search", "invoice", "--json", "blank")
    assert (ids(json.loads(done.stdout)), done.stderr) == ([wanted.id], "")
    assert "Did you mean qwen?" in cli("title", "--dry-run", "--agent", "qwne").stderr
