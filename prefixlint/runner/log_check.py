"""What a usage log says about one rebuilt request, and how that changes the verdicts on it.

Where the log shows a value to change, the rules judge a logged request in place of the rebuilt
one. So the sizes, the message and the severity are those of what was sent.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from prefixlint.checks import wording
from prefixlint.checks.breakpoints import MISSING, WASTED, check_markers
from prefixlint.checks.conversation import check_history
from prefixlint.checks.gain import WORTHWHILE
from prefixlint.checks.inputs import check_input
from prefixlint.checks.minimum import check_minimum
from prefixlint.checks.settings import RULE as SETTINGS
from prefixlint.checks.settings import check_settings
from prefixlint.checks.values import check_values
from prefixlint.checks.verdict import Mark, Verdict
from prefixlint.cost.estimate import Pricing
from prefixlint.model.caching import Setting
from prefixlint.model.decision import Dismissal, Grade, Reason
from prefixlint.model.evidence import Evidence, Reuse
from prefixlint.model.lifetime import Lifetime, Period
from prefixlint.model.report import LogEvidence
from prefixlint.model.request import INPUT_RULE, ChangingSetting, Hole, Piece, Request
from prefixlint.runner.log_changes import EVERY_SHARE, FEW, MANY, hole_for, is_explained, is_refuted
from prefixlint.runner.logged_requests import LoggedRequests, mended, shows_markers
from prefixlint.source.project import Project
from prefixlint.usage.bodies.blocks import changed_settings
from prefixlint.usage.bodies.prompt_groups import characters
from prefixlint.usage.matching.attribution import Share
from prefixlint.usage.matching.blanks import completed, is_blank
from prefixlint.usage.matching.change_counts import ChangeCount, ChangeCounts
from prefixlint.usage.matching.pairs import Pair

_ABOUT_MARKERS = (MISSING, WASTED, "below-minimum")
_ONE_FOR_ALL = (INPUT_RULE, "changing-tools")
"""Rules that give a request one verdict, however many of its values are at fault."""
_CACHE_KEY = "unstable-cache-key"
_NOT_IN_SOURCE = (
    "the source has only fixed text here, so find what changes it on the way to the provider; "
    "or the log is older than this code"
)


class LogCheck:
    """Confirms, refutes and adds to the verdicts on one request, by its share of a log."""

    def __init__(
        self, request: Request, pricing: Pricing, share: Share, notes: Sequence[str], project: Project
    ) -> None:
        """`notes` say what the pricing took from the log."""
        self.share, self._pricing, self._notes = share, pricing, notes
        self._call = (*share.stack, *request.sent, request.site)[0]
        sections: list[Request] = []
        if share.pairs:
            body = share.pairs[0].after
            request, *sections = (completed(each, body, self._call) for each in (request, *share.sections))
        self._request = request
        self._counts = seen = ChangeCounts(request, sections, share.pairs, share.traffic.ttl_seconds)
        holes = ((each.slot, hole_for(each, seen, project, is_sure=share.is_sure)) for each in seen.every)
        self._holes = {slot: hole for slot, hole in holes if hole}

    def amended(
        self, verdicts: Sequence[Verdict], unlogged: Callable[[Verdict], Verdict | None]
    ) -> list[Verdict]:
        """The source's verdicts as the log leaves them, and then those that only the log shows.

        `unlogged` gives the same verdict in a run without a log.
        """
        about_markers = [each for each in verdicts if each.rule in _ABOUT_MARKERS]
        about_settings = [each for each in verdicts if each.rule in (SETTINGS, _CACHE_KEY)]
        about_values = [each for each in verdicts if each not in about_markers and each not in about_settings]
        return [
            *self._on_values(about_values, unlogged),
            *self._on_settings(about_settings),
            *self._on_markers(about_markers),
        ]

    def with_changes(self, request: Request) -> Request:
        """The rebuilt request with a hole for each unseen piece that the log shows to change, for display."""

        def shown(piece: Piece) -> Piece:
            hole = self._holes.get((piece, 0)) if piece.kind in ("unknown", "fixed") else None
            return replace(piece, kind="hole", hole=hole) if hole else piece

        return replace(request, pieces=tuple(map(shown, request.pieces)))

    @cached_property
    def _logged_requests(self) -> LoggedRequests:
        return LoggedRequests(self._request, self._counts, self._holes, self._pricing.rules, self._call)

    def _logged_request(self, pair: Pair) -> Request:
        seen = self._counts
        return self._logged_requests.of(pair, assumes_history=bool(seen.turns) or len(seen.pairs) < MANY)

    def _on_values(
        self, verdicts: list[Verdict], unlogged: Callable[[Verdict], Verdict | None]
    ) -> Iterator[Verdict]:
        counts = sorted(self._counts.every, key=lambda each: -each.changed)
        judged = [(each, self._judge(each)) for each in counts if each.slot in self._holes]
        told = set()
        for verdict in verdicts:
            if own := [row for row in judged if _is_about(verdict, row[0].slot[0])]:
                told.add(_identity(verdict))
                counted, found = min(own, key=lambda row: isinstance(row[1], Reason))
                yield self._corrected(verdict, found, counted.changed, counted.first)
            else:
                yield self._unconfirmed(verdict, unlogged)
        for counted, found in judged:
            made = self._holes[counted.slot].made
            if isinstance(found, Verdict) and found.cause == made and _identity(found) not in told:
                told.add(_identity(found))
                yield self._discovered(found, counted)

    def _judge(self, counted: ChangeCount) -> Verdict | Reason:
        hole, logged = self._holes[counted.slot], self._logged_request(counted.pair)
        reason = Reason.REPORTED_ELSEWHERE
        for check in (check_values, check_input, check_history):
            for found in check(logged, self._pricing):
                if isinstance(found, Verdict):
                    if found.cause == hole.made or (found.rule == hole.rule and hole.rule in _ONE_FOR_ALL):
                        return found
                elif hole.made in found.sites:
                    reason = found.reason
        return reason

    def _corrected(self, verdict: Verdict, found: Verdict | Reason, changed: int, first: Pair) -> Verdict:
        """A verdict on a value that did change in the log, with the sizes and grade of `found`.

        `found` is what the rules say of a logged request.
        """
        evidence = self._evidence(len(self._counts.pairs), changed, first)
        if found is Reason.REPORTED_ELSEWHERE:
            return self._with(verdict, evidence)
        if isinstance(found, Reason):
            return self._refuted(verdict, found, evidence)
        measured, gain = _measured(verdict, found), found.facts.gain
        if gain.grade is not Grade.SLIGHT:
            return self._with(measured, replace(evidence, confirmed=True))
        if gain.reason is verdict.facts.gain.reason:
            return self._with(replace(measured, facts=replace(verdict.facts, gain=gain)), evidence)
        return self._with(_as_note(measured), replace(evidence, refuted=verdict.severity != "note"))

    def _discovered(self, verdict: Verdict, counted: ChangeCount) -> Verdict:
        """A verdict on a change that only the log shows."""
        (piece, _), source = counted.slot, counted.change.source
        compared = len(self._counts.pairs)
        hole = self._holes[counted.slot]
        is_usual = counted.changed >= EVERY_SHARE * compared or is_explained(piece)
        marks = tuple(mark for mark in verdict.marks if mark.role != "stranded" or mark.site != self._call)
        if not is_explained(piece):
            # The rules speak of a value that is made somewhere, and a log shows only where it arrives.
            label = (
                "the requests that are sent here differ" if is_blank(piece) else "logged requests differ here"
            )
            marks = (Mark("placed", marks[0].site, label), *(m for m in marks[1:] if m.role != "made"))
        if is_blank(piece):
            marks += tuple(Mark("via", site, "called from here") for site in self.share.stack[1:])
        verdict = replace(verdict, marks=marks)
        if not is_usual and hole.lifetime.cadence == "request":
            message = verdict.message.replace(wording.CHANGES["request"], "changes between some requests")
            verdict = _graded(replace(verdict, message=message), Grade.LIKELY)
        if source == "added":
            # Text that the source lacks is also what a log from before a fix shows, so it must fail no run.
            verdict = _graded(verdict, Grade.SLIGHT, Reason.NOT_IN_SOURCE)
        if counted.change.kind not in ("time", "id"):
            verdict = _as_note(verdict)
        is_traced = source in ("value", "condition")
        verdict = verdict if is_traced else replace(verdict, help=_NOT_IN_SOURCE)
        evidence = replace(
            self._evidence(compared, counted.changed, counted.first),
            log_only=True,
            confirmed=is_traced and verdict.facts.gain.grade is not Grade.SLIGHT,
        )
        return self._with(verdict, evidence, is_error=is_usual and hole.confidence == "high")

    def _unconfirmed(self, verdict: Verdict, unlogged: Callable[[Verdict], Verdict | None]) -> Verdict:
        """A verdict whose value the log does not show to change often."""
        seen = self._counts
        pieces = [piece for piece in seen.covered if _is_about(verdict, piece)]
        if not pieces or seen.in_doubt.intersection(pieces) or (hole := pieces[0].hole) is None:
            return self._with(verdict, self._evidence())
        pairs = seen.covered[pieces[0]]
        if rare := next((each for each in seen.every if each.slot[0] in pieces), None):
            return self._with(verdict, self._evidence(len(pairs), rare.changed, rare.first))
        if is_refuted(hole, pairs):
            return self._refuted(verdict, Reason.UNCHANGED_IN_LOG, self._evidence(len(pairs)))
        before = unlogged(verdict)
        if before and (before.cost.usd_per_1k_requests or 0) < (verdict.cost.usd_per_1k_requests or 0):
            # A log in which it never changed is no ground for a higher price or severity.
            if len(pairs) < MANY:
                return replace(before, evidence=replace(self._evidence(len(pairs)), usd=0.0))
            verdict = replace(verdict, facts=before.facts)
        return self._with(verdict, self._evidence(len(pairs)))

    def _on_settings(self, verdicts: list[Verdict]) -> Iterator[Verdict]:
        seen = self._counts
        changes: dict[Setting, list[tuple[Pair, str]]] = {}
        for pair in seen.pairs:
            for name, path in changed_settings(pair.before, pair.after).items():
                # Separate conversations may differ in any setting. With no turns, a key is all they share.
                if pair.continues or (name == "cache_key" and not seen.turns):
                    changes.setdefault(name, []).append((pair, path))
        known = {setting.site: setting for setting in self._request.changing_settings}
        for verdict in verdicts:
            setting = known.get(verdict.cause) if verdict.rule == SETTINGS else None
            if not (rows := changes.pop(setting.name if setting else "cache_key", None)):
                yield self._with(verdict, self._evidence())
            elif setting:
                found = self._judge_setting(replace(setting, path=()), rows[-1][0])
                yield self._corrected(verdict, found, len(rows), rows[0][0])
            else:
                yield self._corrected(verdict, verdict, len(rows), rows[0][0])
        for name, rows in changes.items():
            hole = Hole(SETTINGS, "a setting", Lifetime(Period.REQUEST), self._call)
            found = self._judge_setting(ChangingSetting(name, rows[0][1], self._call, hole), rows[-1][0])
            if isinstance(found, Verdict) and len(rows) > 1 and seen.turns and self.share.is_sure:
                marks = (Mark("placed", self._call, "the requests that are sent here differ"),)
                evidence = replace(self._evidence(len(seen.pairs), len(rows), rows[0][0]), log_only=True)
                yield self._with(replace(found, marks=marks), replace(evidence, confirmed=True))

    def _judge_setting(self, setting: ChangingSetting, pair: Pair) -> Verdict | Reason:
        (found,) = check_settings(
            replace(self._logged_request(pair), changing_settings=(setting,)), self._pricing
        )
        return found.reason if isinstance(found, Dismissal) else found

    def _on_markers(self, verdicts: list[Verdict]) -> Iterator[Verdict]:
        totals, seen = self.share.traffic.totals, self._counts
        # The first request of a prompt never reads.
        never_read = totals.reported_requests >= FEW and not totals.read_tokens and self.share.is_sure
        evidence = replace(self._evidence(), never_read=never_read)
        found: dict[str, Verdict] = {}
        pairs = [pair for pair in seen.pairs if pair.continues] or seen.pairs
        pair = max(pairs, key=lambda each: characters(each.after.blocks), default=None)
        is_shown = pair is not None and shows_markers(pair) and self.share.is_sure
        if pair and is_shown:
            logged, values = mended(self._logged_request(pair))
            results = (*check_markers(logged, self._pricing), *check_minimum(logged, self._pricing))
            for each in results:
                if isinstance(each, Verdict):
                    found[each.rule] = replace(each, cost=replace(each.cost, other_values=values))
        for verdict in verdicts:
            is_tried = bool(seen.turns) or not verdict.facts.gain.history
            if again := found.pop(verdict.rule, None):
                is_real = again.facts.gain.grade is not Grade.SLIGHT and (is_tried or never_read)
                yield self._with(_measured(verdict, again), replace(evidence, confirmed=is_real))
            elif is_shown and is_tried and totals.read_tokens and not found:
                yield self._refuted(verdict, Reason.READ_IN_LOG, evidence)
            else:
                yield self._with(verdict, replace(evidence, confirmed=never_read and not is_shown))
        for verdict in found.values() if not verdicts and totals.requests >= FEW else ():
            if verdict.facts.gain.grade is not Grade.SLIGHT and verdict.cost.tokens_lost >= WORTHWHILE:
                marks = tuple(
                    mark for mark in verdict.marks if mark.role == "sent" or mark.site != self._call
                )
                verdict = replace(verdict, marks=marks or verdict.marks[:1], marker_edit=None)
                yield self._with(verdict, replace(evidence, confirmed=True, log_only=True))

    def _evidence(self, compared: int = 0, changed: int = 0, first: Pair | None = None) -> LogEvidence:
        example = str(first.place) if first else ""
        return LogEvidence(self.share.requests, None, compared=compared, changed=changed, example=example)

    def _refuted(self, verdict: Verdict, reason: Reason, evidence: LogEvidence) -> Verdict:
        verdict = replace(_graded(verdict, Grade.SLIGHT, reason), cost=self._pricing.free(reason.value))
        return self._with(verdict, replace(evidence, refuted=True))

    def _with(self, verdict: Verdict, evidence: LogEvidence, *, is_error: bool = True) -> Verdict:
        """The verdict with its evidence, priced over the log. If confirmed, `is_error` makes it an error."""
        cost, notes, facts = verdict.cost, [*self._notes], verdict.facts
        if cost.loss and evidence.compared and (evidence.log_only or evidence.compared >= MANY):
            cost = self._pricing.measured(cost, evidence.changed / evidence.compared)
            notes.append("the share of requests that miss is as measured in the log")
        per_1k = cost.usd_per_1k_requests
        if per_1k is not None:
            is_free = evidence.compared and not evidence.changed
            evidence = replace(evidence, usd=0.0 if is_free else per_1k * evidence.requests / 1000)
        if evidence.confirmed:
            gain = facts.gain
            if gain.grade is Grade.SLIGHT:
                gain = replace(gain, grade=Grade.LIKELY, reason=None)
            # A fault in requests that come too far apart to share a cache costs nothing as things are.
            is_error = is_error and self.share.traffic.within_ttl_share != 0
            facts = replace(facts, gain=gain, link=Evidence.TRACED, use=Reuse.REPEATED, confirmed=is_error)
        cost = replace(cost, assumptions=(*cost.assumptions, *notes))
        return replace(verdict, facts=facts, cost=cost, evidence=evidence)


def _identity(verdict: Verdict) -> tuple[object, ...]:
    return (verdict.rule,) if verdict.rule in _ONE_FOR_ALL else (verdict.rule, verdict.cause)


def _as_note(verdict: Verdict) -> Verdict:
    """The verdict as a note if its prompt is too short to cache, which would otherwise be a warning."""
    is_too_short = verdict.facts.gain.reason is Reason.TOO_SHORT
    return _graded(verdict, Grade.SLIGHT, Reason.SMALL_GAIN) if is_too_short else verdict


def _is_about(verdict: Verdict, piece: Piece) -> bool:
    return piece.hole is not None and piece.hole.made == verdict.cause and is_explained(piece)


def _measured(verdict: Verdict, found: Verdict) -> Verdict:
    """`verdict`, which knows the places and the fix, with the sizes and message of `found`."""
    if found is verdict:
        return verdict
    assumptions = (*found.cost.assumptions, "the sizes are those of a logged request")
    return replace(
        verdict,
        facts=found.facts,
        message=found.message,
        cost=replace(found.cost, assumptions=assumptions),
        prefix=found.prefix,
        start=found.start,
    )


def _graded(verdict: Verdict, at_most: Grade, reason: Reason | None = None) -> Verdict:
    gain = verdict.facts.gain
    gain = replace(gain, grade=max(gain.grade, at_most), reason=reason or gain.reason)
    return replace(verdict, facts=replace(verdict.facts, gain=gain))
