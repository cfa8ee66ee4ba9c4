"""Making the hole for a changing value, with the lifetime of the code that makes it."""

from __future__ import annotations

from msgspec.structs import replace

from prefixlint.index.sources import RuleSource
from prefixlint.interpreter.frame import Frame
from prefixlint.model.lifetime import Cadence, Lifetime, Period, Scope
from prefixlint.model.request import Hole, HoleKind
from prefixlint.model.site import Site

LIFETIMES: dict[Cadence, Lifetime] = {
    "never": Lifetime(),
    "day": Lifetime(Period.DAY),
    "hour": Lifetime(Period.HOUR),
    "minute": Lifetime(Period.MINUTE),
    "request": Lifetime(Period.REQUEST),
    "process": Lifetime(Period.NEVER, Scope.PROCESS),
    "user": Lifetime(Period.NEVER, Scope.USER),
    "conversation": Lifetime(Period.NEVER, Scope.CONVERSATION),
}

_KINDS = {"listing": HoleKind.LISTING, "arrival": HoleKind.ARRIVAL}


def make_hole(found: RuleSource, site: Site, frame: Frame, *, by_name: bool = False) -> Hole:
    rule, source = found
    hole = new_hole(rule, source.what, source.changes, site, frame, doubtful=by_name or source.mostly_stable)
    return replace(hole, kind=_KINDS.get(source.kind, HoleKind.PLAIN))


def retrieved_text(site: Site, frame: Frame, *, doubtful: bool = False) -> Hole:
    return new_hole("retrieval-in-prefix", "the retrieved text", "request", site, frame, doubtful=doubtful)


def new_hole(
    rule: str, what: str, changes: Cadence, site: Site, frame: Frame, *, doubtful: bool = False
) -> Hole:
    lifetime = LIFETIMES[changes]
    if lifetime.scope is Scope.SHARED:
        lifetime = Lifetime(lifetime.period, frame.kept)
    return Hole(rule, what, lifetime, site, "medium" if doubtful or frame.chain.doubtful else "high")
