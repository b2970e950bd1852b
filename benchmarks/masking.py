"""Measures both sides of masking: secrets that get through, and words that are lost.

DATA is JSONL, one session a line: {"messages": [{"text"}]}. It should hold no secret.
"""

import argparse
import json
import random
import string
import time
from collections.abc import Callable
from pathlib import Path

from title_lsp.masking import PLACEHOLDER, mask_secrets, mask_strictly

FORMS = Path(__file__).with_name("secret_forms.txt")
ALPHANUMERIC = string.ascii_letters + string.digits
KINDS = {
    "15 letters and digits": (ALPHANUMERIC, 15),
    "15 with symbols": (ALPHANUMERIC + "!@#$%^&*-_", 15),
    "15 lower-case and digits": (string.ascii_lowercase + string.digits, 15),
    "15 lower-case": (string.ascii_lowercase, 15),
    "10 letters and digits": (ALPHANUMERIC, 10),
    "32 hexadecimal": ("0123456789abcdef", 32),
    "40 base64": (ALPHANUMERIC + "+/", 40),
}
LEAK = 6
"""A secret has leaked if this many of its characters in a row are left."""

Mask = Callable[[str], str]


def read_forms(path: Path = FORMS) -> list[str]:
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line.replace("⏎", "\n") for line in lines if "§" in line and not line.startswith("# ")]


def leaks(mask: Mask, forms: list[str], kind: str, rounds: int) -> list[str]:
    alphabet, length = KINDS[kind]
    chance = random.Random(kind)
    found = []
    for form in forms * rounds:
        secret = "".join(chance.choices(alphabet, k=length))
        masked = mask(form.replace("§", secret))
        if any(secret[start : start + LEAK] in masked for start in range(length - LEAK + 1)):
            found.append(masked)
    return found


def lost_words(mask: Mask, texts: list[str]) -> tuple[list[str], float]:
    """The words that masking changes, and the processor seconds that it takes."""
    started = time.process_time()
    masked = [mask(text) for text in texts]
    seconds = time.process_time() - started
    lost = []
    for before, after in zip(texts, masked, strict=True):
        if PLACEHOLDER in after:
            kept = set(after.split())
            lost += [word for word in before.split() if word not in kept]
    return lost, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", metavar="DATA")
    parser.add_argument("--forms", type=Path, default=FORMS, metavar="FILE")
    parser.add_argument("--rounds", type=int, default=20, help="secrets for each form and kind")
    parser.add_argument("--show", action="store_true", help="print the words that are lost")
    args = parser.parse_args()

    masks = {"excerpts and titles": mask_strictly, "index": mask_secrets}
    forms = read_forms(args.forms)
    for name, mask in masks.items():
        print(f"{name}, {len(forms)} forms")
        for kind in KINDS:
            share = len(leaks(mask, forms, kind, args.rounds)) / (len(forms) * args.rounds)
            print(f"  {kind:<26}{1 - share:.1%} masked")
        if args.data:
            with args.data.open(encoding="utf-8") as lines:
                texts = [each["text"] for line in lines for each in json.loads(line)["messages"]]
            lost, seconds = lost_words(mask, texts)
            words, size = sum(len(text.split()) for text in texts), sum(map(len, texts))
            print(f"  {len(lost)} of {words} words masked, at {size / seconds / 1e6:.1f} MB/s")
            if args.show:
                print(*sorted(set(lost)), sep="\n")


if __name__ == "__main__":
    main()
