"""Finds the passwords that commands take with no telling name, as in `mysql -pX`."""

import re
from collections.abc import Iterator

FLAG_HINT = rb"""(?x) -(?<!\S-) (?:
    [pPu] | (?:[awUb]|k?S|[a-z]{1,2}b[a-zA-Z]?)\b | -(?:(?:proxy-)?user|body|with-token|password-)
)"""
"""Found in most lines that have such a password. The rest are told by a word."""

# For each program, what comes just before the password.
_FLAGS = {
    r"curl(?:\.exe)?|lftp": r"""\s(?:-[uU] ?|--(?:proxy-)?user[ =])["']?[\w.@+\\-]{1,100}+[:,]""",
    r"https?|xh": r"""\s-a ["']?[\w.@+-]{1,100}+:""",
    r"mysql\w*+|mariadb[\w-]*+|7za?|unrar": r"\s-p",
    r"sshpass": r"(?<=sshpass) -p ?+",
    r"(?:docker|podman|registry|az|oc|cf) login|mongo[a-z]*+": r"\s-p ",
    r"sqlcmd|bcp|zip|unzip|mosquitto_[ps]ub|ipmitool": r"\s-P ",
    r"(?:redis|valkey)-cli": r"\s-a ",
    r"ldap[a-z]++": r"\s-w ",
    r"(?:smb|rpc)client": r"""\s-U ?["']?[\w.@\\/-]{1,100}+%""",
    r"secret set": r"\s(?:-b|--body)[ =]",
    r"htpasswd": r"\s-[a-zA-Z]{0,2}b[a-zA-Z]? (?:\S{1,200}+ ){1,2}",
    r"vault login": r"(?<=login) ",
    r"echo(?= [^|\n]{1,200}+\| ?(?:sudo -k?S|(?:docker|podman|helm registry|gh auth) login))": (
        r"(?<=echo) (?:-n )?+"
    ),
    r"echo(?= [^|\n]{1,200}+\| ?(?:sudo )?chpasswd)": r"""(?<=echo) ["']?[\w.-]{1,100}+:""",
    r"IDENTIFIED|identified": r" (?:BY (?!PASSWORD|RANDOM)|by (?='))",
}
_ANY_PROGRAM = r"(?a)\b(?:" + "|".join(f"({program})" for program in _FLAGS) + r")(?=\s)"
# To the end of one command, which may go on in the next lines.
_ARGUMENTS = r"""(?:'[^'\n]*+'|"[^"\n]*+"|[^\n|;&]|(?<=[\\`^\r])\n|(?<=\S)&(?!&))*+"""
_PASSWORD = r"""(?ax:
    (?! ["']?(?:\$[{(]|\$[A-Z_]++(?![^\s"'])|[<{\[]|%\w+%) | -\w\  | -- | // )   # no password
    (?: '(?P<single>[^'\n]++) | "(?P<double>[^"\n]++) | (?P<bare>[^\s"'`;|]++) ) )
"""
_FLAG_OF_GROUP = ["", *_FLAGS.values()]


def password_spans(line: str) -> Iterator[tuple[int, int]]:
    done = 0
    read_to: dict[str, int] = {}  # So that a line of nothing but one program's name is linear.
    spans = []
    for program in re.finditer(_ANY_PROGRAM, line):
        flag = _FLAG_OF_GROUP[program.lastindex or 0]
        if program.start() >= read_to.get(flag, 0):
            arguments = re.compile(_ARGUMENTS).match(line, program.end())
            end = read_to[flag] = arguments.end() if arguments else program.end()
            passwords = re.compile(flag + _PASSWORD.rstrip()).finditer(line, program.end(), end)
            spans += [found.span(found.lastgroup or 0) for found in passwords]
    for start, end in sorted(spans):
        if start >= done:
            yield start, end
            done = end
