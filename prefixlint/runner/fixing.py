"""`--fix`: trying edits in memory, and keeping those that a new analysis confirms.

All the fixes of a round are tried in one analysis. A finding that stays names its own failed fix; only a new
finding, which could come from any of them, makes the batch be halved.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import NamedTuple

from msgspec import Struct

from prefixlint.checks.values import ORDER_RULES
from prefixlint.errors import UserError
from prefixlint.fixes.edits import Edit, Fix
from prefixlint.fixes.files import Changes
from prefixlint.fixes.gains import has_gained
from prefixlint.model.decision import Reason
from prefixlint.model.lifetime import EACH_TURN
from prefixlint.model.report import FileChange, Finding, Report
from prefixlint.model.request import SHARED_PARTS
from prefixlint.runner.remedies import offers
from prefixlint.runner.stack import run_deep
from prefixlint.runner.survey import Progress, Survey
from prefixlint.runner.targets import Target

MAX_ROUNDS = 200
"""A guard against fixes that undo each other. Real projects need a handful."""

_UNCOVERED = "missing-breakpoint"
"""Reported only once the prefix is stable, so the fix that makes it stable must add the marker too."""
_ABOUT_MARKERS = (_UNCOVERED, "wasted-breakpoint")
_STAYS = "the finding is still there after the edit"
_NO_GAIN = "the cache model shows no gain from the edit"

Reported = Callable[[Survey], list[Finding]]
Batch = list[tuple[Finding, Fix]]


class State(Struct, frozen=True):
    """A project with some changes, and what is found in it."""

    survey: Survey
    changes: Changes = Changes()
    made: tuple[tuple[Finding, Report, Fix], ...] = ()
    """Each fix so far, with its finding and the report that held it."""


class Outcome(NamedTuple):
    survey: Survey
    """What is found after the fixes."""
    fixed: int
    changes: list[FileChange]
    failures: dict[Fix, str]
    """The fixes that were tried and not kept, each with the reason."""


class Fixing:
    def __init__(self, target: Target, reported: Reported, progress: Progress, *, unsafe: bool) -> None:
        self._target, self._reported, self._progress, self._unsafe = target, reported, progress, unsafe
        self._failures: dict[Fix, str] = {}
        self._in_vain: set[tuple[str, tuple[str, ...]]] = set()
        """The fixes that gained nothing in the end, by what stays the same while other edits shift them."""

    def run(self, survey: Survey, *, write: bool) -> Outcome:
        state = self._settled(survey)
        # Two values in one prefix gain only together, so the gain is judged once all edits are made.
        while in_vain := [each for each in state.made if not has_gained(*each[:2], state.survey.report)]:
            self._in_vain |= {_essence(fix) for _, _, fix in in_vain}
            state = self._settled(survey)
        old, new = state.changes.old, state.changes.new
        findings = self._reported(survey) if new else []
        fixed = len(findings) - len(_staying(findings, survey, state.survey, wholly=False))
        if write:
            state.changes.write(survey.project)
        changes = [FileChange(path, old[path], new[path]) for path in sorted(new)]
        return Outcome(state.survey, fixed, changes, self._failures)

    def _settled(self, survey: Survey) -> State:
        state, offered = State(survey), self._offers(survey, self._reported(survey))
        rejected: dict[Fix, Finding] = {}
        limit = None
        for _ in range(MAX_ROUNDS):
            batch = _batch(offered, rejected)[:limit]
            if not batch:
                return state
            tried = self._tried(state, batch)
            findings = [each for each, _ in batch]
            staying = _staying(findings, state.survey, tried.survey, wholly=True) if tried else []
            failed = [(finding, fix) for finding, fix in batch if finding in staying]
            trial = None if failed or tried is None else self._harmless(state, tried)
            if trial:
                state, offered = trial, self._offers(trial.survey, self._reported(trial.survey))
                # What failed beside the edits may work now, and must not be left for a second run.
                edited = {edit.path for _, fix in batch for edit in fix.edits}
                rejected = {fix: of for fix, of in rejected.items() if edited.isdisjoint(_paths(of))}
            elif failed or len(batch) == 1:
                rejected |= {fix: finding for finding, fix in failed or batch}
                reason = _STAYS if failed else _harm(state.survey, tried)
                self._failures |= {fix: reason for _, fix in failed or batch}
                limit = None
            else:
                limit = len(batch) // 2
        raise UserError(
            f"the fixes did not settle in {MAX_ROUNDS} rounds, so none was made; name fewer paths"
        )

    def _offers(self, survey: Survey, findings: list[Finding]) -> list[tuple[Finding, list[Fix]]]:
        _, found = offers(survey, self._target, findings, unsafe=self._unsafe)
        in_vain = {fix for offer in found for fix in offer.fixes if _essence(fix) in self._in_vain}
        self._failures |= dict.fromkeys(in_vain, _NO_GAIN)
        return [
            (finding, [fix for fix in offer.fixes if fix not in in_vain])
            for finding, offer in zip(findings, found, strict=True)
        ]

    def _tried(self, state: State, batch: Batch) -> State | None:
        """None if a file no longer parses."""
        edits = list(dict.fromkeys(edit for _, fix in batch for edit in fix.edits))
        changes = run_deep(lambda: state.changes.with_edits(state.survey.project, edits))
        if changes is None:
            return None
        survey = Survey(self._target.project(overlay=changes.new), self._target, self._progress)
        unread, was_unread = ({file.path for file in s.report.skipped} for s in (survey, state.survey))
        made = (*state.made, *((finding, state.survey.report, fix) for finding, fix in batch))
        return State(survey, changes, made) if unread <= was_unread else None

    def _harmless(self, before: State, trial: State) -> State | None:
        """The trial, if it has no new error or warning."""
        new = _new_findings(before.survey, trial.survey)
        if new and self._unsafe and all(finding.rule == _UNCOVERED for finding in new):
            batch = _batch(self._offers(trial.survey, new), {})
            marked = self._tried(trial, batch) if len(batch) == len(new) else None
            if marked is None or _staying(new, trial.survey, marked.survey, wholly=False):
                return None
            trial, new = marked, _new_findings(before.survey, marked.survey)
        return None if new else trial


def _essence(fix: Fix) -> tuple[str, tuple[str, ...]]:
    return fix.summary, tuple(f"{edit.path} {edit.end - edit.start} {edit.text}" for edit in fix.edits)


def _harm(before: Survey, trial: State | None) -> str:
    new = _new_findings(before, trial.survey) if trial else []
    return (
        f"the edit would bring a new finding: {new[0].message}" if new else "the edited file would not parse"
    )


def _batch(offered: Sequence[tuple[Finding, list[Fix]]], rejected: dict[Fix, Finding]) -> Batch:
    """Each finding's best fix. One that meets another's edits waits for the next round."""
    batch: Batch = []
    chosen: set[Fix] = set()
    taken: dict[str, list[Edit]] = defaultdict(list)
    for finding, fixes in offered:
        fix = next((fix for fix in fixes if fix not in rejected), None)
        # One fix can serve several findings, as where it moves all the values of a text.
        if fix and (fix in chosen or not any(a.touches(b) for a in fix.edits for b in taken[a.path])):
            batch.append((finding, fix))
            chosen.add(fix)
            for edit in fix.edits:
                taken[edit.path].append(edit)
    return batch


def _paths(finding: Finding) -> set[str]:
    return {at.site.path for at in finding.locations}


def _staying(findings: list[Finding], before: Survey, after: Survey, *, wholly: bool) -> list[Finding]:
    """Those that are left in some of their prompts, or with `wholly`, in all of them.

    A value that has become a date, or stands behind the last marker, may be a note and counts as gone.
    """
    matches = after.against(before.uses_of(before.findings)).matches
    mended = after.uses_of(list(filter(_is_mended, after.findings)))
    left = {old for old, new in matches if new not in mended or old.severity == "note"}
    return [
        finding
        for finding in findings
        if (all if wholly else any)(use in left for use in before.uses_of([finding]))
        or _is_marked_in_vain(finding, after)
        or _is_only_lost(finding, before, after)
    ]


def _is_only_lost(finding: Finding, before: Survey, after: Survey) -> bool:
    """A value that was moved or coarsened must be seen again, where the cache model finds it harmless."""
    if finding.prefix is None or finding.rule in ORDER_RULES:
        return False

    def harmless(survey: Survey) -> int:
        mended = [each.rule for each in survey.report.findings if _is_mended(each)]
        return [*mended, *(each.rule for each in survey.report.dismissed)].count(finding.rule)

    return harmless(after) <= harmless(before)


def _is_mended(finding: Finding) -> bool:
    """Any other note may be the same fault, which the edit has only made harder to see."""
    return finding.reason in (Reason.SLOW, Reason.PAST_THE_MARKER)


def _is_marked_in_vain(finding: Finding, after: Survey) -> bool:
    """A marker behind a changing system text ends the finding, but only adds the price of a write."""
    prompts = [each for each in after.report.prompts if each.id in finding.prompts]
    return finding.rule in _ABOUT_MARKERS and any(
        piece.part in SHARED_PARTS and piece.cadence in EACH_TURN
        for prompt in prompts
        for piece in takewhile(lambda piece: piece.kind != "breakpoint", prompt.segments)
    )


def _new_findings(before: Survey, after: Survey) -> list[Finding]:
    return [each for each in after.against(before.uses_of(before.findings)).new if each.severity != "note"]
