"""What a usage log says about one rebuilt request, and how that changes the verdicts on it."""

from collections.abc import Sequence

from msgspec.structs import replace

from prefixlint.checks import wording
from prefixlint.checks.conversation import check_history
from prefixlint.checks.gain import WORTHWHILE
from prefixlint.checks.inputs import check_input
from prefixlint.checks.values import check_values
from prefixlint.checks.verdict import Verdict
from prefixlint.cost.estimate import Pricing
from prefixlint.model.decision import Facts, Grade, Reason
from prefixlint.model.facts import Evidence, Reuse
from prefixlint.model.report import LogEvidence
from prefixlint.model.request import SHARED_PARTS, Request
from prefixlint.model.site import Site
from prefixlint.runner.discoveries import EVERY_SHARE, Discovery, discoveries, revised
from prefixlint.source.project import Project
from prefixlint.usage.attribution import Share
from prefixlint.usage.sightings import Sighting, Sightings

MIN_MEASURED = 10
"""Compared requests. A few test calls within one minute do not show how often a known value changes."""
MIN_UNREAD = 3
"""Requests with no read that confirm a finding about markers. The first of a prompt never reads."""

_ABOUT_MARKERS = ("missing-breakpoint", "wasted-breakpoint", "below-minimum")
_UNEXPLAINED = ("replaced", "added")
"""Changes at a place where the source has only fixed text."""
_NOT_IN_SOURCE = (
    "the source has only fixed text here, so find what changes it on the way to the provider; "
    "or the log is older than this code"
)


class Testimony:
    def __init__(
        self, request: Request, pricing: Pricing, share: Share, notes: Sequence[str], project: Project
    ) -> None:
        """`notes` say what the pricing took from the log."""
        self.pricing, self.share, self._notes = pricing, share, notes
        self._pieces = request.pieces
        self._sightings = Sightings(request, share.pairs, share.traffic.ttl_seconds)
        found = list(discoveries(request, self._sightings, project, is_sure=share.basis == "text"))
        # A change that stands in the right place, as a question does, stays out of the request.
        trial = revised(request, found)
        checks = (check_values, check_input, check_history) if found else ()
        results = (each for check in checks for each in check(trial, pricing))
        faults = {(each.rule, each.cause) for each in results if isinstance(each, Verdict)}
        self._found = {
            (each.hole.rule, each.hole.made): each
            for each in found
            if (each.hole.rule, each.hole.made) in faults
        }
        self.request = revised(request, list(self._found.values()))

    def amended(self, verdict: Verdict) -> Verdict:
        if discovery := self._found.get((verdict.rule, verdict.cause)):
            verdict, sighting = _reworded(verdict, discovery), discovery.sighting
            return self._with_evidence(verdict, [sighting.change.piece], sighting, log_only=True)
        slots = self._slots(verdict.cause) if verdict.rule not in _ABOUT_MARKERS else []
        seen = [each for each in self._sightings.changes if each.change.piece in slots]
        most = max(seen, key=lambda each: each.changed, default=None)
        if most is None and self._sightings.in_doubt.intersection(slots):
            slots = []
        return self._with_evidence(verdict, slots, most, log_only=False)

    def _slots(self, made: Site) -> list[int]:
        """The pieces at which a value was compared."""
        holes = ((index, piece.hole) for index, piece in enumerate(self._pieces))
        return [
            index for index, hole in holes if hole and hole.made == made and index in self._sightings.found
        ]

    def _with_evidence(
        self, verdict: Verdict, slots: Sequence[int], sighting: Sighting | None, *, log_only: bool
    ) -> Verdict:
        compared = self._sightings.compared if slots else 0
        changed = sighting.changed if sighting else 0
        is_measured = log_only or compared >= MIN_MEASURED
        # Text that only the log shows is lost only to a value that the log shows to change.
        unseen = self._unseen_tokens(verdict, slots[0]) if slots and changed else 0
        cost = self.pricing.measured(verdict.cost, changed / compared if is_measured else None, unseen)
        notes = [*self._notes]
        if cost.loss and is_measured:
            notes.append("the share of requests that miss is as measured in the log")
        if cost.loss and unseen:
            notes.append("text that is not in the source is counted as it stands in the log")
        totals, per_1k = self.share.traffic.totals, cost.usd_per_1k_requests
        never_read = (
            verdict.rule in _ABOUT_MARKERS
            and totals.reported_requests >= MIN_UNREAD
            and not totals.read_tokens
            and self.share.basis == "text"
        )
        evidence = LogEvidence(
            requests=self.share.requests,
            usd=None if per_1k is None else per_1k * self.share.requests / 1000,
            confirmed=never_read or (sighting is not None and sighting.change.source not in _UNEXPLAINED),
            log_only=log_only,
            compared=compared,
            changed=changed,
            example=str(sighting.place) if sighting else "",
            never_read=never_read,
        )
        facts = verdict.facts
        if evidence.confirmed and self.share.basis == "text":
            # The log shows that the prompt is sent again and again, and that the fault is there.
            is_usual = never_read or changed >= EVERY_SHARE * compared or not log_only
            is_priced = bool(cost.usd_per_1k_requests)
            gain = replace(facts.gain, tokens=facts.gain.tokens + unseen)
            if gain.reason is Reason.SMALL_GAIN and gain.tokens >= WORTHWHILE:
                gain = replace(gain, grade=Grade.LIKELY, reason=None)
            facts = Facts(gain, Evidence.TRACED, Evidence.TRACED, Reuse.REPEATED, is_usual and is_priced)
        return replace(
            verdict,
            facts=facts,
            cost=replace(cost, assumptions=(*cost.assumptions, *notes)),
            evidence=evidence,
        )

    def _unseen_tokens(self, verdict: Verdict, slot: int) -> int:
        """Stable text that only the log shows, and that is lost with the rest."""
        rules, pieces = self.pricing.rules, self._pieces
        marks = [i for i, piece in enumerate(pieces) if piece.kind == "breakpoint" and rules.honours_markers]
        first = slot if rules.boundary == "interval" else max((i for i in marks if i < slot), default=-1)
        last = marks[-1] if marks else len(pieces)
        if pieces[slot].part not in SHARED_PARTS:
            return 0
        counts = self._sightings.unseen_tokens.items()
        return self.pricing.own_tokens(sum(tokens for piece, tokens in counts if first <= piece < last))


def _reworded(verdict: Verdict, discovery: Discovery) -> Verdict:
    """The rules speak of a value that is made somewhere, and a log shows only where it arrives."""
    first, *others = verdict.marks
    marks = (
        replace(first, role="placed", label="logged requests differ here"),
        *(m for m in others if m.role != "made"),
    )
    verdict = replace(verdict, marks=marks, subject="")
    if not discovery.is_constant:
        message = verdict.message.replace(wording.CHANGES["request"], "changes between some requests")
        verdict = _graded(replace(verdict, message=message), Grade.LIKELY)
    source = discovery.sighting.change.source
    if source == "added":
        # Text that the source lacks is also what a log from before a fix shows, so it must fail no run.
        verdict = _graded(verdict, Grade.SLIGHT, Reason.NOT_IN_SOURCE)
    return replace(verdict, help=_NOT_IN_SOURCE) if source in _UNEXPLAINED else verdict


def _graded(verdict: Verdict, at_most: Grade, reason: Reason | None = None) -> Verdict:
    gain = verdict.facts.gain
    gain = replace(gain, grade=max(gain.grade, at_most), reason=reason or gain.reason)
    return replace(verdict, facts=replace(verdict.facts, gain=gain))
