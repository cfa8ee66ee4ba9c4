"""What `check` does with its selections, in order."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.errors import UserError
from prefixlint.findings.baseline import read_baseline, read_if_present, write_baseline
from prefixlint.findings.presentation import presented
from prefixlint.findings.uses import Use, path_of
from prefixlint.fixes import FIXERS
from prefixlint.fixes.edits import FixKey
from prefixlint.model.report import FileChange, Finding, Prompt, Report, Skipped
from prefixlint.runner.analysis import Progress
from prefixlint.runner.lint_result import LintResult
from prefixlint.runner.omissions import may_hold_a_prompt, notices
from prefixlint.runner.selection import PathSelection
from prefixlint.source.project import Project

if TYPE_CHECKING:
    from prefixlint.runner.comparison import Base


class Options(Struct, frozen=True, kw_only=True):
    notes: bool = False
    base: str | None = None
    baseline: Path | None = None
    """In place of the one in the config."""
    write_baseline: Path | None = None
    prune_baseline: bool = False
    fix: bool = False
    unsafe_fixes: bool = False
    diff: bool = False
    """Work out the fixes, and write nothing."""
    shows_remedies: bool = False
    """The output has room for each finding's edits, or for why it has none."""


def lint(
    selections: Sequence[PathSelection], options: Options, *, progress: Progress, tell: Callable[[str], None]
) -> Report:
    """One report for all the projects. `tell` is given a sentence for each file that is written."""
    if len(selections) > 1 and (options.baseline or options.write_baseline):
        roots = f"{selections[0].root} and {selections[1].root}"
        raise UserError(
            f"a baseline belongs to one project, and these paths are in {roots}; check each alone"
        )
    return presented(
        [(selection.root, _lint(selection, options, progress, tell)) for selection in selections]
    )


def _lint(
    selection: PathSelection, options: Options, progress: Progress, tell: Callable[[str], None]
) -> Report:
    # Whatever can be wrong with the call fails before the long part.
    baseline = options.write_baseline or options.baseline or selection.config.baseline
    if options.prune_baseline and baseline is None:
        raise UserError("--prune-baseline needs --baseline, or `baseline` in the config")
    accepted = (read_if_present if options.write_baseline else read_baseline)(baseline) if baseline else []
    selection = replace(selection, keeps_requests=options.base is not None)
    result, base = _linted(selection, options.base, progress)

    def visible(findings: list[Finding]) -> list[Finding]:
        return [
            f for f in findings if selection.covers_finding(f) and (options.notes or f.severity != "note")
        ]

    def reported(result: LintResult) -> list[Finding]:
        findings = base.compare(result, notes=options.notes)[0] if base else result.findings
        return visible(result.against(accepted, among=findings).new if baseline else findings)

    fixed, changes, trials = 0, list[FileChange](), dict[FixKey, str]()
    is_fixing = options.fix or options.diff
    if (is_fixing or (options.unsafe_fixes and options.shows_remedies)) and result.findings:
        from prefixlint.runner.fixing import Fixing

        fixing = Fixing(selection, reported, progress, unsafe=options.unsafe_fixes, write=not options.diff)
        result, fixed, changes, trials = fixing.run(result) if is_fixing else fixing.preview(result)

    findings, comparison = base.compare(result, notes=options.notes) if base else (result.findings, None)
    baselined: list[Finding] = []
    stale: list[Use] = []
    if baseline:
        if options.write_baseline or options.prune_baseline:
            accepted = _rewrite_baseline(baseline, accepted, result, selection, options, tell)
        delta = result.against(accepted, among=findings)
        findings, baselined = delta.new, delta.old
        stale = [use for use in delta.gone if _covers_use(selection, use)]

    shown = visible(findings)
    elsewhere = [
        f for f in findings if not selection.covers_finding(f) and (options.notes or f.severity != "note")
    ]
    shown += _turned_on(elsewhere, result, base, selection, progress)
    hidden = (
        [] if options.notes else [f for f in findings if f.severity == "note" and selection.covers_finding(f)]
    )
    if options.shows_remedies and any(finding.rule in FIXERS for finding in shown):
        from prefixlint.runner.remedies import with_remedies

        shown = with_remedies(result, selection, shown, trials, writes=not options.diff)
    needed = {id for finding in shown for id in finding.prompts}
    report = narrowed(result.report, selection, result.project, keep=needed)
    return replace(
        report,
        prompts=_charged_only_for(shown, report.prompts),
        findings=tuple(shown),
        skipped=_skipped(result, base, selection),
        notices=(*report.notices, *notices(result.project, selection)),
        notes_hidden=len(hidden),
        hidden_notes=tuple(hidden),
        suppressed=len(visible(result.suppressor.suppressed)),
        baselined=len(visible(baselined)),
        baseline_stale=len({use.fingerprint for use in stale}),
        comparison=comparison,
        fixed=fixed,
        changes=tuple(changes),
    )


def _linted(
    selection: PathSelection, ref: str | None, progress: Progress
) -> tuple[LintResult, "Base | None"]:
    if ref is None:
        return LintResult(selection.project(), selection, progress), None
    from prefixlint.runner.comparison import Base
    from prefixlint.runner.git import merge_base

    commit = merge_base(selection.root, ref)
    # The working tree comes first, so that the base can draw on what it leaves in the cache.
    result = LintResult(selection.project(), selection, progress)
    return result, Base(selection, ref, commit, result, progress)


def _turned_on(
    findings: list[Finding],
    result: LintResult,
    base: "Base | None",
    selection: PathSelection,
    progress: Progress,
) -> list[Finding]:
    """Of findings with no location in the selection's paths, those that an edit in them brings about."""
    if not findings:
        return []
    from prefixlint.runner.comparison import turned_on

    return base.turned_on(findings, result) if base else turned_on(findings, result, selection, progress)


def _skipped(result: LintResult, base: "Base | None", selection: PathSelection) -> tuple[Skipped, ...]:
    """The skipped files, each with whether it fails the run. A crashed worker's always does."""
    crashes = {file for file in (*result.report.skipped, *(base.skipped if base else ())) if file.is_crash}
    files = (file for file in result.report.skipped if selection.covers(file.path) and not file.is_crash)

    def fails(file: Skipped) -> bool:
        return (not base or base.has_changed(file)) and may_hold_a_prompt(
            file.path, result.project, selection
        )

    return tuple(replace(file, fails=file.is_crash or fails(file)) for file in (*crashes, *files))


def _charged_only_for(findings: list[Finding], prompts: Sequence[Prompt]) -> tuple[Prompt, ...]:
    """The prompts with only the losses of these findings, since one can be silenced in some prompts."""
    charged = {(finding.fingerprint, id) for finding in findings for id in finding.prompts}
    return tuple(
        replace(each, losses=tuple(loss for loss in each.losses if (loss.fingerprint, each.id) in charged))
        for each in prompts
    )


def narrowed(report: Report, selection: PathSelection, project: Project, *, keep: set[str]) -> Report:
    """The prompts and files in the selection's paths, and the prompts whose ids are in `keep`."""
    outside = sum(not selection.covers(path) for path in project.sources)
    return replace(
        report,
        prompts=tuple(each for each in report.prompts if each.id in keep or selection.covers_prompt(each)),
        unread_calls=tuple(call for call in report.unread_calls if selection.covers(call.site.path)),
        files=max(report.files - outside, 0),
        skipped=tuple(file for file in report.skipped if selection.covers(file.path)),
    )


def _covers_use(selection: PathSelection, use: Use) -> bool:
    return any(selection.covers(path_of(place)) for place in (use.made, use.placed, use.sent) if place)


def _rewrite_baseline(
    path: Path,
    accepted: list[Use],
    result: LintResult,
    selection: PathSelection,
    options: Options,
    tell: Callable[[str], None],
) -> list[Use]:
    """Writes or prunes the baseline, and returns what it now accepts.

    Entries outside the selected paths, or of rules that are off in this run, stay as they are.
    """
    delta = result.against(accepted)
    stale = {use for use in delta.gone if _covers_use(selection, use)}
    kept = [use for use in accepted if use not in stale]
    if options.write_baseline:
        findings = [finding for finding in result.findings if selection.covers_finding(finding)]
        current = result.uses_of(findings)
        rewritten = {finding.fingerprint for finding in findings}
        superseded = {old for old, new in delta.matches if new.fingerprint in rewritten}
        kept = [use for use in kept if use not in superseded] + current
        notes = sum(finding.severity == "note" for finding in findings)
        message = f"findings accepted in {path}: {len(findings):,}" + (
            f" (notes: {notes:,})" if notes else ""
        )
    else:
        message = f"stale entries removed from {path}: {len({use.fingerprint for use in stale}):,}"
    if options.write_baseline or stale:
        write_baseline(path, kept)
    tell(message)
    return kept
