"""The rule about markers and cache options that the API rejects or ignores."""

from collections.abc import Iterator, Sequence

from prefixlint.catalog.provider_schema import seconds_to_ttl
from prefixlint.checks.breakpoints import MISSING, check_markers
from prefixlint.checks.facts import facts_of
from prefixlint.checks.marking import markers_of
from prefixlint.checks.verdict import Mark, Verdict
from prefixlint.cost.estimate import Pricing
from prefixlint.model.caching import CacheRules
from prefixlint.model.decision import Dismissal, Gain, Grade, Reason
from prefixlint.model.evidence import Evidence
from prefixlint.model.markers import UNKNOWN_TTL
from prefixlint.model.request import Anchor, Misuse, Piece, Request

RULE = "invalid-breakpoints"


def check_invalid(request: Request, pricing: Pricing) -> Iterator[Verdict | Dismissal]:
    markers = markers_of(request.pieces)
    for misuse in request.misuses:
        # Code that serves several APIs picks one of their markers, under a condition that was not decided.
        if not (misuse.path and any(marker.path for marker in markers)):
            yield _misused(request, pricing, misuse)
    if not markers or not request.api.takes_markers:
        return
    yield from _refused_by_the_model(request, pricing, markers)
    yield from _too_many(request, pricing)
    if pricing.rules.longer_ttl_first:
        yield from list(_misordered(request, pricing, markers)) or _two_lifetimes(request, pricing)


def _rejected(
    request: Request, pricing: Pricing, message: str, marks: Sequence[Mark], advice: str, *, is_sure: bool
) -> Verdict:
    facts = facts_of(request, Gain(Grade.FAILURE), Evidence.TRACED if is_sure else Evidence.INFERRED)
    cost = pricing.free("the API rejects the request, so nothing is billed", priced=False)
    return Verdict(RULE, facts, message, tuple(marks), cost, marks[0].site, advice)


def _misused(request: Request, pricing: Pricing, misuse: Misuse) -> Verdict | Dismissal:
    if misuse.is_rejected:
        marks = [Mark("made", misuse.site, "this fails the request")]
        message = f"{misuse.problem}, so the request is rejected"
        return _rejected(request, pricing, message, marks, misuse.advice, is_sure=not misuse.path)
    found = (each for each in check_markers(request, pricing) if isinstance(each, Verdict))
    if any(each.rule == MISSING and each.severity != "note" for each in found):
        return Dismissal(RULE, Reason.REPORTED_ELSEWHERE, (misuse.site,))
    # Where the model is only assumed, a marker shows that the code is also meant for one that takes it.
    may_be_honoured = pricing.rules.honours_markers or bool(pricing.origin)
    is_needed = may_be_honoured and not markers_of(request.pieces)
    return Verdict(
        RULE,
        facts_of(
            request, Gain(Grade.LIKELY) if is_needed else Gain(Grade.SLIGHT, reason=Reason.NEEDLESS_MARKER)
        ),
        f"{misuse.problem}, so it does nothing",
        (Mark("made", misuse.site, "this is ignored"),),
        pricing.free("what a working marker would save is priced with the other findings", priced=False),
        misuse.site,
        misuse.advice,
    )


def _refused_by_the_model(request: Request, pricing: Pricing, markers: Sequence[Piece]) -> Iterator[Verdict]:
    rules = pricing.rules
    if request.api.converts_markers:
        # Libraries drop what would fail elsewhere, but hand Anthropic its own marker as it is written.
        is_as_written = rules.platform == "anthropic" and rules.platform_known and not pricing.origin
    else:
        is_as_written = request.platform == rules.platform
    # An id that is not listed can still belong to a family that has no cache at all.
    is_described = rules.known or not (rules.honours_markers or rules.caches)
    if request.anchor is not Anchor.CALL or not is_as_written or not is_described:
        return
    for marker in markers:
        # A model that may be replaced proves nothing against a marker that is set only for some models.
        is_its_model = not pricing.origin or (request.model is not None and not marker.path)
        if (is_its_model or rules.platform == "anthropic") and (found := _refusal(marker, rules)):
            fact, problem, advice = found
            is_sure = not marker.path and not pricing.origin and fact not in rules.unconfirmed
            marks = [Mark("made", marker.site, "this fails the request")]
            yield _rejected(
                request, pricing, f"{rules.model} rejects {problem}", marks, advice, is_sure=is_sure
            )


def _refusal(piece: Piece, rules: CacheRules) -> tuple[str, str, str] | None:
    """If the model rejects a marker: the field of `rules` that says so, what is wrong, and the advice."""
    marker = piece.marker
    if marker is None:
        return None
    if marker.key in rules.rejected_markers:
        return "rejected_markers", f"`{marker.key}`", "remove it, or set it only for the models that take it"
    if marker.place == "request" and rules.top_level_marker == "rejected":
        return "top_level_marker", "a marker on the request itself", "put it on the last content block"
    if piece.part == "tools" and rules.rejects_tool_markers:
        return "rejects_tool_markers", "a marker among the tools", "put it behind the system text"
    offered = [seconds_to_ttl(seconds) for seconds in rules.marker_ttls]
    if marker.key in rules.marker_keys and piece.text not in ("", UNKNOWN_TTL, *offered):
        advice = f"use {' or '.join(f'`{ttl}`' for ttl in offered)}" if offered else "leave the `ttl` out"
        return "marker_ttls", f"a `ttl` of {piece.text}", advice
    return None


def _too_many(request: Request, pricing: Pricing) -> Iterator[Verdict]:
    most, markers = pricing.rules.max_markers, markers_of(request.longest_path())
    # Markers under conditions are usually counted by those conditions.
    if most is None or len(markers) <= most or sum(not marker.path for marker in markers) < most:
        return
    is_counted = not any(marker.path or marker.repeated for marker in markers)
    marks = (
        Mark("made", markers[most].site, f"breakpoint {most + 1}"),
        *(Mark("via", one.site, "an earlier breakpoint") for one in markers[:most]),
    )
    yield _rejected(
        request,
        pricing,
        f"the request has {len(markers)} breakpoints, and the API accepts {most}",
        marks,
        f"keep {most}: those behind the longest fixed texts, and the one on the newest message",
        is_sure=is_counted and not pricing.origin and "max_markers" not in pricing.rules.unconfirmed,
    )


def _misordered(request: Request, pricing: Pricing, markers: Sequence[Piece]) -> Iterator[Verdict]:
    """The verdict on the first short-lived marker that comes ahead of a long-lived one."""
    for index, short in enumerate(markers):
        # A lifetime that differs from path to path follows a setting, as the other markers' do.
        is_set = any(other.block == short.block and other.path != short.path for other in markers)
        longer = (other for other in markers[index + 1 :] if other.text == "1h" and other.meets(short))
        long = next(longer, None) if short.text in ("", "5m") and not is_set else None
        if long is None:
            continue
        marks = (
            Mark("made", short.site, "this breakpoint has the short lifetime"),
            Mark("placed", long.site, f"and this later one lasts {long.text}"),
        )
        yield _rejected(
            request,
            pricing,
            f"a {long.text} breakpoint comes behind a shorter-lived one, which the API rejects",
            marks,
            "give the earlier breakpoint the longer lifetime too",
            is_sure=not short.path and not long.path and "longer_ttl_first" not in pricing.rules.unconfirmed,
        )
        return


def _two_lifetimes(request: Request, pricing: Pricing) -> Iterator[Verdict]:
    """The verdict if a marker on the request and one on its last block name different TTLs."""
    pieces = request.longest_path()
    if len(pieces) < 2 or pricing.rules.top_level_marker != "honoured":
        return
    block, top = pieces[-2:]
    is_pair = top.marker is not None and top.marker.place == "request" and block.kind == "breakpoint"
    if is_pair and {top.text or "5m", block.text or "5m"} == {"5m", "1h"} and not (top.path and block.path):
        marks = (
            Mark("made", top.site, f"this marks the last block for {top.text or '5m'}"),
            Mark("via", block.site, f"which is marked for {block.text or '5m'} here"),
        )
        yield _rejected(
            request,
            pricing,
            "the markers on the request and on its last block differ in lifetime, which the API rejects",
            marks,
            "remove the marker from the request, since the last block has its own",
            is_sure=not top.path and not block.path,
        )
