from tests.support.shelf import EVERY, marked
from title_lsp.search.searcher import Searcher

FILLER = "Some other words about nothing much. " * 20


def test_title_then_first_request_then_user_then_assistant_then_steps(shelf):
    shelf.put("title", "Start", title="Pelican feeding")
    shelf.put("request", "Feed the pelican")
    shelf.put("user", "Start", "Feed the pelican")
    shelf.put("assistant", "Start", ("assistant", "Feed the pelican"))
    shelf.put("steps", "Start", ("command", "feed the pelican"))
    found = shelf.find("pelican")
    assert [(name, match.get("entry"), match["role"]) for name, [match] in found.items()] == [
        ("title", None, "title"),
        ("request", 0, "user"),
        ("user", 1, "user"),
        ("assistant", 1, "assistant"),
        ("steps", 1, "command"),
    ]
    assert "steps" not in shelf.snippets("pelican")


def test_all_the_words_beat_some_however_far_apart(shelf):
    far = [("assistant", f"{word} {FILLER * 9}") for word in ("redis", "timeout", "staging")]
    shelf.put("all", "Start", *far)
    shelf.put("some", "redis timeout " * 5, title="Redis timeout")
    assert list(shelf.find("redis timeout staging")) == ["all", "some"]


def test_a_word_that_frames_a_sentence_is_meant_among_keywords(shelf):
    shelf.put("both", "Start", ("assistant", "The session has a timeout"))
    shelf.put("title", "Start", title="Timeout")
    assert list(shelf.find("session timeout")) == ["both", "title"]
    assert list(shelf.find("the session about a timeout")) == ["title", "both"]


def test_recency_breaks_only_near_ties(shelf):
    shelf.put("best", "Invoice totals", title="Invoice")
    shelf.put("old", "Invoice totals")
    shelf.put("new", "Invoice totals, and a few more words")
    assert list(shelf.find("invoice")) == ["best", "new", "old"]


def test_words_together_beat_words_scattered(shelf):
    shelf.put("together", "Start", "blank invoice", *[FILLER] * 20, "End")
    shelf.put("scattered", "Start", "blank", *[FILLER] * 20, "invoice End")
    assert list(shelf.find("invoice blank")) == ["together", "scattered"]


def test_results_far_below_the_best_are_left_out(shelf):
    shelf.put("right", "The invoice pdf is a blank page")
    for number in range(20):
        shelf.put(f"other{number}", "Style the page")
    assert list(shelf.find("blank invoice page")) == ["right"]
    assert len(shelf.find("page")) == 21


def test_a_rows_own_label_puts_it_first(shelf):
    titles = ["Fix login", "fix login", "Fix login tests", "To do", "🎉", 'Say "hi" to C++']
    for title in titles:
        shelf.put(title, "Start", title=title)
    stored = shelf.put("untitled", "Start")
    shelf.index.store_labels([("Login fix", stored.number, stored.revision)])
    shelf.put("rival", "fix login tests to do " * 9, title="Login fix: fix login, to do")
    for query, name in {**{t: t for t in titles}, " login FIX ": "untitled"}.items():
        first, matches = next(iter(shelf.find(query).items()))
        assert (first, matches[0]["role"]) == (name, "title")
    assert shelf.find("🎉", EVERY._replace(branch="other")) == {}


def test_folder_branch_and_earlier_names_are_covered_and_followed(shelf):
    cwd = "/home/dev/work/billing-api"
    shelf.put("it", "Start", cwd=cwd, git_branch="fix/coupon", earlier_names="One\nHeron hunt")
    found = shelf.find("billing coupon heron")["it"]
    assert {(match["role"], marked(match), "entry" in match) for match in found} == {
        ("folder", "work/[billing]-api", False),
        ("branch", "fix/[coupon]", False),
        ("title", "[Heron] hunt", False),
    }
    assert shelf.find("home dev") == shelf.snippets("billing") == shelf.snippets("heron") == {}
    shelf.put("it", start=1, cwd="/srv/shop", git_branch=None, earlier_names="")
    assert shelf.find("billing coupon heron") == {}


def test_a_row_shows_each_word_and_a_session_every_entry(shelf):
    entries = [("assistant", f"The cache {number}\n{FILLER}") for number in range(30)]
    entries[17] = ("error", "one\ncache: redis is down")
    entries[25] = ("user", f"{FILLER * 9} on staging {FILLER}")
    number = shelf.put("it", *entries).number
    best = shelf.find("cache redis staging")["it"]
    assert [match["entry"] for match in best] == [17, 25, 0]
    assert marked(best[0]) == "[cache]: [redis] is down"
    assert marked(best[1]).startswith("…about nothing much. on [staging] Some")
    assert len(best[1]["text"]) < 170
    every = shelf.searcher.matches(EVERY, number, "cache redis staging")
    assert [match["entry"] for match in every] == sorted([*range(30), 17])


def test_pages_keep_their_order_while_the_index_changes(shelf):
    for number in range(7):
        shelf.put(f"s{number}", "Invoice")
    pages = [shelf.searcher.search(EVERY, "invoice", None, 3)]
    elsewhere = Searcher(shelf.index).search(EVERY, "invoice", pages[0].following, 3)
    shelf.put("better", "Invoice", title="Invoice")
    while pages[-1].following:
        pages.append(shelf.searcher.search(EVERY, "invoice", pages[-1].following, 3))
    names = [hit.row.ref for page in pages for hit, _ in page.hits]
    assert names == [f"s{number}" for number in reversed(range(7))]
    assert elsewhere.hits == pages[1].hits
    assert next(iter(shelf.find("invoice"))) == "better"


def test_a_sentence_finds_a_long_session_behind_many_short_ones(shelf):
    words = ["worker", "retries", "queue", "after", "restart", "twice", "nightly", "export"]
    sentence = "The nightly export worker retries the queue twice after a restart"
    replies = [("assistant", FILLER * 6)] * 100
    shelf.put("long", "Start", *replies, ("assistant", sentence), *replies)
    for number in range(40):
        some = " ".join((words * 2)[number % 8 :][:4])
        shelf.put(f"short{number}", some, ("assistant", some))
        shelf.put(f"other{number}", *[FILLER * 6] * 8)
    assert next(iter(shelf.find(sentence.replace("export", "exprt")))) == "long"


def test_a_stored_label_is_found_by_a_searcher_that_has_cached_the_query(shelf):
    stored = shelf.put("it", "Start")
    assert shelf.find("pelican") == {}
    shelf.index.store_labels([("Feed the pelican", stored.number, stored.revision)])
    assert list(shelf.find("pelican")) == ["it"]
