from tests.support.shelf import marked

TEXTS = {
    "bowling": "A page for our bowling league",
    "migrate": "Please migrate the database tonight",
    "retry": "It tries the webhook twice",
    "planner": "Read HybridAstarPlanner and parseHTTPResponse",
    "snake": "Rename load_user_profile",
    "rules": "Edit lint/pelican_rules.yaml",
    "near rules": "The rules are not in TOML",
    "cpp": "Port it to C++17",
    "sharp": "Port it to C#.",
    "c": "Port it to C, option c",
    "phrase": "The connection was reset by peer",
    "scattered": "A peer had reset it by hand",
    "spaced": "Fix the check box",
    "address": "ECONNREFUSED 127.0.0.1:5432 in SHOP-1234",
    "german": "Die Kästchen an der Straße",
    "russian": "Почему падают тесты оплаты",
    "chinese": "结账页面在手机上加载很慢，请用webp格式",
    "japanese": "ﾛｸﾞｲﾝ画面のバグを直して",
    "korean": "로그인을 고쳤습니다",
    "thai": "แก้ไขข้อผิดพลาด",
    "emoji": "🎉🎉 shipped 𝒳 the  release",
}
FINDS = {
    "that chat where we made the page for bowling": "A [page] for our [bowling] league",
    **dict.fromkeys(
        ["bowlng ", "bolwing", "owling", "obwling", "vowling", "bowl", "BOWLED", "bowling's"],
        "A page for our [bowling] league",
    ),
    "bowling le": "A page for our [bowling] [league]",
    "migrating databases": "Please [migrate] the [database] tonight",
    "databsae migraton": "Please [migrate] the [database] tonight",
    "trying web hook": "It [tries] the [webhook] twice",
    **dict.fromkeys(
        ["AstarPlanner", "astarplanner", "astar_planner", "AstarPlan"],
        "Read Hybrid[AstarPlanner] and parseHTTPResponse",
    ),
    "http response": "Read HybridAstarPlanner and parse[HTTPResponse]",
    "userProfile": "Rename load_[user_profile]",
    "load_usr_profiel": None,
    "load_user_profiel": "Rename [load]_[user]_[profile]",
    "rules.yaml": "Edit lint/pelican_[rules.yaml]",
    "rules.json": None,
    "C++": "Port it to [C++]17",
    '"c++"': "Port it to [C++]17",
    "c#": "Port it to [C#].",
    "f#": None,
    '"reset by peer"': "The connection was [reset by peer]",
    "“reset by peer” conection": "The [connection] was [reset by peer]",
    **dict.fromkeys(['"bowlng"', '"bowl"', '"migrating"', '"peer by reset" connection', '"astar"']),
    '"bowling': "A page for our [bowling] league",
    "checkbox": "Fix the [check box]",
    "127.0.0.1:5432": "ECONNREFUSED [127.0.0.1:5432] in SHOP-1234",
    **dict.fromkeys(["127.0.0.1:5433", "SHOP-1235", "5433", "zeppelin"]),
    "kastchen strasse": "Die [Kästchen] an der [Straße]",
    "тестов оплата": "Почему падают [тесты] [оплаты]",
    "手机 慢": "结账页面在[手机]上加载很[慢]，请用webp格式",
    "ＷＥＢＰ格式": "结账页面在手机上加载很慢，请用[webp格式]",
    "那个结账很慢的问题": "[结账]页面在手机上加载[很慢]，请用webp格式",
    "ログイン バグ": "[ﾛｸﾞｲﾝ]画面の[バグ]を直して",
    "로그인": "[로그인]을 고쳤습니다",
    "ข้อผิด": "แก้ไข[ข้อผิด]พลาด",
    **dict.fromkeys(["机手", "ハク", "ผิดข้อแก้"]),
    "release": "🎉🎉 shipped 𝒳 the [release]",
    **dict.fromkeys(
        ["-bowling", "NOT bowling", "text:x bowling*", "(bowling) OR", "^bowling \x00"],
        "A page for our [bowling] league",
    ),
    **dict.fromkeys(['"', '""', "*", "🙂", "'; --"]),
}


def test_what_a_query_finds_and_highlights(shelf):
    for name, text in TEXTS.items():
        shelf.put(name, text)
    found = {q: [marked(matches[0]) for matches in shelf.find(q).values()] for q in FINDS}
    assert found == {query: [line] if line else [] for query, line in FINDS.items()}


def test_a_rare_word_beats_its_common_neighbour_which_is_still_offered(shelf):
    shelf.put("rare", "Standings", ("assistant", "The leage table"))
    shelf.put("common", "League " * 9)
    shelf.put("neither", "Cup")
    assert list(shelf.find("leage")) == ["rare", "common"]
    assert list(shelf.find("league")) == ["common"]


def test_a_phrase_is_found_anywhere_in_a_long_message_but_not_across_two(shelf):
    words = [f"w{number}" for number in range(1500)]
    shelf.put("long", " ".join(words), ("assistant", "alpha"), ("assistant", "beta"))
    for start in range(0, 1490, 7):
        phrase = " ".join(words[start : start + 9])
        [[match]] = shelf.find(f'"{phrase}"').values()
        assert f"[{phrase}]" in marked(match)
    assert shelf.find('"alpha beta"') == {}


def test_a_hostile_query_makes_few_lookups(shelf):
    shelf.put("plain", "ab " * 3000 + "结账" * 3000)
    statements = []
    shelf.index.run(lambda connection: connection.set_trace_callback(statements.append))
    made_up = [f"{a}{b}qzx" for a in "abcdefghijklm" for b in "abcdefghijkl"]
    for query in (
        " ".join(made_up),
        ".".join(made_up),
        "ab." * 333,
        "账结" * 400 + "乙",
        "x" * 1000,
    ):
        statements.clear()
        shelf.find(query)
        assert (
            0 < sum(line.startswith("SELECT") and "main" not in line for line in statements) < 300
        )
