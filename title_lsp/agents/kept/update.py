"""Brings a copy up to date with the agent's store, without losing anything that it has."""

import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

from title_lsp.agents.kept.blob import PIECE, extend, salvage
from title_lsp.agents.kept.compare import broken_lines, holds, is_corrupted, join, merge, new_lines
from title_lsp.agents.kept.copy import Copy, merged_summary
from title_lsp.agents.kept.manifest import File, Manifest, Unreadable, Version, save
from title_lsp.agents.source import Reading, Source
from title_lsp.session import Entry, Handle
from title_lsp.system.files import open_regular
from title_lsp.system.folders import make_private_folder

# Entries are never dropped. This bounds only the agent's own files.
_MAX_EARLIER = 3


class StoreChanged(Exception):
    """The store was rewritten while it was copied, so nothing was stored."""


def update(copy: Copy, source: Source, session: Handle) -> bool:
    """Copy what is new. Returns False if the agent's store is damaged, so that ours must be used.

    May raise Gone, Busy, StoreChanged or OSError, and then changes nothing.
    """
    try:
        old = copy.manifest()
    except Unreadable:
        copy.set_aside()
        old = None
    before = copy.entries(old.latest) if old else []
    is_intact = old is not None and copy.are_intact([old.latest.entries])
    earlier = None
    if old and old.cursor and is_intact and old.is_from(session):
        earlier = Reading(old.latest.summary, 0, before, old.cursor, "", old.latest.modified)
    reading = source.read_all(session.ref, earlier)
    entries = reading.entries
    if reading.summary.session_id != session.id or (before and not entries):
        if old:
            _note_unreadable(copy, old, before, reading)
        return old is None
    make_private_folder(copy.folder)
    previous = old.latest if old else None
    try:
        files, appended, lost_side_file = _copy_files(copy, source, session, previous)
        if old and not (files or old.stamp):
            # Another version of title-lsp may have read other entries from the same session.
            appended = reading.summary.updated_at == old.latest.summary.updated_at
        cursor: str | None = reading.cursor
        if old and (old.damaged or not appended):
            recovered = _recovered(copy, old.latest._replace(files=files))
            if len(recovered) > len(entries):
                entries, cursor = recovered, None
        only_grew = entries[: len(before)] == before
        if old and not (appended and only_grew) and _has_changed(source, session, reading):
            raise StoreChanged
        if old and is_intact and only_grew:
            blob = copy.store_entries(entries, old.latest.entries, len(before))
        else:
            blob = copy.store_entries(entries)
        summary = reading.summary
        if old and lost_side_file and _lost_title(old.latest, reading):
            summary = replace(summary, title=old.latest.summary.title)
        latest = Version(session, summary, blob, files, len(entries), reading.modified)
        new = Manifest(latest, reading.stamp, cursor, [], None, False)
        if old and (old.earlier or not appended):
            if not old.earlier and holds(entries, before) and _is_cut(copy, latest, old.latest):
                return True  # Only records that we do not show are missing, and ours has them.
            replaced = None if appended and not old.damaged else before
            new = _with_earlier(copy, new, entries, old, replaced)
        save(copy.folder, new)
        return not new.damaged
    finally:
        copy.sweep()


def store_holds_copy(copy: Copy, manifest: Manifest, source: Source, session: Handle) -> bool:
    """What `update` would return, as far as that can be told without writing."""
    reading = source.read_all(session.ref)
    if transcript := manifest.latest.transcript:
        with suppress(OSError), open(transcript, "rb", opener=open_regular) as file:
            if not manifest.damaged and _starts_with(file, manifest.latest.files[transcript]):
                return True
    return holds(reading.entries, copy.read(manifest)[1])


def store_has_files(copy: Copy, manifest: Manifest) -> bool:
    """Whether the agent has every byte of every file in the copy."""
    for name, kept in manifest.latest.files.items():
        try:
            with open(name, "rb", opener=open_regular) as file:
                if not _starts_with(file, kept):
                    return False
        except OSError:
            return False
    return not manifest.earlier and not any(copy.folder.glob("damaged-*"))


def _note_unreadable(copy: Copy, old: Manifest, before: list[Entry], reading: Reading) -> None:
    """An agent may be appending to a transcript that has lost its header. Add those records."""
    latest, name = old.latest, old.latest.transcript
    if name.endswith(".jsonl") and copy.are_intact([latest.entries, latest.files[name].blob]):
        with suppress(FileNotFoundError), open(name, "rb", opener=open_regular) as file:
            kept = copy.content(latest)
            added = new_lines(kept, file.read())
            data = kept.removesuffix(b"\n") + b"\n" + added
            entries = copy.parse(latest, data) if added else []
            if len(entries) > len(before) and holds(entries, before):
                files, blob = latest.files | {name: _store(copy, data)}, copy.store_entries(entries)
                latest = latest._replace(files=files, entries=blob, length=len(entries))
    save(copy.folder, old._replace(latest=latest, stamp=reading.stamp, cursor=None, damaged=True))
    copy.sweep()


def _recovered(copy: Copy, version: Version) -> list[Entry]:
    """The entries of a log with broken lines, with those that were appended to such a line."""
    if version.transcript.endswith(".jsonl") and broken_lines(data := copy.content(version)):
        return copy.parse(version, new_lines(b"", data))
    return []


def _with_earlier(
    copy: Copy, new: Manifest, entries: list[Entry], old: Manifest, replaced: list[Entry] | None
) -> Manifest:
    """Keep what `new` lacks. `replaced` has the entries of `old`, if its file was rewritten."""
    latest, earlier, blob, history = new.latest, old.earlier, old.history, copy.history(old)
    if replaced is not None and not _is_superset(copy, latest, entries, [old.latest], replaced):
        merged = merge(history, replaced)
        if len(merged) > len(history) or not earlier:
            files = dict(list(old.latest.files.items())[:1])
            earlier = [*earlier, old.latest._replace(files=files, length=len(replaced))]
            history, blob = merged, copy.store_entries(merged)
    if not earlier or _is_superset(copy, latest, entries, earlier, history):
        return new
    if len(earlier) > _MAX_EARLIER:
        earlier = _one_fewer(copy, earlier)
    was_damaged = old.damaged and bool(old.earlier)
    is_damaged = was_damaged or not _is_rewind(latest, entries, earlier, history)
    return new._replace(earlier=earlier, history=blob, damaged=is_damaged)


def _one_fewer(copy: Copy, versions: list[Version]) -> list[Version]:
    """Join two short logs, so that a resume puts back every record. Drop any other kind of file."""
    at = min(range(len(versions) - 1), key=lambda n: max(v.length for v in versions[n : n + 2]))
    first, second = pair = versions[at : at + 2]
    if not all(each.transcript.endswith(".jsonl") for each in pair):
        shortest = min(versions, key=lambda version: version.length)
        return [each for each in versions if each is not shortest]
    data = join(first.transcript, copy.content(first), copy.content(second))
    joined = first._replace(
        summary=merged_summary([first.summary, second.summary]),
        entries=copy.store_entries(merge(copy.entries(first), copy.entries(second))),
        files={first.transcript: _store(copy, data)},
        length=max(first.length, second.length),
    )
    return [*versions[:at], joined, *versions[at + 2 :]]


def _is_superset(
    copy: Copy, new: Version, entries: list[Entry], old: list[Version], old_entries: list[Entry]
) -> bool:
    """Garbage over a record that has no entry still breaks the agent's resume, so it counts."""
    if not holds(entries, old_entries):
        return False
    if not new.transcript.endswith(".jsonl") or not (broken := broken_lines(copy.content(new))):
        return True
    return all(broken <= broken_lines(copy.content(each)) for each in old if each.files)


def _is_rewind(
    latest: Version, entries: list[Entry], earlier: list[Version], history: list[Entry]
) -> bool:
    """A log records a rewind by appending. Other stores drop entries, but have a later time."""
    if latest.transcript.endswith(".jsonl") or not holds(entries[:1], history[:1]):
        return False
    if not os.path.isabs(latest.session.ref):
        return all(latest.modified > each.modified for each in earlier)
    # A file's own time says nothing, since a sync or a truncation sets it too.
    return _last_time(entries) > _last_time(history)


def _last_time(entries: list[Entry]) -> str:
    return max((entry.time or "" for entry in entries), default="")


def _is_cut(copy: Copy, new: Version, old: Version) -> bool:
    if not (old.files and new.transcript == old.transcript):
        return False
    is_shorter = new.files[new.transcript].size < old.files[old.transcript].size
    return is_shorter and copy.content(old).startswith(copy.content(new))


def _has_changed(source: Source, session: Handle, reading: Reading) -> bool:
    return source.stamp(session.ref) not in (None, reading.stamp)


def _lost_title(old: Version, reading: Reading) -> bool:
    """Some agents keep the name in a side file, which can be deleted before the transcript."""
    title, now = old.summary.title, reading.summary.title
    no_new_record = len(reading.summary.titles or ()) <= len(old.summary.titles or ())
    return title is not None and no_new_record and (now is None or now.source == "auto")


def _copy_files(
    copy: Copy, source: Source, session: Handle, old: Version | None
) -> tuple[dict[str, File], bool, bool]:
    """Returns the files, whether the old transcript only grew, and whether a side file was lost."""
    names = list(map(str, source.files(session)))
    if not names:
        return {}, False, False
    kept = _kept_files(copy, old, names)
    files: dict[str, File] = {}
    grown, lost_side_file = set(), False
    for name in dict.fromkeys([*names, *kept]):
        before, is_side_file = kept.get(name), name != names[0]
        try:
            with source.open_file(name) as file:
                if before and _starts_with(file, before):
                    files[name] = _append(copy, file, before)
                    grown.add(name)
                    continue
                files[name] = _append(copy, file, None)
        except OSError:
            if not is_side_file or os.access(name, os.R_OK):
                raise
        if before and is_side_file:
            repaired = _repaired(copy, name, before, files.get(name))
            lost_side_file, files[name] = lost_side_file or repaired != files.get(name), repaired
    transcript = old.transcript if old and old.transcript in names else names[0]
    return files, transcript in grown, lost_side_file


def _kept_files(copy: Copy, old: Version | None, names: list[str]) -> dict[str, File]:
    """The intact files of `old`, under the names that they have if the transcript has moved."""
    if not (old and old.files):
        return {}
    files = {name: file for name, file in old.files.items() if copy.are_intact([file.blob])}
    if old.transcript in names:
        return files
    was, now = Path(old.transcript).parent, Path(names[0]).parent

    def moved(name: str) -> str:
        if name == old.transcript:
            return names[0]
        is_below = Path(name).is_relative_to(was) and name not in names
        return str(now / Path(name).relative_to(was)) if is_below else name

    return {moved(name): file for name, file in files.items()}


def _repaired(copy: Copy, name: str, before: File, now: File | None) -> File:
    """What to keep of a side file that is gone or was rewritten."""
    if now is None:
        return before
    kept, data = salvage(copy.folder, before.blob), salvage(copy.folder, now.blob)
    if not is_corrupted(name, data, kept):
        return now
    if not name.endswith(".jsonl") or (joined := join(name, kept, data)) == kept:
        return before
    return _store(copy, joined)


def _store(copy: Copy, data: bytes) -> File:
    return File(extend(copy.folder, None, [data]), len(data), zlib.crc32(data))


def _starts_with(file: IO[bytes], kept: File) -> bool:
    """If so, the file is left at the end of that part."""
    size = checksum = 0
    while piece := file.read(min(PIECE, kept.size - size)):
        size, checksum = size + len(piece), zlib.crc32(piece, checksum)
    return (size, checksum) == (kept.size, kept.checksum)


def _append(copy: Copy, file: IO[bytes], onto: File | None) -> File:
    blob, size, checksum = onto or (None, file.seek(0), 0)

    def pieces() -> Iterator[bytes]:
        nonlocal size, checksum
        while piece := file.read(PIECE):
            size, checksum = size + len(piece), zlib.crc32(piece, checksum)
            yield piece

    blob = extend(copy.folder, blob, pieces())
    return File(blob, size, checksum)
