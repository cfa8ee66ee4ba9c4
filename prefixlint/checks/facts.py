"""Gathering the `Facts` from which a severity is decided."""

from prefixlint.model.decision import Facts, Gain
from prefixlint.model.evidence import Confidence, Evidence, Reuse
from prefixlint.model.request import SHARED_PARTS, Request


def facts_of(request: Request, gain: Gain, value: Evidence = Evidence.TRACED) -> Facts:
    return Facts(gain, value, request.link, use_of(request))


def confidence_of(facts: Facts) -> Confidence:
    return "high" if facts.confirmed or facts.evidence is Evidence.TRACED else "medium"


def use_of(request: Request) -> Reuse:
    """The request's reuse. If its callers are unseen but it takes a question, it is taken to be repeated."""
    takes_a_question = any(
        piece.part not in SHARED_PARTS and piece.kind in ("hole", "unknown", "history")
        for piece in request.pieces
    )
    return Reuse.REPEATED if request.reuse is Reuse.UNKNOWN and takes_a_question else request.reuse
