"""Joining a provider's adapter with the prompts that it serves.

An adapter's call is rebuilt without its callers' text, and each prompt is rebuilt where it is handed over.
Both name the call in `sent`, so each can tell the other what it lacks: the markers, or the length.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache

from msgspec.structs import replace

from prefixlint.findings.sizes import size_of
from prefixlint.model.request import (
    JSON_PARTS,
    Anchor,
    Opening,
    Request,
    has_kind,
    is_conversation,
    text_length,
)
from prefixlint.model.site import Site

_OWN_WORDS = 200
"""Characters. An adapter may add this much itself, such as a stand-in for an empty message."""


def is_adapter(request: Request) -> bool:
    """Whether it is a call that passes on messages or a system text without their words being seen."""
    rest = [piece for piece in request.pieces if piece.part not in JSON_PARTS]
    system = [piece for piece in rest if piece.part == "system" and piece.kind != "fork"]
    # What is written or loaded in another file is a caller's own prompt, even if it cannot be read.
    is_passed_on = all(piece.site.path == request.site.path and not piece.hole for piece in system)
    return (
        request.anchor is Anchor.CALL
        and is_passed_on
        and text_length(system or rest) < _OWN_WORDS
        and any(piece.kind in ("unknown", "fixed", "history") for piece in system or rest)
    )


def handed_prompts(requests: Sequence[Request]) -> dict[Site, list[int]]:
    """For each call, the indices of the prompts that reach it and were rebuilt somewhere else."""
    handed = defaultdict(list)
    for index, one in enumerate(requests):
        if one.anchor >= Anchor.PART and not one.is_fragment and not is_adapter(one):
            calls = {*one.sent, *one.also_sent}
            for call in calls - {*one.sent} if one.anchor is Anchor.CALL else calls:
                handed[call].append(index)
    return handed


def with_handed_prompts(
    requests: Sequence[Request], can_serve: Callable[[Request, str], bool]
) -> list[Request]:
    """The requests, where each adapter has the lengths of the prompts whose model it can serve."""
    handed = handed_prompts(requests)

    @cache
    def opening(index: int) -> Opening:
        size, pieces = size_of(requests[index]), requests[index].typical_path()
        # A placeholder for tools says nothing about turns.
        seen = [piece for piece in pieces if piece.part != "tools" or piece.kind == "text"]
        return Opening(size.tools, size.tokens - size.tools, is_conversation(seen))

    def joined(call: Request) -> Request:
        indices = {index for site in call.sent for index in handed.get(site, ())}
        served = {opening(index) for index in indices if is_served(call, requests[index])}
        # An adapter that passes on a history is judged by that, so a single question is not what it loses.
        chats = [one for one in served if one.opens_a_conversation and has_kind(call.pieces, "history")]
        worded = [one for one in chats if one.tokens] or [one for one in served if one.tokens]
        return replace(call, handed=tuple(sorted(worded, key=lambda one: (one.tokens, one))))

    def is_served(call: Request, prompt: Request) -> bool:
        return not prompt.model or prompt.model_is_default or can_serve(call, prompt.model)

    return [joined(one) if is_adapter(one) else one for one in requests]


def with_unmarked_calls_noted(requests: Sequence[Request]) -> list[Request]:
    """The requests, where each that was rebuilt without its calls says if none of them places a marker."""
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
