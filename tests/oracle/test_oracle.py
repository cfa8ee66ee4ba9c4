"""Execution is the oracle: generated programs are analysed, then run, and the two must agree."""

import random
import shutil
from collections import Counter
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, note, seed, settings

from prefixlint.checks.stable_prefix import stable_prefix
from prefixlint.model.request import Anchor
from tests.oracle.claims import agrees, analysed, shared_start
from tests.oracle.programs import Program, programs, with_imports
from tests.oracle.running import COUNT, SEED, run
from tests.projects.analysis import write_files
from tests.projects.cases import LONG


def requests_under(settings, program, root, workers):
    """From processes that differ in their hash seed, clock, chance and flags."""
    chance, texts = random.Random(0), []
    for number, worker in enumerate(workers):
        flags = [program.flags, [], [flag for flag in program.flags if chance.random() < 0.5]]
        turns = [(number * 3 + turn, flags[(number + turn) % 3]) for turn in range(3)]
        texts += run(worker, root, [{"settings": settings, "turns": turns}])[0]
    return texts


def changes_the_text(site, program, root, worker):
    """Whether the source on that line alone makes two requests of one process differ, on some path."""
    names = program.settings + program.flags
    for chosen in (chosen for size in range(len(names) + 1) for chosen in combinations(names, size)):
        turns = [(tick, chosen) for tick in range(4)]
        job = {"settings": chosen, "turns": turns, "only": [Path(site.path).name, site.line]}
        if len(set(run(worker, root, [job])[0])) > 1:
            return True
    return False


def check(program, analysis, root, workers):
    """What the program shows, in words that are counted."""
    report, requests = analysis
    (request,) = (one for one in requests if one.anchor is Anchor.CALL)
    assert report.skipped == ()
    system = [piece for piece in request.pieces if piece.part == "system"]
    stable = [piece for piece in stable_prefix(request) if piece.part == "system"]
    is_ordered = not any(piece.hole and "order" in piece.hole.what for piece in system)
    for chosen in {(), tuple(program.settings), tuple(program.settings[::2])}:
        texts = requests_under(chosen, program, root, workers)
        assert agrees(request, stable, shared_start(texts), whole=False), "the stable prefix is not shared"
        assert not is_ordered or all(agrees(request, system, text, whole=True) for text in texts), (
            "the text is wrong"
        )
    errors = [one for one in report.findings if (one.severity, one.confidence) == ("error", "high")]
    for finding in errors:
        made = next((one for one in finding.locations if one.role == "made"), finding.locations[0])
        assert changes_the_text(made.site, program, root, workers[0]), "an error about text that is stable"
    facts = {
        "programs": True,
        "seen in full": all(piece.kind != "unknown" for piece in system),
        "stable to the end": stable == system,
        "with an error": bool(errors),
        "with stable text": any(piece.kind == "text" for piece in stable),
    }
    return [name for name, holds in facts.items() if holds]


def written(program, root, monkeypatch):
    shutil.rmtree(root / "shop", ignore_errors=True)
    write_files(root, program.files)
    return analysed(root, monkeypatch)


def test_analysis_agrees_with_execution(workers, tmp_path, monkeypatch):
    counts = Counter()

    @seed(SEED)
    @settings(max_examples=COUNT, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(programs())
    def agree(program):
        note(repr(program))
        counts.update(check(program, written(program, tmp_path, monkeypatch), tmp_path, workers))

    agree()
    print(dict(counts))
    # An analysis that saw nothing, or found nothing, would agree with everything.
    assert counts["programs"] >= COUNT
    assert counts["seen in full"] >= COUNT * 0.8
    assert counts["with stable text"] >= COUNT * 0.6
    assert counts["stable to the end"] >= COUNT * 0.2
    assert counts["with an error"] >= COUNT * 0.05


def sending(text):
    messages = (
        f"[{{'role': 'system', 'content': {text} + '{LONG}'}}, {{'role': 'user', 'content': question}}]"
    )
    code = (
        f"def answer(question):\n    openai.chat.completions.create(model='gpt-4.1', messages={messages})\n"
    )
    return Program({"shop/__init__.py": "", "shop/main.py": with_imports(code)})


@pytest.mark.parametrize(
    ("read", "executed", "complaint"),
    [
        ("'a'", "'b'", "the stable prefix is not shared"),
        ("os.environ['SHOP']", "str(time.time())", "the stable prefix is not shared"),
        ("os.environ['SHOP']", "''.join({'a', 'b', 'c', 'd'})", "the stable prefix is not shared"),
        ("str(time.time()) + 'x'", "str(time.time()) + 'y'", "the text is wrong"),
        ("str(time.time())", "str(date.today())", "an error about text that is stable"),
    ],
)
def test_a_wrong_analysis_is_caught(read, executed, complaint, workers, tmp_path, monkeypatch):
    analysis = written(sending(read), tmp_path, monkeypatch)
    write_files(tmp_path, sending(executed).files)
    with pytest.raises(AssertionError, match=complaint):
        check(sending(executed), analysis, tmp_path, workers)


def test_a_decorator_that_adds_text(workers, tmp_path, monkeypatch):
    program = sending("rules()")
    program.files["shop/main.py"] += (
        "def framed(call):\n    return lambda: 'Frame. ' + call()\n"
        "@framed\ndef rules():\n    return 'Rules.'\n"
    )
    check(program, written(program, tmp_path, monkeypatch), tmp_path, workers)
