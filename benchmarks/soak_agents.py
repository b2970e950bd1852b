"""Stand-in agents for the soak. They append, rewrite, sync and lose files."""

import json
import os
import random
import re
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

Record = dict[str, Any]


class StandIn:
    """One session of Qwen Code or Claude Code."""

    def __init__(self, home: Path, agent: str, chance: random.Random) -> None:
        self.agent, self.id = agent, str(uuid.UUID(int=chance.getrandbits(128)))
        self.said: list[str] = []
        self._cwd, self._chance = str(home / "shop"), chance
        project = re.sub("[^a-zA-Z0-9]", "-", self._cwd)
        folder = home / f".{agent}/projects" / project / ("chats" if agent == "qwen" else "")
        self.path = folder / f"{self.id}.jsonl"
        self._entry = home / f".{agent}/sessions/{os.getpid()}-{self.id[:8]}.json"
        for parent in (folder, self._entry.parent, Path(self._cwd)):
            parent.mkdir(parents=True, exist_ok=True)
        self.path.touch()
        self._synced = b""
        self._leaf: str | None = None
        self.talk()

    def act(self) -> None:
        self._chance.choices([self.talk, self.rewrite, self.sync], [6, 2, 2])[0]()

    def talk(self, *, still_open: bool = False) -> None:
        """Open the session, take a turn or two, perhaps make an auto title, and exit.

        An agent that is `still_open` goes on from its last record, whatever the file has now.
        """
        self._entry.write_text(json.dumps({"pid": os.getpid(), "sessionId": self.id}))
        self._pause()
        leaf = self._leaf
        if not still_open:
            leaf = next((r["uuid"] for r in reversed(self._records()) if "uuid" in r), None)
        for role in ("user", "assistant") * self._chance.randint(1, 2):
            self.said.append(text := f"Fix coupon bug {len(self.said)}")
            message = {"parts": [{"text": text}]} if self.agent == "qwen" else {"content": text}
            leaf = self._leaf = self._append(leaf, type=role, message=message)
            self._pause()
        if self._chance.random() < 0.1:
            title = f"Guess {len(self.said)}"
            payload = {"customTitle": title, "titleSource": "auto"}
            if self.agent == "qwen":
                self._append(leaf, type="system", subtype="custom_title", systemPayload=payload)
            else:
                self._write({"type": "ai-title", "aiTitle": title, "sessionId": self.id})
        self._synced = self.path.read_bytes()
        self._entry.unlink()

    def rewrite(self) -> None:
        """Write the file again in place, with a pause at some byte."""
        cut = self._chance.randrange(len(self._synced))
        with open(self.path, "wb", buffering=0) as file:
            file.write(self._synced[:cut])
            self._pause()
            file.write(self._synced[cut:])

    def sync(self) -> None:
        """Put another machine's copy in its place, which lacks the titles given since."""
        draft = self.path.with_suffix(".part")
        draft.write_bytes(self._synced)
        draft.replace(self.path)

    def damage(self) -> str:
        """Lose part or all of the file. Returns how."""
        data = self.path.read_bytes()
        cut = self._chance.randrange(len(data))
        damaged = {
            "deleted": None,
            "emptied": b"",
            "cut": data[:cut],
            "zero-filled": data[: self._chance.choice([0, cut])].ljust(len(data), b"\0"),
            "overwritten": data[:cut] + b"\xfe" * 40 + data[cut + 40 :],
            "synced back": data[: data.find(b"\n", cut) + 1],
        }
        how = self._chance.choice(list(damaged))
        if (content := damaged[how]) is None:
            self.path.unlink()
        else:
            self.path.write_bytes(content)
        return how

    def stored(self) -> list[str]:
        """Every message in the file, on any branch."""
        return [_text(record["message"]) for record in self._records() if "message" in record]

    def resumed(self) -> list[str]:
        """The dialog that the agent would load, from the last record back."""
        links = {record["uuid"]: record for record in self._records() if "uuid" in record}
        record, texts = links.get(next(reversed(links))), []
        while record:
            if message := record.get("message"):
                texts.append(_text(message))
            record = links.get(record["parentUuid"])
        return texts[::-1]

    def last_name(self) -> str | None:
        titles = [record.get("systemPayload", record) for record in self._records()]
        return next((t["customTitle"] for t in reversed(titles) if "customTitle" in t), None)

    def _records(self) -> list[Record]:
        records = []
        for line in self.path.read_bytes().splitlines():
            try:
                records.append(json.loads(line))
            except ValueError:
                continue
        return [record for record in records if isinstance(record, dict)]

    def _append(self, leaf: str | None, **fields: object) -> str:
        name = str(uuid.UUID(int=self._chance.getrandbits(128)))
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        link = {"uuid": name, "parentUuid": leaf, "sessionId": self.id, "timestamp": now}
        self._write({**link, "cwd": self._cwd, **fields})
        return name

    def _write(self, record: Record) -> None:
        with open(self.path, "ab", buffering=0) as file:
            file.write(json.dumps(record, separators=(",", ":")).encode() + b"\n")

    def _pause(self) -> None:
        time.sleep(self._chance.uniform(0, 0.05))


def _text(message: Record) -> str:
    return str(message.get("content") or message["parts"][0]["text"])
