"""Finds the passwords that commands take with no telling name, as in `mysql -pX`."""

import re
from collections.abc import Iterator

from title_lsp.masking.spans import Hits, Span
from title_lsp.masking.values import is_reference

# A command with a password has one of these flags, or one of these words.
_FLAG = r"""(?x) -(?<!\S-) (?:
    [pPu] | (?:[abkwNU]|k?S|[a-z]{1,2}b[a-zA-Z]?)\b | -(?:(?:proxy-)?user|body|with-token|password-)
)"""
LITERALS = ("chpasswd", "identified ", "vault login", "net user", "ctl add_user", "wpa_", "sqlplus")
_USER = r"""["']?[\w.@+\\/-]{1,100}+"""
# For each program, what comes just before the password.
_BEFORE = {
    r"curl(?:\.exe)?|lftp": rf"""\s(?:(?:-[uU] ?|--(?:proxy-)?user[ =]){_USER}[:,]|-b {_USER}=)""",
    r"https?|xh": rf"\s-a {_USER}:",
    r"mysql\w*+|mariadb[\w-]*+|7za?|unrar": r"\s-p",
    r"sshpass": r"(?<=sshpass) -p ?+",
    r"(?:docker|podman|registry|az|oc|cf) login|mongo[a-z]*+|cqlsh|cypher-shell": r"\s-p ",
    r"sqlcmd|bcp|zip|unzip|mosquitto_[ps]ub|ipmitool|ssh-keygen": r"\s-[PN] ",
    r"openssl": r"\s-k ",
    r"(?:redis|valkey)-cli": r"\s-a ",
    r"ldap[a-z]++|security add-\w++-password": r"\s-w ",
    r"(?:smb|rpc)client": rf"\s-U ?{_USER}%",
    r"secret set": r"\s(?:-b|--body)[ =]",
    r"htpasswd": r"\s-[a-zA-Z]{0,2}b[a-zA-Z]? (?:\S{1,200}+ ){1,2}",
    r"vault login": r"(?<=login) ",
    r"net user|add_user|wpa_passphrase": r"(?:(?<=user)|(?<=phrase)) \S{1,100}+ (?!/)",
    r"sqlplus": r"\s\w{1,100}+/",
    r"echo(?= [^|\n]{1,200}+\| ?(?:sudo -k?S|(?:docker|podman|helm registry|gh auth) login))": (
        r"(?<=echo) (?:-n )?+"
    ),
    r"echo(?= [^|\n]{1,200}+\| ?(?:sudo )?chpasswd)": rf"(?<=echo) {_USER}:",
    r"IDENTIFIED|identified": r" (?:BY (?!PASSWORD|RANDOM)|by (?='))",
}
_PROGRAM = r"(?a)\b(?:" + "|".join(f"({program})" for program in _BEFORE) + r")(?=\s)"
_BEFORE_BY_GROUP = ["", *_BEFORE.values()]
# To the end of one command, which may go on in the next lines.
_ARGUMENTS = (
    r"""(?:'[^'\n]*+'|"[^"\n]*+"|[^\n|;&]|(?<=[\\`^])\r?\n|(?<=[\\`^]\r)\n|(?<=\S)&(?!&))*+"""
)
_PASSWORD = r"""(?!-\w |--|//)(?:'([^'\n]++)|"([^"\n]++)|([^\s"'`;|\0]++))"""
_CONTINUED = tuple(mark + end for mark in ("\\", " `", " ^") for end in ("\n", "\r\n"))


def spans(text: str, hits: Hits) -> Iterator[Span]:
    hints = [flag.start() for flag in re.finditer(_FLAG, text)] if "-" in text else []
    done = 0
    for hint in sorted(hints + [at for word in LITERALS for at in hits.get(word, ())]):
        if hint >= done:
            start = max(text.rfind("\n", done, hint) + 1, done)
            while start > done and text.endswith(_CONTINUED, 0, start):
                start = max(text.rfind("\n", done, start - 1) + 1, done)
            done = text.find("\n", hint) + 1 or len(text)
            while done < len(text) and text.endswith(_CONTINUED, 0, done):
                done = text.find("\n", done) + 1 or len(text)
            yield from _passwords(text, start, done)


def _passwords(text: str, start: int, end: int) -> Iterator[Span]:
    read_to: dict[str, int] = {}  # So that a line that repeats a program's name takes linear time.
    for program in re.compile(_PROGRAM).finditer(text, start, end):
        before = _BEFORE_BY_GROUP[program.lastindex or 0]
        if program.start() >= read_to.get(before, 0):
            arguments = re.compile(_ARGUMENTS).match(text, program.end(), end)
            last = read_to[before] = arguments.end() if arguments else program.end()
            for found in re.compile(before + _PASSWORD).finditer(text, program.end(), last):
                if not is_reference(found[found.lastindex or 0]):
                    yield found.span(found.lastindex or 0)
