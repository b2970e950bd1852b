"""What the tests' writers of Claude Code, Codex and Gemini CLI sessions share."""

from datetime import UTC, datetime

from tests.support.qwen import PROMPT, REPLY, compact


def now():
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


async def dialog(client, session):
    result = await client.request("session/read", sessionId=session.id)
    return [message["text"] for message in result["messages"]]


class Recorder:
    def __init__(self, path):
        self.path = path
        path.parent.mkdir(parents=True, exist_ok=True)

    def write(self, data):
        with self.path.open("ab") as file:
            file.write(data)
        return self

    def record(self, record):
        return self.write(compact(record))

    def talk(self, prompt=PROMPT, reply=REPLY):
        return self.user(prompt).assistant(reply)


def said(result):
    """The messages of a `session/read`, without their numbers and times."""
    return [{"role": each["role"], "text": each["text"]} for each in result["messages"]]
