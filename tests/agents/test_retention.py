"""When Claude Code and Gemini CLI will delete a session, by all of their settings."""

import json
import os
from datetime import UTC, datetime

import pytest

from tests.support.claude import ClaudeSession
from tests.support.gemini import GeminiSession
from tests.support.library import Shelf
from title_lsp.agents.claude import retention

DAYS, DESKTOP_DAYS = "cleanupPeriodDays", "desktopSessionCleanupPeriodDays"


def write(path, settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(settings))


def days_left(session):
    expiry = Shelf().row(session).get("expiresAt")
    return expiry and round(
        (datetime.fromisoformat(expiry) - datetime.now(UTC)).total_seconds() / 86400
    )


@pytest.mark.parametrize(
    ("entrypoint", "files", "days"),
    [
        ("cli", {"other": {DAYS: 3}, "user": {DAYS: 90}}, 3),
        ("cli", {"other": {DAYS: 3}, "other local": {DAYS: 9}}, 9),
        ("cli", {"other": {DAYS: 365}}, 30),
        ("cli", {"other": {DAYS: 3}, "managed": {DAYS: 60}}, 60),
        ("cli", {"managed": {DAYS: 60}, "added": {DAYS: 5}}, 5),
        ("claude-desktop", {"other": {DAYS: 3, DESKTOP_DAYS: 3}}, None),
        ("claude-desktop", {"user": {DESKTOP_DAYS: 90}}, 90),
        ("claude-desktop", {"user": {DESKTOP_DAYS: 7}}, 30),
        ("claude-desktop", {"managed": {DAYS: 10}}, 10),
    ],
)
def test_claude(home, project, monkeypatch, entrypoint, files, days):
    monkeypatch.setattr(retention, "_MANAGED_FOLDER", home / "managed")
    places = {
        "user": ".claude/settings.json",
        "other": "blog/.claude/settings.json",
        "other local": "blog/.claude/settings.local.json",
        "managed": "managed/managed-settings.json",
        "added": "managed/managed-settings.d/10-legal.json",
    }
    for place, settings in files.items():
        write(home / places[place], settings)
    ClaudeSession(home / "blog").talk()
    assert days_left(ClaudeSession(project, entrypoint=entrypoint).talk()) == days


@pytest.mark.parametrize(
    ("rules", "days"),
    [
        ({"defaults": {"maxAge": "5d"}}, 5),
        ({"defaults": {"maxAge": "5d"}, "user": {"maxAge": "6d"}}, 6),
        ({"user": {"maxAge": "6d"}, "workspace": {"maxAge": "1w"}}, 7),
        ({"workspace": {"maxAge": "1w"}, "system": {"maxAge": "8d"}}, 8),
        ({"user": {"enabled": False}, "workspace": {"maxAge": "1w"}}, None),
        ({"user": {"maxCount": 2}}, 30),
        ({"user": {"maxCount": 1}}, 0),
    ],
)
def test_gemini(home, project, monkeypatch, rules, days):
    monkeypatch.setenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH", str(home / "system/settings.json"))
    places = {
        "defaults": home / "system/system-defaults.json",
        "user": home / ".gemini/settings.json",
        "workspace": project / ".gemini/settings.json",
        "system": home / "system/settings.json",
    }
    for place, rule in rules.items():
        write(places[place], {"general": {"sessionRetention": rule}})
    session = GeminiSession(project).talk()
    os.utime(GeminiSession(project).talk().path, (4e9, 4e9))
    assert days_left(session) == days


@pytest.mark.parametrize("sibling", ["no bytes", "a header", "injected text"])
def test_gemini_session_expires_now_beside_an_empty_file_with_its_id(project, sibling):
    session, other = GeminiSession(project).talk(), GeminiSession(project).talk()
    empty = GeminiSession(project, sessionId=session.id)
    if sibling == "no bytes":
        empty.path.write_bytes(b"")
    elif sibling == "injected text":
        empty.user("<session_context>Linux</session_context>")
    assert (days_left(session), days_left(other)) == (0, 30)
