"""Generated chat programs are analysed, then hold a conversation, and the two must agree on its history."""

import shutil
from collections import Counter
from itertools import pairwise

from hypothesis import HealthCheck, given, note, seed, settings

from tests.oracle.conversations import conversations
from tests.oracle.running import COUNT, SEED, run
from tests.projects.analysis import report_on, write_files

QUESTIONS = 90
COMPARED = 24
"""The last turns, by which every limit is reached."""


def share_of_breaks(requests):
    """Of the last turns, those whose request does not open with all but the newest turn of the one before."""
    pairs = list(pairwise(requests))[-COMPARED:]
    return sum(after[: len(before) - 2] != before[:-2] for before, after in pairs) / len(pairs)


def test_a_finding_about_history_agrees_with_execution(workers, tmp_path, monkeypatch):
    monkeypatch.setenv("PREFIXLINT_DEBUG", "1")
    counts = Counter()

    @seed(SEED)
    @settings(max_examples=COUNT // 2, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(conversations())
    def agree(program):
        note(repr(program))
        shutil.rmtree(tmp_path / "shop", ignore_errors=True)
        write_files(tmp_path, program.files)
        findings = report_on(tmp_path).findings
        is_found = any(one.rule.endswith("-history") and one.severity != "note" for one in findings)
        share = share_of_breaks(run(workers[0], tmp_path, [{"settings": [], "questions": QUESTIONS}])[0])
        assert not is_found or share >= 0.5, "a finding about a history that is mostly stable"
        counts.update({"breaking": share >= 0.5, "stable": share < 0.5, "found": is_found})

    agree()
    print(dict(counts))
    # An analysis that found nothing would agree with everything.
    assert counts["found"] >= counts["breaking"] * 0.8
    assert min(counts["breaking"], counts["stable"]) >= COUNT // 20
