"""Prints and saves scores. Of the trial part only totals leave this module, except in a requested sample."""

import json
import random
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from benchmarks.corpus.cases import Part
from benchmarks.corpus.scoring import Measure, Result, Row, Score

_SOURCE_LINE_CHARACTERS = 160
_BAD_IF_HIT = (Row.HARMLESS, Row.TWINS, Row.GATE_TWINS)


def print_progress(score: Score, done: int, total: int) -> None:
    if score.part is Part.TRIAL:
        print(f"[{done}/{total}] a trial tree", file=sys.stderr)
        return
    cpu = sum(run.cpu_seconds for run in score.runs)
    print(f"[{done}/{total}] {score.id}, {cpu:.1f} s CPU", file=sys.stderr)
    for failure in score.failures:
        print(f"    {failure}", file=sys.stderr)


def print_cases(scores: Sequence[Score]) -> None:
    results = _open_results(scores)
    for row in Row:
        if lines := [[_word(each), _name(each), each.detail] for each in results if each.row is row]:
            print(f"{row} (study)")
            _print_table(lines)


def print_totals(scores: Sequence[Score]) -> None:
    columns = _totals(scores)
    names = dict.fromkeys(name for column in columns.values() for name in column)
    rows = [[name, *(column.get(name, "-") for column in columns.values())] for name in names]
    _print_table([["Measure", *columns], *rows])


def print_changes(saved: dict[str, Any], scores: Sequence[Score]) -> None:
    """List the study cases whose result differs from that in a saved file."""
    before = {
        (each["row"], each["id"], each["linter"]): each["hit"]
        for tree in saved["trees"]
        for each in tree["results"]
    }
    changed = [
        [_word(each), _name(each), each.row]
        for each in _open_results(scores)
        if before.get((each.row, each.id, each.linter), each.hit) != each.hit
    ]
    print(f"Study results that changed: {len(changed)}")
    _print_table(changed)


def save(file: Path, scores: Sequence[Score]) -> None:
    trees = [asdict(score) for score in scores if score.part is not Part.TRIAL]
    file.write_text(json.dumps({"totals": _totals(scores), "trees": trees}, indent=1), encoding="utf-8")


def print_sample(scores: Sequence[Score], folder: Path, size: int, seed: int) -> None:
    pool = [(score, finding) for score in scores for finding in score.findings]
    sample = random.Random(seed).sample(pool, min(size, len(pool)))
    print(f"{len(sample)} of {len(pool)} errors and warnings, seed {seed}")
    if failed := sum(bool(score.failures) for score in scores):
        print(f"{failed} of {len(scores)} trees could not be checked")
    for number, (score, finding) in enumerate(sample, 1):
        print(f"\n{number}. {score.id} {finding['severity']}[{finding['rule']}] {finding['message']}")
        for location in finding["locations"]:
            path, line = location["path"], location["line"]
            # A location in a notebook counts lines from the start of its cell.
            lines = (
                [] if location["cell"] else (folder / score.part / score.id / path).read_bytes().splitlines()
            )
            source = b"".join(lines[line - 1 : line]).decode(errors="replace").strip()
            print(f"   {location['role']:8} {path}:{line}  {source[:_SOURCE_LINE_CHARACTERS]}")


def _open_results(scores: Sequence[Score]) -> list[Result]:
    return [result for score in scores if score.part is not Part.TRIAL for result in score.results]


def _totals(scores: Sequence[Score]) -> dict[str, dict[str, str]]:
    parts = {
        "Study": [score for score in scores if score.part is not Part.TRIAL],
        "Trial": [score for score in scores if score.part is Part.TRIAL],
    }
    return {name: _column(members) for name, members in parts.items() if members}


def _column(scores: Sequence[Score]) -> dict[str, str]:
    column = {}
    results = [result for score in scores for result in score.results]
    for linter in dict.fromkeys(result.linter for result in results):
        for row in Row:
            if hits := [result.hit for result in results if (result.linter, result.row) == (linter, row)]:
                # Shown, so that a failed run cannot pass for silence on a harmless place.
                failed = f" ({hits.count(None)} FAILED)" if None in hits else ""
                name = str(row) if linter == "prefixlint" else f"{row}: {linter}"
                column[name] = f"{hits.count(True)} of {len(hits)}{failed}"
    runs = [run for score in scores for run in score.runs]
    for measure in Measure:
        if seconds := [run.cpu_seconds for run in runs if run.measure is measure]:
            column[f"CPU for {measure}"] = f"{sum(seconds):.0f} s in {len(seconds)} runs"
    if runs:
        column["Peak memory"] = f"{max(run.peak_mb for run in runs):.0f} MB"
    if failures := sum(len(score.failures) for score in scores):
        column["Failures"] = str(failures)
    return column


def _word(result: Result) -> str:
    if result.hit is None:
        return "FAILED"
    if result.row in _BAD_IF_HIT:
        return "FLAGGED" if result.hit else "ok"
    return "ok" if result.hit else "MISSED"


def _name(result: Result) -> str:
    return result.id if result.linter == "prefixlint" else f"{result.id} ({result.linter})"


def _print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
    print()
