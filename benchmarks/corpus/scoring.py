"""Runs the linters on one tree, and scores the cases that share it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache, partial
from pathlib import Path
from typing import Any

from benchmarks.corpus import measures
from benchmarks.corpus.cases import Case, MainPrompt, Part, Place, PlaceKind, Plant
from benchmarks.corpus.measures import Finding
from benchmarks.corpus.plants import committed, linked_copy, planted
from benchmarks.corpus.trees import Trees
from benchmarks.linters import json_report, measure, run_peer


class Measure(StrEnum):
    FAULTS = "faults"
    PLANTS = "plants"
    GATE = "gate"
    JOINED = "joined"
    SIZES = "sizes"


class Row(StrEnum):
    """A line of the table of totals."""

    REPORTED = "Reported faults found"
    READ_BLIND = "Faults read blind that are found"
    HARMLESS = "Harmless places flagged"
    PLANTS = "Plants caught"
    TWINS = "Twins flagged"
    GATE_PLANTS = "Plants that fail --base"
    GATE_TWINS = "Twins that fail --base"
    JOINED = "Main prompts joined"
    SIZES = f"Sizes within a factor of {measures.SIZE_FACTOR}"


_PLACE_ROWS = {
    PlaceKind.REPORTED: Row.REPORTED,
    PlaceKind.READ_BLIND: Row.READ_BLIND,
    PlaceKind.HARMLESS: Row.HARMLESS,
}


@dataclass(frozen=True)
class Settings:
    prefixlint: str
    measures: frozenset[Measure]
    timeout: float
    peers: tuple[Path, ...] = ()
    audit: bool = False
    """Check every tree, even one that has no known fault."""


@dataclass
class Result:
    row: Row
    id: str
    linter: str = "prefixlint"
    hit: bool | None = None
    """Found, flagged, caught or joined. None if the run failed, and then `detail` says why."""
    detail: str = ""
    findings: list[Finding] = field(default_factory=list)
    """For a plant or twin, the errors and warnings after its edits."""


@dataclass(frozen=True)
class Timing:
    measure: Measure
    arguments: tuple[str, ...]
    plant: str | None
    cpu_seconds: float
    wall_seconds: float
    peak_mb: float


@dataclass
class Score:
    """Everything that was learned from one tree."""

    id: str
    """Of the first chosen case in the tree."""
    part: Part
    results: list[Result] = field(default_factory=list)
    runs: list[Timing] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    """The errors and warnings of the unedited tree."""
    failures: list[str] = field(default_factory=list)


def has_work(case: Case, settings: Settings) -> bool:
    return _is_audited(case, settings) or bool(_plants(case, settings) or _prompt(case, settings))


def score_tree(cases: Sequence[Case], trees: Trees, settings: Settings) -> Score:
    """Score cases that have one part and one source."""
    score = Score(cases[0].id, cases[0].part)
    # All the results exist before any run, so that a failure cannot shrink a total.
    steps: list[tuple[list[Result], Callable[[_Scorer, list[Result]], None]]] = []
    if any(_is_audited(case, settings) for case in cases):
        places = [place for case in cases for place in case.places]
        results = [Result(_PLACE_ROWS[place.kind], place.id) for place in places]
        steps.append((results, partial(_Scorer.faults, places=places)))
        for peer in settings.peers if places else ():
            results = [Result(_PLACE_ROWS[place.kind], place.id, peer.name) for place in places]
            steps.append((results, partial(_Scorer.peer, command=peer, places=places)))
    for case in cases:
        if main := _prompt(case, settings):
            result = Result(Row.JOINED if case.is_app else Row.SIZES, case.id)
            steps.append(([result], partial(_Scorer.prompt, main=main)))
        for plant in _plants(case, settings):
            # One after the other, so that the second finds the planted tree's analysis in the cache.
            if Measure.PLANTS in settings.measures:
                result = Result(Row.PLANTS if plant.breaks else Row.TWINS, plant.id)
                steps.append(([result], partial(_Scorer.plant, plant=plant)))
            if Measure.GATE in settings.measures:
                result = Result(Row.GATE_PLANTS if plant.breaks else Row.GATE_TWINS, plant.id)
                steps.append(([result], partial(_Scorer.gate, plant=plant)))
    score.results = [result for results, _ in steps for result in results]

    with _recording_failure(score, score.results):
        tree = trees.write(cases[0])
        # An application is run many times, so it gets a copy of its own to hold the plants and the cache.
        is_copy = any(case.is_app for case in cases)
        with linked_copy(tree) if is_copy else nullcontext(tree) as folder:
            scorer = _Scorer(folder, is_copy, settings, score)
            for results, step in steps:
                with _recording_failure(score, results):
                    step(scorer, results)
    return score


def _is_audited(case: Case, settings: Settings) -> bool:
    # A study application with no known fault is still checked, for its findings and its CPU time.
    for_the_record = case.part is Part.STUDY and case.prompt is not None
    return Measure.FAULTS in settings.measures and (bool(case.places) or for_the_record or settings.audit)


def _plants(case: Case, settings: Settings) -> tuple[Plant, ...]:
    return case.plants if settings.measures & {Measure.PLANTS, Measure.GATE} else ()


def _prompt(case: Case, settings: Settings) -> MainPrompt | None:
    return case.prompt if (Measure.JOINED if case.is_app else Measure.SIZES) in settings.measures else None


@contextmanager
def _recording_failure(score: Score, results: Sequence[Result]) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Of any kind, since a traceback could name a trial case.
        reason = f"{type(error).__name__}: {error}"
        score.failures.append(reason)
        for result in results:
            if result.hit is None:
                result.detail = reason


class _Scorer:
    """Each public method makes the runs for one measure, and fills in the results that it is given."""

    def __init__(self, folder: Path, use_cache: bool, settings: Settings, score: Score) -> None:
        self._folder = folder
        self._flags = ("--format", "json", "--jobs", "1", *(() if use_cache else ("--no-cache",)))
        self._settings = settings
        self._score = score
        self._unedited = cache(partial(self._check, Measure.PLANTS))

    def faults(self, results: list[Result], places: Sequence[Place]) -> None:
        self._score.findings = self._check(Measure.FAULTS, ["."])
        for result, place in zip(results, places, strict=True):
            result.hit = measures.is_reported(place, self._score.findings)
            result.detail = ", ".join(place.rules)

    def peer(self, results: list[Result], command: Path, places: Sequence[Place]) -> None:
        lines, _ = run_peer(command, self._folder)
        for result, place in zip(results, places, strict=True):
            result.hit = measures.is_near(place, lines)

    def prompt(self, results: list[Result], main: MainPrompt) -> None:
        (result,) = results
        kind = Measure.JOINED if result.row is Row.JOINED else Measure.SIZES
        prompts = self._run(kind, ("show", main.built))["prompts"]
        sizes = measures.sent_sizes(main, prompts)
        is_good = measures.is_joined if kind is Measure.JOINED else measures.is_sized
        good = [size for size in sizes if is_good(main, size)]
        nearest = min(good or sizes, key=lambda size: abs(size - main.tokens), default=0)
        result.hit = bool(good)
        result.detail = f"{nearest} of {main.tokens} tokens"
        if main.sent:
            result.detail += f"; {len(sizes)} of {len(prompts)} prompts are sent from its call"

    def plant(self, results: list[Result], plant: Plant) -> None:
        (result,) = results
        with planted(self._folder, plant) as edited:
            result.findings = self._check(Measure.PLANTS, plant.paths, plant.id)
        after = measures.of_its_rules(plant, result.findings)
        # With nothing reported after the edits, the run before them cannot change the answer.
        before = measures.of_its_rules(plant, self._unedited(plant.paths)) if after else []
        result.hit = measures.is_caught(before, after, edited)
        result.detail = ", ".join(plant.rules)

    def gate(self, results: list[Result], plant: Plant) -> None:
        """The base is analysed for an application's first plant, and comes from the cache for the rest."""
        (result,) = results
        with committed(self._folder), planted(self._folder, plant):
            report = self._run(Measure.GATE, ("check", "--base", "HEAD"), plant.id)
        result.findings = measures.errors_and_warnings(report)
        result.hit = measures.fails_the_gate(plant, report)
        result.detail = ", ".join(sorted({finding["rule"] for finding in result.findings}))

    def _check(self, kind: Measure, paths: Sequence[str], plant: str | None = None) -> list[Finding]:
        return measures.errors_and_warnings(self._run(kind, ("check", *paths), plant))

    def _run(self, kind: Measure, arguments: tuple[str, ...], plant: str | None = None) -> Any:
        command = [self._settings.prefixlint, *arguments, *self._flags]
        run = measure(command, self._folder, self._settings.timeout)
        wall, cpu, peak_mb = (round(figure, 2) for figure in run.usage)
        self._score.runs.append(Timing(kind, arguments, plant, cpu, wall, peak_mb))
        return json_report(f"prefixlint {' '.join(arguments)}", run)
