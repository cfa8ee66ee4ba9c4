"""What docs/usage.md shows, run."""

import re
from pathlib import Path

from tests.usage.logs import DAY, at, claude, lines, report, run, tokens

MANUAL = (Path(__file__).parents[2] / "docs/usage.md").read_text(encoding="utf-8")


def test_the_example_of_own_names_reads_a_log(tmp_path):
    (tmp_path / "own/usage").mkdir(parents=True)
    (tmp_path / "own/usage/gateway.yaml").write_text(re.search(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[1])
    (tmp_path / ".prefixlint.yaml").write_text("extend-rules: [own]\n")
    log = [{"ticket": "T-1", "tok_in": 1000, "tok_hit": 700, "tok_out": 50}]
    assert (tokens(log), report(log)["totals"]["tasks"]) == ((300, 0, 700, 50), 1)


def test_the_example_of_a_verdict(tmp_path):
    def call(hit):
        return claude(0, 5000 * (not hit), 5000 * hit, 0)

    (tmp_path / "before.jsonl").write_text(lines(at(n, call(False), ttft_ms=900) for n in range(40)))
    (tmp_path / "after.jsonl").write_text(
        lines(at(DAY + n, call(n % 10 > 0), ttft_ms=300) for n in range(40))
    )
    shown = re.search(r"```console\n.*?\n(.*?)```", MANUAL, re.DOTALL)[1]
    assert run("", "before.jsonl", "--vs", "after.jsonl").stdout.startswith(shown)
