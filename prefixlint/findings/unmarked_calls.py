"""Noting, on a request that was rebuilt without its calls, that none of those calls places a marker."""

from collections.abc import Sequence

from msgspec.structs import replace

from prefixlint.model.request import Anchor, Request, has_kind


def with_unmarked_calls_noted(requests: Sequence[Request]) -> list[Request]:
    calls = [one for one in requests if one.anchor is Anchor.CALL]
    marked = {site for one in calls if _may_have_markers(one) for site in one.sent}
    unmarked = {site for one in calls for site in one.sent} - marked
    return [
        replace(one, calls_lack_markers=True)
        if one.may_be_marked and one.sent and unmarked.issuperset(one.sent)
        else one
        for one in requests
    ]


def _may_have_markers(request: Request) -> bool:
    return request.may_be_marked or has_kind(request.pieces, "breakpoint")
