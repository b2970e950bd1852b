from tests.support.client import exchange, reason
from tests.support.qwen import assert_whole, fed_path


def again(text):
    return {"role": "assistant", "text": text, "regenerated": True}


async def test_a_regenerated_reply_takes_the_place_of_the_last_one(serve):
    client = await serve()

    async def dialog():
        page = await client.request("session/read", sessionId="s1")
        return [message["text"] for message in page["messages"]]

    await client.turn(messages=exchange("Name a bird", "Heron"))
    await client.rename(title="Birds")
    assert await dialog() == ["Name a bird", "Heron"]
    for bird in ("Puffin", "Heron", "Wren"):
        await client.turn(messages=[again(bird)])
        assert await dialog() == ["Name a bird", bird]
    await client.rows(lambda rows: "s1" in rows, query="wren")
    assert await client.rows(query="heron") == {}

    await client.turn(messages=[{"role": "user", "text": "And a fish"}, again("Pike")])
    assert await dialog() == ["Name a bird", "Wren", "And a fish", "Pike"]
    assert (await client.row())["title"] == "Birds"
    assert "Puffin" in fed_path().read_text()
    assert_whole(fed_path())
    assert await reason(client.turn(messages=[{**again("x"), "role": "user"}])) == "invalid_params"
