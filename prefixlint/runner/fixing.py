"""`--fix`: trying edits in memory, and keeping those that a new analysis confirms.

All the fixes of a round are tried in one analysis. A finding that stays names its own failed fix; only a new
finding that could come from several of them makes the batch be halved.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import NamedTuple

from msgspec import Struct

from prefixlint.errors import UserError
from prefixlint.fixes.edits import Edit, Fix, FixKey
from prefixlint.fixes.files import Changes
from prefixlint.fixes.gains import has_gained
from prefixlint.fixes.proposals import UNPARSABLE
from prefixlint.model.decision import Reason
from prefixlint.model.lifetime import EACH_TURN
from prefixlint.model.report import FileChange, Finding, Report
from prefixlint.model.request import INPUT_RULE, ORDER_RULES, SHARED_PARTS
from prefixlint.runner.analysis import Progress
from prefixlint.runner.lint_result import LintResult
from prefixlint.runner.remedies import offers
from prefixlint.runner.selection import PathSelection
from prefixlint.runner.stack import run_deep

MAX_ROUNDS = 200
"""A guard against fixes that undo each other. Real projects need a handful."""

_MISSING = "missing-breakpoint"
_ABOUT_MARKERS = (_MISSING, "wasted-breakpoint")
_UNCOVERED = (_MISSING, INPUT_RULE)
"""Reported only once what comes ahead is stable, so the fix that makes it so must mend these too."""
_STAYS = "the finding is still there after the edit"
_NO_GAIN = "the cache model shows no gain from the edit"

Reported = Callable[[LintResult], list[Finding]]
Batch = list[tuple[Finding, Fix]]


class State(Struct, frozen=True):
    """A project with some changes, and what is found in it."""

    result: LintResult
    changes: Changes = Changes()
    made: tuple[tuple[Finding, Report, Fix], ...] = ()
    """Each fix so far, with its finding and the report that held it."""


class Outcome(NamedTuple):
    result: LintResult
    """What is found after the fixes."""
    fixed: int
    changes: list[FileChange]
    trials: dict[FixKey, str]
    """For each fix that was tried on that project, why it was refused. Empty if it would be made."""


class Fixing:
    def __init__(
        self, selection: PathSelection, reported: Reported, progress: Progress, *, unsafe: bool, write: bool
    ) -> None:
        self._selection, self._reported, self._progress = selection, reported, progress
        self._unsafe, self._write = unsafe, write
        self._failures: dict[FixKey, str] = {}
        self._in_vain: set[FixKey] = set()

    def preview(self, result: LintResult) -> Outcome:
        """Tries the fixes, and leaves both the files and the findings as they are."""
        kept = (fix.key for _, _, fix in self._gainful(result).made)
        return Outcome(result, 0, [], self._failures | dict.fromkeys(kept, ""))

    def run(self, result: LintResult) -> Outcome:
        state = self._gainful(result)
        old, new = state.changes.old, state.changes.new
        findings = self._reported(result) if new else []
        fixed = len(findings) - len(_staying(findings, result, state.result, wholly=False))
        if self._write:
            state.changes.write(result.project)
        changes = [FileChange(path, old[path], new[path]) for path in sorted(new)]
        return Outcome(state.result, fixed, changes, self._failures)

    def _gainful(self, result: LintResult) -> State:
        state = self._settled(result)
        # Two values in one prefix gain only together, so the gain is judged once all edits are made.
        while in_vain := _without_gain(state):
            self._in_vain |= in_vain
            self._failures |= dict.fromkeys(in_vain, _NO_GAIN)
            state = self._settled(result)
        return state

    def _settled(self, result: LintResult) -> State:
        """Applies batches of fixes in memory until none is left to try."""
        state, offered = State(result), self._offers(result, self._reported(result))
        rejected: dict[FixKey, Finding] = {}
        limit = None
        for _ in range(MAX_ROUNDS):
            batch = _batch(offered, rejected)[:limit]
            if not batch:
                return state
            trial, failed = self._judged(state, batch)
            if trial:
                state, offered = trial, self._offers(trial.result, self._reported(trial.result))
                # What failed in the same prompts may work now, and must not be left for a second run.
                edited = {id for finding, _ in batch for id in finding.prompts}
                rejected = {fix: of for fix, of in rejected.items() if edited.isdisjoint(of.prompts)}
                limit = None
            elif failed:
                rejected |= {fix.key: finding for finding, fix in batch if fix in failed}
                self._failures |= {fix.key: reason for fix, reason in failed.items()}
                limit = None
            else:
                limit = len(batch) // 2
        raise UserError(
            f"the fixes did not settle in {MAX_ROUNDS} rounds, so none was made; name fewer paths"
        )

    def _judged(self, state: State, batch: Batch) -> tuple[State | None, dict[Fix, str]]:
        """The state after a batch if all its fixes hold. Otherwise None, and why each culprit failed."""
        fixes = {fix for _, fix in batch}
        trial = self._tried(state, batch)
        if trial is None:
            return None, dict.fromkeys(fixes if len(fixes) == 1 else (), UNPARSABLE)
        staying = _staying([each for each, _ in batch], state.result, trial.result, wholly=True)
        useful = {fix for finding, fix in batch if finding not in staying}
        failed = dict.fromkeys(fixes - useful, _STAYS)
        new = _new_findings(state.result, trial.result)
        if not failed and new and self._unsafe and all(finding.rule in _UNCOVERED for finding in new):
            further = _batch(self._offers(trial.result, new), {})
            marked = self._tried(trial, further) if len(further) == len(new) else None
            if marked and not _staying(new, trial.result, marked.result, wholly=False):
                trial, new = marked, _new_findings(state.result, marked.result)
        for harm in (each for each in new if not failed or each.rule not in _UNCOVERED):
            suspects = {fix for finding, fix in batch if not set(finding.prompts).isdisjoint(harm.prompts)}
            if len(suspects := suspects or fixes) == 1:
                failed[suspects.pop()] = f"the edit would bring a new finding: {harm.message}"
        return None if failed or new else trial, failed

    def _offers(self, result: LintResult, findings: list[Finding]) -> list[tuple[Finding, list[Fix]]]:
        _, found = offers(result, self._selection, findings, unsafe=self._unsafe, writes=self._write)
        return [
            (finding, [fix for fix in offer.fixes if fix.key not in self._in_vain])
            for finding, offer in zip(findings, found, strict=True)
        ]

    def _tried(self, state: State, batch: Batch) -> State | None:
        """The project analysed with a batch's edits. None if a file no longer parses."""
        edits = list(dict.fromkeys(edit for _, fix in batch for edit in fix.edits))
        changes = run_deep(lambda: state.changes.with_edits(state.result.project, edits))
        if changes is None:
            return None
        result = LintResult(self._selection.project(overlay=changes.new), self._selection, self._progress)
        unread, was_unread = ({file.path for file in s.report.skipped} for s in (result, state.result))
        made = (*state.made, *((finding, state.result.report, fix) for finding, fix in batch))
        return State(result, changes, made) if unread <= was_unread else None


def _without_gain(state: State) -> set[FixKey]:
    gaining = {fix for finding, report, fix in state.made if has_gained(finding, report, state.result.report)}
    return {fix.key for _, _, fix in state.made if fix not in gaining}


def _batch(offered: Sequence[tuple[Finding, list[Fix]]], rejected: dict[FixKey, Finding]) -> Batch:
    """Each finding's best fix. One that meets another's edits waits for the next round."""
    batch: Batch = []
    chosen: set[Fix] = set()
    taken: dict[str, list[Edit]] = defaultdict(list)
    for finding, fixes in offered:
        fix = next((fix for fix in fixes if fix.key not in rejected), None)
        # One fix can serve several findings, as where it moves all the values of a text.
        if fix and (fix in chosen or not any(a.touches(b) for a in fix.edits for b in taken[a.path])):
            batch.append((finding, fix))
            chosen.add(fix)
            for edit in fix.edits:
                taken[edit.path].append(edit)
    return batch


def _staying(
    findings: list[Finding], before: LintResult, after: LintResult, *, wholly: bool
) -> list[Finding]:
    """The findings that remain in some of their prompts or, with `wholly`, in all of them.

    A value that has become a date, or stands behind the last marker, may be a note and counts as gone.
    """
    matches = after.against(before.uses_of(before.findings)).matches
    mended = after.uses_of(list(filter(_is_mended, after.findings)))
    left = {old for old, new in matches if new not in mended or old.severity == "note"}
    if wholly:
        # A history that is marked now is a gain, though the same finding goes on to ask for the opening.
        marked = set(before.uses_of(list(filter(_lacks_history, before.findings))))
        unmarked = after.uses_of(list(filter(_lacks_history, after.findings)))
        left -= marked - {old for old, new in matches if new in unmarked}
    return [
        finding
        for finding in findings
        if (all if wholly else any)(use in left for use in before.uses_of([finding]))
        or _is_marked_in_vain(finding, after)
        or (wholly and _is_only_lost(finding, before, after))
    ]


def _lacks_history(finding: Finding) -> bool:
    return finding.rule == _MISSING and finding.facts is not None and finding.facts.gain.history


def _is_only_lost(finding: Finding, before: LintResult, after: LintResult) -> bool:
    """Whether an edit only hid a value from the analysis, which should now see it as harmless."""
    if finding.prefix is None or finding.rule in ORDER_RULES:
        return False

    def harmless(result: LintResult) -> int:
        mended = [each.rule for each in result.report.findings if _is_mended(each)]
        return [*mended, *(each.rule for each in result.report.dismissed)].count(finding.rule)

    return harmless(after) <= harmless(before)


def _is_mended(finding: Finding) -> bool:
    """Whether a note says that its value is harmless. Any other may be the same fault, less visible."""
    return finding.reason in (Reason.SLOW, Reason.PAST_THE_MARKER)


def _is_marked_in_vain(finding: Finding, after: LintResult) -> bool:
    """Whether a marker now stands behind a changing system text, and so only adds the price of a write."""
    prompts = [each for each in after.report.prompts if each.id in finding.prompts]
    return finding.rule in _ABOUT_MARKERS and any(
        piece.part in SHARED_PARTS and piece.cadence in EACH_TURN
        for prompt in prompts
        for piece in takewhile(lambda piece: piece.kind != "breakpoint", prompt.segments)
    )


def _new_findings(before: LintResult, after: LintResult) -> list[Finding]:
    return [each for each in after.against(before.uses_of(before.findings)).new if each.severity != "note"]
