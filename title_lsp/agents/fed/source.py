"""Sessions that an editor feeds. title-lsp is their only writer, and uses Qwen Code's format."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from title_lsp.agents.agent import Agent
from title_lsp.agents.fed.regenerated import Regenerated
from title_lsp.agents.host.folders import agent_home, folder_slug
from title_lsp.agents.parsing.state import ReadState
from title_lsp.agents.parsing.transcript import LINE_LIMIT, Progress, Transcript, encode_record
from title_lsp.agents.qwen import chain, records
from title_lsp.agents.qwen.records import OWN_FIELD
from title_lsp.agents.qwen.titles import QwenTitles
from title_lsp.agents.source import Changed, Unsafe
from title_lsp.agents.table import AgentInfo
from title_lsp.errors import Failure
from title_lsp.json_values import Record, object_in, text_in
from title_lsp.session import FedMessage, Handle, Title
from title_lsp.system.folders import make_private_folder, open_private

FORMAT_VERSION = 1
_REPEAT_TITLE_AFTER = 32 * 1024
_MAX_FOLDER_NAME = 255
_ID_KEY = b'"messageId"'
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
# No session id starts with this.
_ESCAPE = "_"


@dataclass
class _StoredIds(Progress):
    fingerprint: int = 0
    ids: set[str] = field(default_factory=set)


class FedSource(Agent):
    name = "editor"
    info = AgentInfo(name, "Editor chat")
    layout = ("*", "chats", "*.jsonl")
    titles: QwenTitles

    def __init__(self, root: Path) -> None:
        self.root, self.titles = root, QwenTitles(agent_home("QWEN_HOME", ".qwen"), is_fed=True)
        self._stored_ids: dict[Path, _StoredIds] = {}

    def paths_for(self, session_id: str) -> Iterable[Path]:
        return super().paths_for(file_stem(session_id))

    def read_entries(self, transcript: Transcript, state: ReadState, stop: int) -> None:
        state.summary.session_id = transcript.path.stem.removeprefix(_ESCAPE)
        records.read_entries(transcript, state, stop, Regenerated(transcript, state))

    def has(self, session: Handle) -> bool:
        return os.path.isfile(session.ref)

    def create(self, session_id: str, cwd: str) -> Handle:
        slug = folder_slug(cwd).lower() if os.name == "nt" else folder_slug(cwd)
        path = self.root / slug[:_MAX_FOLDER_NAME] / "chats" / f"{file_stem(session_id)}.jsonl"
        make_private_folder(path.parent)
        open(path, "ab", opener=open_private).close()
        if os.name == "posix":
            # A new file survives a power cut only if its folders are synced too.
            for folder in path.parents[:4]:
                descriptor = os.open(folder, os.O_RDONLY)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)
        return Handle(self.name, session_id, str(self.root), str(path), cwd)

    def open(self, session_id: str, default_cwd: str) -> Handle | None:
        """The stored session, whichever folder it was started in."""
        for path in self.paths_for(session_id):
            with Transcript(path) as transcript:
                cwd = text_in(transcript.first_record(), "cwd") or default_cwd
            return Handle(self.name, session_id, str(self.root), str(path), cwd)
        return None

    def append(self, session: Handle, messages: Sequence[FedMessage], interactive: bool) -> bool:
        """Store the messages that are new, all or none. True if one is a visible reply."""
        try:
            return any(map(records.is_fed_reply, self._append(session, messages, interactive)))
        except (Unsafe, Changed) as error:
            cause = str(error) or "another program is writing to it"
            raise Failure("write_failed", f"Cannot add to {session.ref}: {cause}.") from None

    def _append(
        self, session: Handle, messages: Sequence[FedMessage], interactive: bool
    ) -> list[Record]:
        own: Record = {"format": FORMAT_VERSION, "interactive": interactive}
        with Transcript(Path(session.ref)) as transcript:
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
        return added

    def keep_title_in_reach(self, session: Handle) -> None:
        with Transcript(Path(session.ref)) as transcript:
            end = transcript.read(max(0, transcript.size - _REPEAT_TITLE_AFTER), transcript.size)
        if b'"subtype":"custom_title"' not in end:
            self._repeat_title(session)

    def close(self, session: Handle) -> None:
        self._stored_ids.pop(Path(session.ref), None)
        self._repeat_title(session)

    def _repeat_title(self, session: Handle) -> None:
        """Append the stored title again, since Qwen Code looks for one near the end only."""
        with Transcript(Path(session.ref)) as transcript, suppress(Changed, Unsafe):
            title = self.titles.scan(transcript).title
            if title and not self.titles.write_blocker(session):
                self.titles.append(transcript, session, title)

    def _ids(self, transcript: Transcript) -> set[str]:
        known = self._stored_ids.get(transcript.path)
        if known is None or known.fingerprint != transcript.fingerprint(known.offset):
            known = self._stored_ids[transcript.path] = _StoredIds()
        for record in transcript.records(known, transcript.size, lambda line: _ID_KEY in line):
            if message_id := text_in(object_in(record, OWN_FIELD), "messageId"):
                known.ids.add(message_id)
        known.fingerprint = transcript.fingerprint(known.offset)
        return known.ids


def file_stem(session_id: str) -> str:
    """Windows treats `con` and the like as devices, with any extension."""
    return _ESCAPE + session_id if os.name == "nt" and _DEVICE.match(session_id) else session_id


def _message_fields(message: FedMessage, own: Record) -> Record:
    role = "model" if message.role == "assistant" else "user"
    if message.regenerated:
        own = {**own, "regenerated": True}
    return {
        "type": "tool_result" if message.role == "tool" else message.role,
        OWN_FIELD: {**own, "messageId": message.id} if message.id else own,
        "message": {"role": role, "parts": message.parts},
    }
