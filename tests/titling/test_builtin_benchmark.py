"""The quality benchmark, run as a command on sessions small enough to score by hand."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARK = Path(__file__).parents[2] / "benchmarks" / "quality.py"
SESSIONS = [
    ("shop", "Fix the invoice rounding", "Fix the invoice rounding"),  # 1
    ("shop", "Add sitemap generator", "Add RSS feed"),  # 1/3
    ("blog", "实现用户登录接口", "用户登录"),  # 3 of 7 and 3 pairs: 0.6
    ("wiki", "???", "Something else entirely"),  # No title: 0
]


@pytest.fixture
def run(tmp_path):
    data, out = tmp_path / "data.jsonl", tmp_path / "out.jsonl"
    with data.open("w") as file:
        for number, (repo, prompt, reference) in enumerate(SESSIONS):
            turns = [("user", prompt), ("assistant", "OK."), ("user", "Now deploy our Helm chart")]
            messages = [{"role": role, "text": text} for role, text in turns]
            row = {"id": str(number), "source": {"repo": repo}, "reference": reference}
            print(json.dumps(row | {"messages": messages}), file=file)

    def run(*flags):
        command = [sys.executable, BENCHMARK, data, "--out", out, *flags]
        printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        figures = dict(line.split("  ", 1) for line in printed.splitlines())
        rows = [json.loads(line) for line in out.read_text(encoding="utf-8").splitlines()]
        return {name: value.strip() for name, value in figures.items()}, [row["id"] for row in rows]

    return run


def test_it_scores_the_subject_and_counts_a_failure_as_zero(run):
    assert run("--auto")[0]["ROUGE-1"] == "0.000 (n=4)"
    figures, _ = run("--first-exchange")
    assert figures["ROUGE-1"] == "0.483 (n=4)"
    assert figures["ROUGE-1, Latin"] == "0.444 (n=3)"
    assert figures["ROUGE-1, CJK"] == "0.600 (n=1)"
    assert (figures["well formed"], figures["usable"]) == ("75.0% (3)", "100.0% (4)")


def test_a_limit_draws_from_each_repository_in_turn(run):
    assert run("--limit", "3")[1] == ["0", "2", "3"]
    assert run("--english", "--limit", "2")[1] == ["0", "3"]
