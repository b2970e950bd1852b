"""Finds the abandoned branches in a file whose records each name their parent.

Claude Code and Qwen Code rewind by continuing from an earlier record. Parallel tools and retries
fork the chain too, so only whole turns are dropped: those that the last prompt does not follow.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter

import msgspec

from title_lsp.agents.parsing.state import ReadState
from title_lsp.agents.parsing.transcript import Progress, Transcript
from title_lsp.agents.parsing.typed_json import LenientDecoder
from title_lsp.agents.parsing.undone import Span, Undone

_RECENT = 24
_COMPACTIONS = ("compact_boundary", "chat_compression")
_UNUSUAL = (*_COMPACTIONS, "rewind")
_TYPE_OF = attrgetter("type")
_CLEAR = re.compile(rb"<command-name>/?clear<")


class _Block(msgspec.Struct, gc=False):
    type: str | None = None


class _Message(msgspec.Struct, gc=False):
    content: str | list[_Block] | None = None


class Link(msgspec.Struct, rename="camel", gc=False):
    uuid: str | None = None
    parent_uuid: str | None = None
    type: str | None = None
    subtype: str | None = None
    timestamp: str | None = None
    message: _Message | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    explicit: bool | None = None
    leaf_uuid: str | None = None


_LINK = LenientDecoder(Link)
_DECODER = msgspec.json.Decoder(Link)

Decoded = tuple[Sequence[tuple[Link, int]], Progress]
"""The records from `state.offset` on, each with its end, and how far that reading got."""


@dataclass(eq=False, slots=True)
class _Turn:
    parent: "_Turn | None"
    spans: list[Span] = field(default_factory=list)


class Branches(Undone):
    drops_repeats = False
    """Whether to ignore a record whose uuid appeared before."""
    marks_rewinds = True
    """Whether a rewind to the very start has a record. If not, a prompt with no parent is one."""

    def __init__(
        self, transcript: Transcript, state: ReadState, ahead: Decoded | None = None
    ) -> None:
        """`ahead` has the records that the reader has already decoded."""
        self._ahead = ahead
        super().__init__(transcript, state)

    def only_adds(self) -> bool:
        # `recent` holds the latest records of the current turn, so a child of one undoes nothing.
        recent, latest = self.notes.get("recent", [None]), self.notes.get("latest", "")
        known_until, seen = latest, set()
        for links in self._new_links():
            if links is None:
                return False
            for link in links:
                if not link.uuid or link.is_sidechain:
                    if _is_link(link):
                        return False
                    continue
                if link.explicit or link.subtype in _UNUSUAL or link.is_compact_summary:
                    return False
                known = hash(link.uuid)
                if link.parent_uuid not in recent or link.uuid in recent or known in seen:
                    return False
                if link.type in ("user", "assistant") and (time := link.timestamp):
                    # A record that is written again keeps its time.
                    if time < known_until:
                        return False
                    if time > latest:
                        latest = time
                seen.add(known)
                is_first = link.parent_uuid is None or (link.type == "user" and _opens_turn(link))
                recent = [link.uuid] if is_first else [link.uuid, *recent[:_RECENT]]
        self.notes |= {"recent": recent, "latest": latest}
        return True

    def _new_links(self) -> Iterator[Sequence[Link] | None]:
        """Yields None for a block that cannot be decoded."""
        if self._ahead and (start := self.progress.offset) < self._ahead[1].offset:
            self.progress = replace(self._ahead[1])
            yield [link for link, end in self._ahead[0] if end > start]
        for block in self.blocks():
            try:
                yield _DECODER.decode_lines(block)
            except (ValueError, RecursionError):
                yield None

    def find(self) -> Iterator[Span]:
        root = current = last = _Turn(None)
        turns: list[_Turn] = []
        turn_of: dict[str | None, _Turn] = {}
        seen: set[int] = set()
        recent: list[str | None] = []
        latest, caveat, start, is_chained, is_compacting = "", "", 0, False, False
        for link, line in self._links():
            end = self.progress.offset
            if not link.uuid:
                current, recent = turn_of.get(link.leaf_uuid, current), []
                continue
            if self.drops_repeats and hash(link.uuid) in seen:
                yield end - len(line), end
                continue
            seen.add(hash(link.uuid))
            turn = turn_of.get(link.parent_uuid, current)
            if _ends_history(link, line):
                # The turns that a compaction replaced stay in the dialog, whatever follows.
                last.spans.append((start, end - len(line)))
                yield from _abandoned(turns, current)
                root = current = turn = _Turn(None)
                turns, turn_of, recent, is_chained, is_compacting = [], {}, [], False, True
            elif (is_rewind := link.subtype == "rewind") or _opens_turn(link):
                if link.parent_uuid is None and (is_rewind if self.marks_rewinds else is_chained):
                    turn = root
                turns.append(current := (turn := _Turn(turn)))
                recent = []
            elif link.type == "assistant":
                is_chained, is_compacting = is_chained or link.parent_uuid in turn_of, False
            # Older versions make the first command's caveat the parent of all later ones.
            if link.parent_uuid == caveat:
                turn_of.pop(caveat, None)
            if link.is_meta and b"Caveat: " in line:
                caveat = link.uuid
            turn_of[link.uuid] = turn
            if turn is not last:
                last.spans.append((start, end - len(line)))
                last, start = turn, end - len(line)
            if turn is current and not is_compacting:
                recent.append(link.uuid)
            if link.type in ("user", "assistant") and link.timestamp:
                latest = max(latest, link.timestamp)
        last.spans.append((start, self.progress.offset))
        yield from _abandoned(turns, current)
        self.notes |= {"recent": recent[::-1][:_RECENT], "latest": latest}

    def _links(self) -> Iterator[tuple[Link, bytes]]:
        for line in self.lines():
            for link in filter(_is_link, _LINK.in_line(line)):
                yield link, line


def _is_link(link: Link) -> object:
    """Claude Code can also name the record to continue from, in a record outside the chain."""
    return (link.uuid and not link.is_sidechain) or (link.explicit and link.leaf_uuid)


def _opens_turn(link: Link) -> bool:
    if link.type != "user" or link.is_meta:
        return False
    content = link.message and link.message.content
    return not isinstance(content, list) or "tool_result" not in map(_TYPE_OF, content)


def _ends_history(link: Link, line: bytes) -> bool:
    if link.type != "user":
        return link.subtype in _COMPACTIONS
    # Older versions of Claude Code continue in the same file after /clear.
    return bool(link.is_compact_summary or _CLEAR.search(line, 0, 1024))


def _abandoned(turns: list[_Turn], current: _Turn | None) -> Iterator[Span]:
    followed = set()
    while current:
        followed.add(current)
        current = current.parent
    return (span for turn in turns if turn not in followed for span in turn.spans)
