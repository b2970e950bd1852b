"""The label of the surrounding session from the index alone, if nothing has changed since."""

import os

from title_lsp.agents.host.parent_agent import innermost_agent
from title_lsp.store.index.current_label import indexed_label
from title_lsp.system.files import change_stamp
from title_lsp.system.folders import own_folders


def cached_label() -> str | None:
    agent, session_id, _ = innermost_agent() or ("", None, None)
    if not session_id or not (found := indexed_label(own_folders().cache, agent, session_id)):
        return None
    label, path, stamp = found
    try:
        return label if stamp.lstrip("?").startswith(change_stamp(os.lstat(path))) else None
    except OSError:
        return None
