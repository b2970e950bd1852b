"""JSON with comments, in which some agents keep their settings."""

import json
import re

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*"?)|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)


def parse_jsonc(text: str) -> object:
    return json.loads(_STRING_OR_COMMENT.sub(r"\1", text))
