from tests.support.client import exchange
from tests.support.qwen import QwenSession

DIALOGS = {
    "german": ("Die PDFs zeigen Umlaute als Kästchen. Woran liegt das?", "An der Straße."),
    "chinese": ("结账页面在手机上加载很慢，帮我找找原因", "商品图片没有压缩，请用webp格式"),
    "japanese": ("ログイン画面のバグを直してください", "修正しました"),
    "others": ("Почему падает Ёлка?", "Καλημέρα, 로그인을 고쳤습니다, แก้ไขข้อผิดพลาด"),
    "error": ("connect ECONNREFUSED 127.0.0.1:5432 on customer_id", "Start Postgres OR retry."),
}


async def test_what_a_query_finds(serve):
    client = await serve()
    for name, dialog in DIALOGS.items():
        await client.turn(name, exchange(*dialog))
    await client.turn("error", [{"role": "tool", "text": "toolonly"}])
    expected = {
        **dict.fromkeys(["kastchen", "KÄSTCH", "Ka\u0308stchen", "strasse umlaut"], "german"),
        **dict.fromkeys(["手机", "慢", "加载很慢", "图片 结账", "webp", "ＷＥＢＰ格式"], "chinese"),
        **dict.fromkeys(["バグ", "ﾊﾞｸﾞ", "画面"], "japanese"),
        **dict.fromkeys(["елка ПОЧЕМ", "καλημερα", "로그인", "ข้อผิด"], "others"),
        **dict.fromkeys(["127.0.0.1:5432", "customer_id", '"econn', "(postgres) OR"], "error"),
        **dict.fromkeys(["-retry", "[start]*", "^connect", "retry,start"], "error"),
        **dict.fromkeys(["astchen", "机手", "ハク", "toolonly", "kastchen OR postgres"]),
        **dict.fromkeys(['"', "*", "NEAR(start retry)", "text:start", "' OR 1=1 --", "\x00"]),
    }
    found = {query: " ".join(await client.rows(query=query)) or None for query in expected}
    assert found == expected
    assert len(await client.rows(query="  ")) == len(DIALOGS)


async def test_words_may_lie_far_apart_and_the_snippet_shows_the_rarest(serve):
    client = await serve()
    await client.turn("other", exchange("Check the common case"))
    await client.turn(messages=exchange("Check the common case", "filler words " * 5000))
    await client.turn(
        messages=exchange("前文 ünïcödé " * 40 + "ein Kästchen hier" + " danach" * 40)
    )
    [row] = (await client.rows(query="common kastchen")).values()
    snippet = row["snippet"]
    assert "ein Kästchen hier" in snippet
    assert (snippet[0], snippet[-1], len(snippet) < 200) == ("…", "…", True)


async def test_title_matches_come_first_and_follow_renames(serve):
    client = await serve()
    for name in ("titled", "mixed", "newest"):
        await client.turn(name, exchange("Refund webhook" if name == "newest" else "The webhook"))
    await client.rename("titled", title="Refund webhook retries")
    await client.rename("mixed", title="Refunds")
    assert list(await client.rows(query="refund webhook")) == ["titled", "newest", "mixed"]
    first = await client.page(query="refund webhook", limit=1)
    assert list(await client.rows(query="refund webhook", cursor=first["nextCursor"])) == [
        "newest",
        "mixed",
    ]
    assert (await client.rows(query="retries"))["titled"]["snippet"] == "Refund webhook retries"
    await client.rename("titled", title="Other")
    assert await client.rows(query="retries") == {}


async def test_secret_is_in_no_label_snippet_request_or_index(serve, model, project, home):
    core = "Zq7Lm2Xw9Rt4Vb8Nc3Kd6Hf1Js5Pg0Ya"
    session = QwenSession(project).talk(
        f"Deploy with sk-\x1b[0m{core} and DB_PASSWORD={core[::-1]} today",
        f"I will deploy to postgres://app:{core[4:]}@db/shop.",
    )
    client = await serve(model.settings)
    shown = [
        await client.rows(),
        await client.rows(query="deploy"),
        await client.rows(query="shop"),
    ]
    assert all(session.id in rows for rows in shown)
    assert await client.rows(query=core) == {}
    await client.rename(session.id, auto=True)
    cache = b"".join(path.read_bytes() for path in (home / "title-lsp/cache").iterdir())
    everything = f"{shown} {model.calls[0].body} {cache}".lower()
    assert "deploy" in everything
    assert core[8:16].lower() not in everything
    assert core[::-1][:8].lower() not in everything
