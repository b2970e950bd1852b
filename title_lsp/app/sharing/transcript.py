"""A whole session, and how its text is masked before it leaves the machine."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from title_lsp.masking import mask_strictly
from title_lsp.protocol.results import DialogMessage, SessionRow
from title_lsp.session import Entry

_UUID = r"\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b"
_HASH = r"\b[0-9a-f]{7,64}\b"
# A key can be hexadecimal too, so a hash is kept only on a line about git or the like.
_HAS_HASHES = r"(?im)^.*?\b(?:git|gh|jj|hg|commits?|sha\d*|docker|podman|fatal)\b.*"


class Transcript(NamedTuple):
    row: SessionRow
    agent_name: str
    entries: list[DialogMessage]

    @property
    def facts(self) -> str:
        row = self.row
        facts = row["cwd"], row.get("gitBranch"), row["updatedAt"], row["sessionId"]
        return " · ".join(filter(None, [self.agent_name, *facts]))

    def strictly_masked(self) -> "Transcript":
        return self.masked(masker(self.row, [Entry(e["role"], e["text"]) for e in self.entries]))

    def masked(self, mask: Callable[[str], str]) -> "Transcript":
        entries: list[DialogMessage] = [{**e, "text": mask(e["text"])} for e in self.entries]
        return Transcript({**self.row, "label": mask(self.row["label"])}, self.agent_name, entries)


def masker(row: SessionRow, entries: Sequence[Entry] = ()) -> Callable[[str], str]:
    """Masks strictly, but keeps the paths, ids and hashes that the session's own steps show."""
    keep = {row["sessionId"], row["cwd"]}
    commits = tuple(each.text.partition(" ")[0] for each in entries if each.role == "commit")
    for entry in entries:
        text = entry.text
        if entry.role == "file":
            keep.add(text)
        elif entry.role in ("command", "error"):
            keep.update(re.findall(_UUID, text))
            keep.update(re.findall(_HASH, " ".join(re.findall(_HAS_HASHES, text))))
        if commits:
            keep.update(found for found in re.findall(_HASH, text) if found.startswith(commits))
    kept = ["\n".join(keep)]
    return lambda text: mask_strictly(text, kept)
