"""`--fix`: trying edits in memory, and keeping those that a new analysis confirms.

All the fixes of a round are tried in one analysis. A finding that stays names its own failed fix; only a new
finding, which could come from any of them, makes the batch be halved.
"""

from collections.abc import Callable, Sequence
from itertools import takewhile

from msgspec import Struct

from prefixlint.checks.values import ORDER_RULES
from prefixlint.errors import UserError
from prefixlint.fixes.code import Code
from prefixlint.fixes.edits import Edit, Fix
from prefixlint.fixes.files import Changes, is_editable
from prefixlint.fixes.proposals import proposals
from prefixlint.model.decision import Grade, Reason
from prefixlint.model.lifetime import EACH_TURN
from prefixlint.model.report import FileChange, Finding
from prefixlint.model.request import SHARED_PARTS
from prefixlint.runner.stack import run_deep
from prefixlint.runner.survey import Progress, Survey
from prefixlint.runner.targets import Target

MAX_ROUNDS = 200
"""A guard against fixes that undo each other. Real projects need a handful."""

_UNCOVERED = "missing-breakpoint"
"""Reported only once the prefix is stable, so the fix that makes it stable must add the marker too."""
_ABOUT_MARKERS = (_UNCOVERED, "wasted-breakpoint")

Reported = Callable[[Survey], list[Finding]]
Batch = list[tuple[Finding, Fix]]


class State(Struct, frozen=True):
    """A project with some changes, and what is found in it."""

    survey: Survey
    changes: Changes = Changes()


def fixes_for(survey: Survey, findings: Sequence[Finding], *, unsafe: bool) -> list[list[Fix]]:
    project = survey.project

    def work() -> list[list[Fix]]:
        code = Code(project, findings)
        offered = (proposals(code, finding, unsafe=unsafe) for finding in findings)
        return [
            [fix for fix in fixes if all(is_editable(project, edit.path) for edit in fix.edits)]
            for fixes in offered
        ]

    return run_deep(work)


class Fixing:
    def __init__(self, target: Target, reported: Reported, progress: Progress, *, unsafe: bool) -> None:
        self._target, self._reported, self._progress, self._unsafe = target, reported, progress, unsafe

    def run(self, survey: Survey, *, write: bool) -> tuple[Survey, int, list[FileChange]]:
        """What is found after the fixes, how many findings they removed, and the files that they change."""
        state = self._settled(survey)
        old, new = state.changes.old, state.changes.new
        findings = self._reported(survey) if new else []
        fixed = len(findings) - len(_staying(findings, survey, state.survey))
        if write:
            state.changes.write(survey.project)
        return state.survey, fixed, [FileChange(path, old[path], new[path]) for path in sorted(new)]

    def _settled(self, survey: Survey) -> State:
        state, offers = State(survey), self._offers(survey)
        rejected: dict[Fix, Finding] = {}
        limit = None
        for _ in range(MAX_ROUNDS):
            batch = _batch(offers, rejected)[:limit]
            if not batch:
                return state
            trial = self._tried(state, batch)
            staying = _staying([each for each, _ in batch], state.survey, trial.survey) if trial else []
            failed = [(finding, fix) for finding, fix in batch if finding in staying]
            trial = None if failed or trial is None else self._harmless(state, trial)
            if trial:
                state, offers = trial, self._offers(trial.survey)
                # What failed beside the edits may work now, and must not be left for a second run.
                edited = {edit.path for _, fix in batch for edit in fix.edits}
                rejected = {fix: of for fix, of in rejected.items() if edited.isdisjoint(_paths(of))}
            elif failed or len(batch) == 1:
                rejected |= {fix: finding for finding, fix in failed or batch}
                limit = None
            else:
                limit = len(batch) // 2
        raise UserError(
            f"the fixes did not settle in {MAX_ROUNDS} rounds, so none was made; name fewer paths"
        )

    def _offers(self, survey: Survey) -> list[tuple[Finding, list[Fix]]]:
        findings = self._reported(survey)
        offers = zip(findings, fixes_for(survey, findings, unsafe=self._unsafe), strict=True)
        return [(each, [fix for fix in fixes if fix.safe or _gains(each)]) for each, fixes in offers]

    def _tried(self, state: State, batch: Batch) -> State | None:
        """None if a file no longer parses."""
        edits = [edit for _, fix in batch for edit in fix.edits]
        changes = run_deep(lambda: state.changes.with_edits(state.survey.project, edits))
        if changes is None:
            return None
        survey = Survey(self._target.project(overlay=changes.new), self._target, self._progress)
        unread, was_unread = ({file.path for file in s.report.skipped} for s in (survey, state.survey))
        return State(survey, changes) if unread <= was_unread else None

    def _harmless(self, before: State, trial: State) -> State | None:
        """The trial, if it has no new error or warning."""
        new = _new_findings(before.survey, trial.survey)
        if new and self._unsafe and all(finding.rule == _UNCOVERED for finding in new):
            batch = _batch(list(zip(new, fixes_for(trial.survey, new, unsafe=True), strict=True)), {})
            marked = self._tried(trial, batch) if len(batch) == len(new) else None
            if marked is None or _staying(new, trial.survey, marked.survey):
                return None
            trial, new = marked, _new_findings(before.survey, marked.survey)
        return None if new else trial


def _batch(offers: Sequence[tuple[Finding, list[Fix]]], rejected: dict[Fix, Finding]) -> Batch:
    """Each finding's best fix. One that meets another's edits waits for the next round."""
    batch: Batch = []
    taken: list[Edit] = []
    for finding, fixes in offers:
        fix = next((fix for fix in fixes if fix not in rejected), None)
        if fix and not any(edit.touches(other) for edit in fix.edits for other in taken):
            batch.append((finding, fix))
            taken += fix.edits
    return batch


def _paths(finding: Finding) -> set[str]:
    return {at.site.path for at in finding.locations}


def _staying(findings: list[Finding], before: Survey, after: Survey) -> list[Finding]:
    """A value that has become a date, or stands behind the last marker, may be a note and counts as gone."""
    matches = after.against(before.uses_of(before.findings)).matches
    mended = after.uses_of(list(filter(_is_mended, after.findings)))
    left = {old for old, new in matches if new not in mended or old.severity == "note"}
    return [
        finding
        for finding in findings
        if not left.isdisjoint(before.uses_of([finding]))
        or _is_marked_in_vain(finding, after)
        or _is_only_lost(finding, before, after)
    ]


def _gains(finding: Finding) -> bool:
    """Whether the cache model shows a gain that is worth a change to what the model reads."""
    return finding.severity != "note" or finding.facts is None or finding.facts.gain.grade is not Grade.SLIGHT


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
