"""The one decision: a severity from the gain of a fix, the evidence for the fault, and the prompt's use."""

from prefixlint.model.decision import Facts, Grade, Reason
from prefixlint.model.evidence import Evidence, Reuse
from prefixlint.model.report import Severity


def severity_of(facts: Facts) -> Severity:
    if reason_for_note(facts):
        return "note"
    is_sure = facts.evidence is Evidence.TRACED and (
        facts.gain.grade is Grade.FAILURE
        or (facts.gain.grade is Grade.CERTAIN and facts.use is Reuse.REPEATED)
    )
    return "error" if is_sure or facts.confirmed else "warning"


def reason_for_note(facts: Facts) -> Reason | None:
    """None for an error or a warning, which needs a gain worth having and at most one weak fact."""
    gain = facts.gain
    if gain.grade is Grade.SLIGHT:
        # Someone who tries the linter on three lines should see it work, though so little is never cached.
        is_first_try = gain.reason is Reason.TOO_SHORT and facts.evidence is Evidence.TRACED
        return None if is_first_try and facts.use is not Reuse.NEVER else gain.reason or Reason.SMALL_GAIN
    if facts.confirmed:
        return None
    if facts.use is Reuse.NEVER:
        return Reason.NEVER_SENT
    if facts.use is Reuse.ONCE and facts.evidence is Evidence.NAME:
        return Reason.SENT_ONCE
    if facts.use is Reuse.UNSEEN and gain.rests_on_unseen:
        return Reason.NO_ROUTE
    is_weak = facts.value is Evidence.NAME or Evidence.TRACED not in (facts.value, facts.link)
    return (gain.reason or Reason.WEAK_AND_UNSEEN_GAIN) if is_weak and gain.rests_on_unseen else None
