"""Stands in for `codex app-server` where the real one is not installed, or has to misbehave.

tests/real_agents runs the real one.
"""

import json
import os
import signal
import sqlite3
import sys
from contextlib import closing
from pathlib import Path


def set_name(home, thread_id, name):
    with closing(sqlite3.connect(home / "state_5.sqlite", timeout=60)) as connection, connection:
        connection.execute("UPDATE threads SET name = ? WHERE id = ?", (name, thread_id))


def main(behaviour, *arguments):
    assert arguments[0] == "app-server"
    home = Path(os.environ["CODEX_HOME"])
    with (home / "started").open("a") as log:
        print(os.getpid(), file=log)
    if behaviour == "hangs":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        signal.pause()
    if behaviour.startswith("is overtaken in "):
        set_name(home, behaviour.split()[-1], "Typed in Codex")
    for request in map(json.loads, sys.stdin):
        reply = {"result": {}}
        if request["method"] == "thread/name/set":
            if behaviour == "crashes":
                sys.exit("WARNING: old\n" * 99 + "Error: bad config.toml\n  secret = 'marmalade4'")
            if behaviour == "refuses":
                reply = {"error": {"code": -32600, "message": "thread not found"}}
            elif behaviour != "forgets":
                set_name(home, request["params"]["threadId"], request["params"]["name"])
        if "id" in request:
            print("A line that is no JSON")
            print(json.dumps({"method": "thread/name/updated", "params": {}}))
            print(json.dumps({"id": request["id"], **reply}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
