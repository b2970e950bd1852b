"""Finds from a command and its output which files it wrote and which commits it made."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

_PATCH_FILE = re.compile(
    r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): ([^\r\n]+)", re.MULTILINE
)
_DIFF_FILES = re.compile(r"^--- (?:a/)?([^\t\r\n]+).*\n\+\+\+ (?:b/)?([^\t\r\n]+)", re.MULTILINE)
_HEREDOC = re.compile(r"<<-? ?\\?['\"]?(\w+)['\"]?(.*)\n(?:.*\n)*?(?:[ \t]*\1\b|.*\Z)")
_WRITERS = ("cat ", "tee ", "sed ", "perl ", "echo ", "printf ")
_WRITES = re.compile(
    r"(?<![\d&>=-])>>? ?[^ &>/]|> ?/(?!dev/)|\btee |\b(?:sed|perl) .{0,9}-\w{0,3}i"
)
_IN_PLACE = re.compile(r"-[0pnrE]{0,3}i\S*|--in-place\S*")
_NOT_A_FILE = re.compile(r"^/dev/|^$|[$*`{]")
_ONLY_CD = re.compile(r"""cd (["']?)([^"'$`*{~;&|\n]+?)/?\1 *&&(?!.*\bcd )""", re.DOTALL)
_OPERATORS = ";&|()\n"
_TOKEN = re.compile(
    r"""[;&|()\n]|[<>]+&?|(?:[^\s;&|()<>"'\\]++|"(?:[^"\\]++|\\.)*+"|'[^']*'|\\.)++""", re.DOTALL
)
_MAX_PARSED = 8000

_GIT_VERBS = ("commit", "cherry-pick", "revert", "merge", "rebase")
# `git` must be the program that runs, and not a word in a quoted argument.
_GIT = re.compile(
    r"""(?:^|[;&|(\n]|-l?c\ ["']) (?:[^"'\n;&|(]|="[^"\n]*"|='[^'\n]*'){0,300}?
    \bgit(?:\.exe)?\ +(?:-[cC]\ (?:"[^"]*"|'[^']*'|\S)++\ +|--\S+\ +)*+
    (?:commit|cherry-pick|revert|merge|rebase)(?![\w-])""",
    re.VERBOSE,
)
_COMMIT_LINE = re.compile(
    r"(?:^|stdout: )\[[^\s\]][^\]\n]{0,200} ([0-9a-f]{7,40})\] (.*)", re.MULTILINE
)
_SCRIPT = re.compile(
    r"[;&|(\n] *(?:(?:ba|z)?sh|python3?|node|make|just|npm|pnpm|yarn|\./\S+)(?: |$)"
)
_FULL_REPORT = re.compile(
    _COMMIT_LINE.pattern + r"\n(?: (?:Author|Date): .*\n)* \d+ files? changed", re.MULTILINE
)
_LOG_LINE = re.compile(
    r"^(?:\* +)?(?:commit )?([0-9a-f]{7,40})(?: \(HEAD[^)\n]*\))?"
    r"(?:\r?\n(?:\w+: .*\n)+\r?\n {3})? (.*\S)",
    re.MULTILINE,
)
_BARE_HASH = re.compile(r"^[0-9a-f]{7,40}(?=\r?$)", re.MULTILINE)
# After `&&`, a command that names no other commit prints the new one first.
_HEAD = (
    r"""&&\s+git (?:-C \S+ |--no-pager )*(?:rev-parse|log|show)"""
    r"""(?: -n \d+| -(?!-all|-reverse|-skip)(?:"[^"]*"|'[^']*'|[^\s;&|])++)*"""
    r"(?: HEAD)? *(?:$|[;&|\n])"
)
_PRINTS_HEAD = re.compile(_HEAD)
_AMENDS = re.compile(rf"git (?:-C \S+ )?commit(?: -\S+){{0,8}} --amend(?: -\S+){{0,8}} *{_HEAD}")
_PRINTS_HASH = re.compile(r"\bgit .{0,200}?\b(?:rev-parse|log|show)\b")
_MESSAGE = re.compile(
    r"""(?: (?:-[a-z]*m ?|--message[= ])["'](?:\$\(cat <<.*\n)?| -F ?- <<.*\n)\s*([^"'\n]*)"""
    r"|commit(?: -\S+){0,8} -[a-z]*m (\w[\w.-]*)"
)


def patched_files(patch: object) -> list[str]:
    """The files in a patch of the format that OpenAI's models edit with."""
    return _PATCH_FILE.findall(patch) if isinstance(patch, str) else []


def written_files(command: str) -> list[str]:
    """The files that a command patches, edits in place, or fills with text that it contains."""
    paths: list[str] = []
    if "*** Begin Patch" in command and "apply_patch" in command:
        paths += patched_files(command)
    elif "\n+++ " in command and re.search(r"\bgit apply (?!--check)|\bpatch -", command):
        paths += (path for pair in _DIFF_FILES.findall(command) for path in pair)
    if any(program in command for program in _WRITERS):
        script = _HEREDOC.sub(r"\2", command) if "<<" in command else command
        if len(script) <= _MAX_PARSED and _WRITES.search(script):
            targets = (word for words in _simple_commands(script) for word in _targets(words))
            with suppress(ValueError):
                paths += (path for word in targets for path in shlex.split(word))
    if paths and (moved := _ONLY_CD.match(command)):
        paths = [path if path[:1] in "/~" else f"{moved[2]}/{path}" for path in paths]
    return [path for path in dict.fromkeys(paths) if not _NOT_A_FILE.search(path)]


def _simple_commands(script: str) -> Iterator[list[str]]:
    words: list[str] = []
    for token in _TOKEN.findall(script.replace("\\\n", " ")):
        if token[0] in _OPERATORS:
            yield words
            words = []
        else:
            words.append(token)
    yield words


def _targets(words: list[str]) -> list[str]:
    program, *rest = words or [""]
    end = next((n for n, word in enumerate(rest) if word[:1] in ("<", ">")), len(rest))
    operands = [word for word in rest[:end] if word[0] != "-" and word not in ("2", "''", '""')]
    if program in ("cat", "echo", "printf"):
        redirects = zip(words, rest, rest[1:], strict=False)
        return [path for before, sign, path in redirects if sign in (">", ">>") and before != "2"]
    if program in ("sed", "perl") and any(map(_IN_PLACE.fullmatch, rest)):
        return operands[max(1, rest.count("-e")) :]
    return operands if program == "tee" else []


def may_commit(command: str) -> bool:
    return _runs_git(command) or bool(_SCRIPT.search(f";{command}"))


def _runs_git(command: str) -> bool:
    # The pattern is slow, and most git commands only read.
    may_match = "git" in command and any(verb in command for verb in _GIT_VERBS)
    return may_match and bool(_GIT.search(command))


def reports_commit(output: str) -> bool:
    return bool(_COMMIT_LINE.search(output))


def commits_made(command: str, output: str, failed: bool) -> list[str]:
    """Each as `HASH subject`. A commit counts even if a later part of the command failed."""
    runs_git = _runs_git(command)
    # A script may print anything, so only git's whole report counts.
    pattern = _COMMIT_LINE if runs_git else _FULL_REPORT
    if (runs_git or " changed" in output) and (reported := pattern.findall(output)):
        return [f"{commit} {subject.strip()}" for commit, subject in dict(reported).items()]
    if failed or not runs_git or "nothing to commit" in output or "no changes added" in output:
        return []
    # A merge or a quiet commit prints no hash, so agents follow it with a command that does.
    # A line of `git log` counts only if its subject shows that this command made the commit.
    messages = ["".join(groups).strip() for groups in _MESSAGE.findall(command)]
    logged = _LOG_LINE.findall(output)[: max(1, len(messages))]
    is_merge = "Merge made by" in output
    made = {
        subject: commit
        for commit, subject in reversed(logged)
        if (messages and subject in command and subject.startswith((*filter(None, messages),)))
        or (is_merge and not messages and subject.startswith("Merge "))
    }
    hashes = _BARE_HASH.findall(output)
    if not made and messages and len(hashes) == 1 and _PRINTS_HEAD.search(command):
        made = {messages[0]: hashes[0]}
    if not made and _AMENDS.search(command) and len(_PRINTS_HASH.findall(command)) == 1:
        return [" ".join(line) for line in logged] or hashes[:1]
    return [f"{commit} {subject}" for subject, commit in made.items()]
