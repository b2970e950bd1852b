"""Installs the fixture homes. A database is kept as SQL text, as `NAME.sql`."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

MORE_HOMES = Path(__file__).parents[1] / "fixtures" / "more-homes"


def install_home(home, name):
    """Copy `more-homes/NAME/home` into a scratch home, and return its expected sessions."""
    shutil.copytree(MORE_HOMES / name / "home", home, dirs_exist_ok=True)
    build_databases(home)
    return json.loads((MORE_HOMES / name / "expected.json").read_text("utf-8"))


def build_databases(home):
    for script in list(home.rglob("*.sql")):
        with closing(sqlite3.connect(script.with_suffix(""))) as connection:
            connection.executescript(script.read_text("utf-8"))
        script.unlink()
