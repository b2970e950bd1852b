"""Sessions that an editor feeds. title-lsp is their only writer, and uses Qwen Code's format."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from title_lsp.agents.agent import Facts, Unsafe, agent_home
from title_lsp.agents.fed.regenerated import OWN_FIELD
from title_lsp.agents.parsing.fields import folder_slug, object_in, text_in
from title_lsp.agents.parsing.transcript import (
    LINE_LIMIT,
    Changed,
    Progress,
    Record,
    Transcript,
    encode_record,
)
from title_lsp.agents.qwen import QwenFormat, chain, records
from title_lsp.errors import Failure
from title_lsp.session import Entry, FedMessage, Session, Title
from title_lsp.system.folders import make_private_folder, open_private

FORMAT_VERSION = 1
_REPEAT_TITLE_AFTER = 32 * 1024
_LONGEST_FOLDER_NAME = 255
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
# No session id starts with this.
_ESCAPE = "_"


@dataclass
class _StoredIds(Progress):
    fingerprint: int = 0
    ids: set[str] = field(default_factory=set)


class Editor(QwenFormat):
    name = "editor"
    display_name = "Editor chat"

    def __init__(self, root: Path) -> None:
        super().__init__(root, agent_home("QWEN_HOME", ".qwen"))
        self._stored_ids: dict[Path, _StoredIds] = {}

    def candidates(self, session_id: str) -> Iterable[Path]:
        return super().candidates(file_stem(session_id))

    def read_entries(self, transcript: Transcript, facts: Facts, stop: int) -> Iterable[Entry]:
        facts.session_id = transcript.path.stem.removeprefix(_ESCAPE)
        return records.read_entries(transcript, facts, stop, is_fed=True)

    def write_title(
        self, transcript: Transcript, session: Session, title: Title, replacing: Title | None
    ) -> None:
        chain.append_title(transcript, session, title, skip_unknown=True)

    def create(self, session_id: str, cwd: str) -> Session:
        slug = folder_slug(cwd).lower() if os.name == "nt" else folder_slug(cwd)
        path = self.root / slug[:_LONGEST_FOLDER_NAME] / "chats" / f"{file_stem(session_id)}.jsonl"
        make_private_folder(path.parent)
        open(path, "ab", opener=open_private).close()
        if os.name == "posix":
            # A new file survives a power cut only once the folders that name it do.
            for folder in path.parents[:4]:
                descriptor = os.open(folder, os.O_RDONLY)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)
        return Session(self.name, session_id, path, cwd)

    def open(self, session_id: str, default_cwd: str) -> Session | None:
        """The stored session, whichever folder it was started in."""
        for path in self.candidates(session_id):
            with Transcript(path) as transcript:
                first = next(transcript.records(Progress(), transcript.size, bool), {})
            return Session(self.name, session_id, path, text_in(first, "cwd") or default_cwd)
        return None

    def append(self, session: Session, messages: Sequence[FedMessage], interactive: bool) -> bool:
        """Store the messages that are new, all or none. True if one is a visible reply."""
        own: Record = {"format": FORMAT_VERSION, "interactive": interactive}
        with Transcript(session.path) as transcript:
            leaf = chain.find_leaf(transcript, skip_unknown=True)
            stored = self._ids(transcript) if any(message.id for message in messages) else set()
            new_ids: set[str | None] = set()
            added = []
            for message in messages:
                if message.id and (message.id in stored or message.id in new_ids):
                    continue
                new_ids.add(message.id)
                leaf = chain.link(leaf, session, _message_fields(message, own))
                added.append(leaf)
            if leaf is None:
                # An empty title reads as none, and its record keeps the new session's folder.
                blank = {**chain.title_fields(Title("", None)), OWN_FIELD: own}
                added.append(chain.link(None, session, blank))
            lines = [encode_record(record) for record in added]
            if any(len(line) > LINE_LIMIT for line in lines):
                raise Failure("too_large", "A message is over 32 MiB when stored. Send less.")
            if lines:
                transcript.append(b"".join(lines), keep_mtime=False, undo_torn=True)
        return any(records.is_fed_reply(record) for record in added)

    def title_is_buried(self, session: Session) -> bool:
        with Transcript(session.path) as transcript:
            end = transcript.read(max(0, transcript.size - _REPEAT_TITLE_AFTER), transcript.size)
        return b'"subtype":"custom_title"' not in end

    def repeat_title(self, session: Session) -> None:
        """Append the stored title again, since Qwen Code looks for one near the end only."""
        with Transcript(session.path) as transcript, suppress(Changed, Unsafe):
            title = records.last_title(transcript).title
            if title and not self.write_blocker(session):
                self.write_title(transcript, session, title, title)

    def release(self, session: Session) -> None:
        self._stored_ids.pop(session.path, None)

    def _ids(self, transcript: Transcript) -> set[str]:
        known = self._stored_ids.get(transcript.path)
        if known is None or known.fingerprint != transcript.fingerprint(known.offset):
            known = self._stored_ids[transcript.path] = _StoredIds()
        for record in transcript.records(known, transcript.size, _may_hold_id):
            if message_id := text_in(object_in(record, OWN_FIELD), "messageId"):
                known.ids.add(message_id)
        known.fingerprint = transcript.fingerprint(known.offset)
        return known.ids


def file_stem(session_id: str) -> str:
    """Windows takes `con` and the like for devices, with any extension."""
    return _ESCAPE + session_id if os.name == "nt" and _DEVICE.match(session_id) else session_id


def _may_hold_id(line: bytes) -> bool:
    return b'"messageId"' in line


def _message_fields(message: FedMessage, own: Record) -> Record:
    role = "model" if message.role == "assistant" else "user"
    if message.regenerated:
        own = {**own, "regenerated": True}
    return {
        "type": "tool_result" if message.role == "tool" else message.role,
        OWN_FIELD: {**own, "messageId": message.id} if message.id else own,
        "message": {"role": role, "parts": message.parts},
    }
