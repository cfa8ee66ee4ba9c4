"""The fix that a report shows with each finding.

An editor applies a report's edits without checking them. So they are given only if they are proved safe from
the source, or if a new analysis has confirmed them.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from prefixlint.findings.secrets import masked
from prefixlint.fixes import FIXERS, is_moved
from prefixlint.fixes.code import Code
from prefixlint.fixes.edits import FixKey
from prefixlint.fixes.gains import value_ahead
from prefixlint.fixes.proposals import Offer, offer_for
from prefixlint.model.remedy import Remedy, Replacement
from prefixlint.model.report import Finding
from prefixlint.model.site import Site
from prefixlint.runner.lint_result import LintResult
from prefixlint.runner.selection import PathSelection
from prefixlint.runner.stack import run_deep


def offers(
    result: LintResult, selection: PathSelection, findings: Sequence[Finding], **options: Any
) -> tuple[Code, list[Offer]]:
    """The offer for each finding. `options` are those of `offer_for`."""
    code = Code(result.project, result.report, selection.config.extend_rules)
    return code, run_deep(lambda: [offer_for(code, finding, **options) for finding in findings])


def with_remedies(
    result: LintResult,
    selection: PathSelection,
    findings: Sequence[Finding],
    trials: Mapping[FixKey, str],
    *,
    writes: bool,
) -> list[Finding]:
    """The findings, each with its fix or why it has none. `trials` is as in `fixing.Outcome`."""
    code, found = offers(
        result, selection, findings, unsafe=True, writes=writes, will_do=lambda fix: not trials.get(fix.key)
    )
    stuck = {
        at.site
        for each, offer in zip(findings, found, strict=True)
        for at in each.locations
        if at.role == "placed" and not offer.fixes and is_moved(each.rule)
    }
    return [
        replace(each, remedy=_remedy(code, each, offer, trials, stuck)) if each.rule in FIXERS else each
        for each, offer in zip(findings, found, strict=True)
    ]


def _remedy(
    code: Code, finding: Finding, offer: Offer, trials: Mapping[FixKey, str], stuck: set[Site]
) -> Remedy:
    fix = next((each for each in offer.fixes if not trials.get(each.key)), None)
    move_to = _destination(code, finding) if is_moved(finding.rule) else None
    if fix is None:
        return Remedy(reason=trials[offer.fixes[0].key] if offer.fixes else offer.refusal, move_to=move_to)
    ahead = [each.site for each in value_ahead(finding, code.prompts_of(finding))]
    if ahead and all(site in stuck for site in ahead) and (first := ahead[0]):
        return Remedy(reason=f"the value at {first.path}:{first.line} must be moved first", move_to=move_to)
    if any(masked(edit.text) != edit.text for edit in fix.edits):
        return Remedy(
            reason="the edit would quote a secret; --diff --unsafe-fixes prints it", move_to=move_to
        )
    checked = fix.edits if fix.safe or fix.key in trials else ()
    edits = tuple(Replacement(code.source(one.path).site(one.start, one.end), one.text) for one in checked)
    return Remedy(edits, fix.summary, fix.safe, fix.doubt, move_to)


def _destination(code: Code, finding: Finding) -> Site | None:
    """The question in the newest user message, or else the call that sends the value."""
    segments = (each for prompt in code.prompts_of(finding)[:1] for each in reversed(prompt.segments))
    last = next((each for each in segments if each.kind not in ("breakpoint", "text")), None)
    placed = {at.site for at in finding.locations if at.role == "placed"}
    if last and last.part == "user" and last.site and last.site not in placed:
        return last.site
    return next((at.site for at in finding.locations if at.role == "sent"), None)
