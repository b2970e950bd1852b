"""One conversation, as Codex CLI 0.77.0 and Gemini CLI 0.25.0 recorded it."""

import shutil

from tests.support.client import exchange
from tests.support.recorded import AGENT_HOMES
from tests.support.transcripts import said

SAID = [
    *exchange("Tell me about the walrus please", "All is well with the walrus."),
    *exchange("See @notes.md and Tell me about the heron please", "All is well with the heron."),
]


async def test_legacy_rollout_and_single_document_read_as_they_were_said(serve, home):
    shutil.copytree(AGENT_HOMES.with_name("older-homes"), home, dirs_exist_ok=True)
    client = await serve()
    rows = await client.rows()
    assert [(row["agent"], row["cwd"], row.get("title")) for row in rows.values()] == [
        ("gemini", "", "Title the agent made itself"),
        ("codex", "/home/dev/shop", None),
    ]
    for session_id in rows:
        assert said(await client.request("session/read", sessionId=session_id)) == SAID
