"""Generates a seeded history of sessions in the agents' formats."""

import json
import os
import random
import re
import uuid
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

Record = dict[str, Any]

TURNS = 20
SESSIONS_PER_PROJECT = 50
COMMON_WORD, RARE_WORDS = "cache", "webhook timeout"
FAILING = 0.1

# Most frequent first. Invented words follow, so that the index sees a realistic vocabulary.
_WORDS = """the to a and in of is that it for with this on not file when test we so from error
function now value if be are as an by use code can should will type data request user config
return cache build list server check path module query token key update call class import
string method branch client schema handler table index retry login upload migration parser
invoice export webhook timeout""".split()  # noqa: SIM905
_VERBS = ("Fix", "Add", "Can you refactor", "Please update", "Why does", "Remove", "Explain")
_ORNAMENTS = ("`{0}_{1}()`", "src/{0}/{1}.py", "{0} = {1}[0]", "**{0}**: {1}", "{0} — {1}")
_COMMANDS = ("pytest tests/test_{0}.py -k {1}", "git log -- src/{0}", "grep -rn {0} src/{1}")
_APART = timedelta(minutes=47)
_LAST_RECORDS: dict[str, str] = {}


class Call(NamedTuple):
    """Runs a command or reads a file."""

    runs: bool
    subject: str
    output: str
    failed: bool


class Turn(NamedTuple):
    time: str
    prompt: str
    call: Call | None
    reply: str


class Conversation(NamedTuple):
    id: str
    cwd: str
    title: str | None
    turns: list[Turn]

    def go_on(self, title: str) -> "Conversation":
        """One more turn, now."""
        now = f"{datetime.now(UTC):%FT%T.%f}"[:-3] + "Z"
        return self._replace(title=title, turns=[self.turns[0]._replace(time=now)])


class History:
    def __init__(self) -> None:
        self._chance = chance = random.Random(0)
        syllables = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
        invented = [
            "".join(chance.choices(syllables, k=chance.randint(2, 4))) for _ in range(30_000)
        ]
        words = _WORDS + invented
        weights = list(accumulate(1 / (rank + 2) for rank in range(len(words))))

        def sentence() -> str:
            picked = chance.choices(words, cum_weights=weights, k=chance.randint(7, 15))
            if chance.random() < 0.3:
                picked[3:5] = [chance.choice(_ORNAMENTS).format(*picked[3:5])]
            return " ".join(picked) + "."

        self._names = words[40:2000]
        self.commonest = [word for word in _WORDS if len(word) > 4][-20:]
        """Nearly every session has each of these."""
        self.frequent = [word for word in words[100:700:4] if len(word) > 4]
        """From a third to most of the sessions have each of these."""
        self._sentences = [sentence() for _ in range(100_000)]
        self._outputs = ["\n".join(chance.choices(self._sentences, k=100)) for _ in range(200)]

    def conversation(self, cwd: Path, number: int, turns: int = TURNS) -> Conversation:
        chance = self._chance
        start = datetime(2026, 1, 1, tzinfo=UTC) + number * _APART

        def call() -> Call:
            runs, failed = chance.random() < 0.5, chance.random() < FAILING
            shape = chance.choice(_COMMANDS) if runs else f"{cwd}/src/{{0}}/{{1}}.py"
            subject = shape.format(*chance.choices(self._names, k=2))
            return Call(runs, subject, chance.choice(self._outputs), failed)

        def turn(minute: int) -> Turn:
            time = (start + timedelta(minutes=minute)).isoformat(timespec="milliseconds")
            prompt = " ".join([chance.choice(_VERBS), *chance.choices(self._sentences, k=2)])
            reply = "\n".join(chance.choices(self._sentences, k=chance.randint(4, 14)))
            return Turn(time.replace("+00:00", "Z"), prompt, call() if turns > 1 else None, reply)

        title = (
            chance.choice(self._sentences)[:40].capitalize() if number % 2 or turns == 1 else None
        )
        name = str(uuid.UUID(int=chance.getrandbits(128), version=4))
        return Conversation(name, str(cwd), title, [turn(minute) for minute in range(turns)])

    def write(self, home: Path, agent: str, count: int, projects: int, turns: int = TURNS) -> None:
        folders = [project_folder(home, number) for number in range(projects)]
        for number in range(count):
            path = save(home, agent, self.conversation(folders[number % projects], number, turns))
            written = (datetime.now(UTC) - (count - number) * _APART).timestamp()
            os.utime(path, (written, written))


def project_folder(home: Path, number: int = 0) -> Path:
    folder = home / f"project{number:03}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def save(home: Path, agent: str, talk: Conversation) -> Path:
    """Appends, so that a session can go on."""
    place, records = FORMATS[agent]
    slug = re.sub("[^a-zA-Z0-9]", "-", talk.cwd)
    path = home / place.format(slug=slug, id=talk.id, short=talk.id[:8])
    path.parent.mkdir(parents=True, exist_ok=True)
    if agent == "gemini":
        (path.parents[1] / ".project_root").write_text(talk.cwd)
    with path.open("a", encoding="utf-8") as file:
        for record in records(talk):
            print(json.dumps(record, ensure_ascii=False, separators=(",", ":")), file=file)
    return path


def _links(session_id: str) -> Iterator[tuple[str | None, str]]:
    """Continues from the session's last record, since a new root would be a rewind."""
    while True:
        parent, _LAST_RECORDS[session_id] = _LAST_RECORDS.get(session_id), str(uuid.uuid4())
        yield parent, _LAST_RECORDS[session_id]


def _claude(talk: Conversation) -> Iterator[Record]:
    links = _links(talk.id)
    shared = {"entrypoint": "cli", "cwd": talk.cwd, "sessionId": talk.id, "gitBranch": "main"}
    for time, prompt, call, reply in talk.turns:
        said: list[tuple[str, object]] = [("user", prompt)] if prompt else []
        if call:
            name, key = ("Bash", "command") if call.runs else ("Read", "file_path")
            use = {"type": "tool_use", "id": "toolu_1", "name": name, "input": {key: call.subject}}
            output = "Exit code 1\n" * (call.failed and call.runs) + call.output
            result: Record = {"tool_use_id": "toolu_1", "type": "tool_result", "content": output}
            if call.runs or call.failed:
                result["is_error"] = call.failed
            said += [("assistant", [use]), ("user", [result])]
        if reply:
            said.append(("assistant", [{"type": "text", "text": reply}]))
        for role, content in said:
            parent, own = next(links)
            head = {"parentUuid": parent, "isSidechain": False, "type": role}
            message = {"role": role, "content": content}
            yield {**head, "message": message, "uuid": own, "timestamp": time, **shared}
    if talk.title:
        yield {"type": "ai-title", "aiTitle": talk.title, "sessionId": talk.id}


def _function_call(call: Call) -> tuple[Record, Record, str]:
    name, key = ("run_shell_command", "command") if call.runs else ("read_file", "file_path")
    named = {"id": "call_1", "name": name}
    response = {**named, "response": {"error" if call.failed else "output": call.output}}
    return {**named, "args": {key: call.subject}}, response, "error" if call.failed else "success"


def _qwen(talk: Conversation) -> Iterator[Record]:
    links = _links(talk.id)

    def record(time: str, kind: str, **fields: object) -> Record:
        parent, own = next(links)
        head = {"uuid": own, "parentUuid": parent, "sessionId": talk.id, "timestamp": time}
        return {**head, "type": kind, "cwd": talk.cwd, "version": "0.24.4", **fields}

    def message(role: str, **part: object) -> Record:
        return {"role": role, "parts": [part]}

    for time, prompt, call, reply in talk.turns:
        yield record(time, "user", message=message("user", text=prompt))
        if call:
            request, response, status = _function_call(call)
            yield record(time, "assistant", message=message("model", functionCall=request))
            answer = message("user", functionResponse=response)
            yield record(time, "tool_result", message=answer, toolCallResult={"status": status})
        yield record(time, "assistant", message=message("model", text=reply))
    if talk.title:
        payload = {"customTitle": talk.title, "titleSource": "auto"}
        yield record(time, "system", subtype="custom_title", systemPayload=payload)


def _codex(talk: Conversation) -> Iterator[Record]:
    meta = {"id": talk.id, "cwd": talk.cwd, "source": "cli", "history_mode": "paginated"}
    yield {"timestamp": talk.turns[0].time, "type": "session_meta", "payload": meta}

    def item(kind: str, text_kind: str, text: str) -> Record:
        content = [{"type": text_kind, "text": text}]
        return {"type": "item_completed", "item": {"type": kind, "content": content}}

    for time, prompt, call, reply in talk.turns:
        payloads = [item("UserMessage", "text", prompt), item("AgentMessage", "Text", reply)]
        if call:
            command = call.subject if call.runs else f"cat {call.subject}"
            parsed = {"type": "unknown"} if call.runs else {"type": "read", "path": call.subject}
            execution = {
                "type": "CommandExecution",
                "command": ["/bin/bash", "-lc", command],
                "parsed_cmd": [{**parsed, "cmd": command}],
                "status": "failed" if call.failed else "completed",
                "aggregated_output": call.output,
                "exit_code": int(call.failed),
            }
            payloads.insert(1, {"type": "item_completed", "item": execution})
        for payload in payloads:
            yield {"timestamp": time, "type": "event_msg", "payload": payload}


def _gemini(talk: Conversation) -> Iterator[Record]:
    yield {"sessionId": talk.id, "projectHash": "0" * 64, "startTime": talk.turns[0].time}
    for time, prompt, call, reply in talk.turns:
        messages: list[Record] = [{"type": "user", "content": [{"text": prompt}]}]
        if call:
            request, response, status = _function_call(call)
            done = {**request, "status": status, "result": [{"functionResponse": response}]}
            messages.append({"type": "gemini", "content": "", "toolCalls": [done]})
        for message in [*messages, {"type": "gemini", "content": reply}]:
            yield {"id": str(uuid.uuid4()), "timestamp": time, **message}
            yield {"$set": {"lastUpdated": time}}
    if talk.title:
        yield {"$set": {"summary": talk.title}}


FORMATS: dict[str, tuple[str, Callable[[Conversation], Iterator[Record]]]] = {
    "claude": (".claude/projects/{slug}/{id}.jsonl", _claude),
    "qwen": (".qwen/projects/{slug}/chats/{id}.jsonl", _qwen),
    "codex": (".codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-{id}.jsonl", _codex),
    "gemini": (".gemini/tmp/{slug}/chats/session-2026-01-01T00-00-{short}.jsonl", _gemini),
}
