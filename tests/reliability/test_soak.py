import subprocess
import sys

from tests.support.checkout import CHECKOUT


def test_short_soak_loses_nothing():
    soak = subprocess.run(
        [sys.executable, CHECKOUT / "benchmarks/soak.py"], capture_output=True, text=True
    )
    assert (soak.stderr, soak.stdout.startswith("Nothing was lost")) == ("", True)
