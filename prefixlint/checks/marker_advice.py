"""Where to put a marker, in words and as an edit, so that this API and this model accept it."""

from typing import Literal

from prefixlint.checks.marking import Marking, markers_of
from prefixlint.model.markers import MarkerEdit, how_to_mark, key_for


def advice_for(marking: Marking, *, opening: bool, conversation: bool, moves: bool = False) -> str:
    """A sentence on which markers to add, and how. With `moves`, they replace one that the request has."""
    request, rules = marking.request, marking.pricing.rules
    how = how_to_mark(request, rules)
    if request.api.marker_option:
        # A framework marks only whole messages.
        is_mixed = opening and marking.opening_ends_in_a_block and _changes_in_a_user_message(marking)
        steps = ["move the fixed text to a system message"] * is_mixed + [f"use {how}"] * bool(how)
        if steps:
            return ", and ".join(steps)
    places = []
    if opening and marking.opening_ends_in_a_block:
        if rules.boundary == "message" and not rules.needs_marker and _changes_in_a_user_message(marking):
            split = f", or split the message there and use {how}" if how else ""
            return f"move the fixed text to a system message{split}"
        places.append("the fixed text as a block of its own")
    elif opening:
        places.append("the last block that all requests share")
    if conversation:
        is_last = marking.stored == len(marking.pieces)
        places.append("the newest message" if is_last else "the last message that is stored")
    advice = f"{'move the marker: ' if moves else ''}mark {' and '.join(places)}"
    advice += f", with {how}" if how else ""
    if conversation and _on_the_request(marking):
        on_the_call = '`cache_control={"type": "ephemeral"}` to the call, which marks the newest message'
        advice = f"mark {places[0]}, with {how}; and add {on_the_call}" if opening else f"add {on_the_call}"
    if opening and not moves and (ttl := _later_ttl(marking)):
        advice += f'; give it `"ttl": "{ttl}"`, like the later marker'
    if not moves and not _has_room(marking, opening + conversation):
        advice += f"; drop another marker, since the API accepts {rules.max_markers}"
    return advice


def edit_for(
    marking: Marking, *, opening: bool, conversation: bool, moves: bool = False
) -> MarkerEdit | None:
    """The markers for `--fix` to add. None unless the model and its server are known to accept them."""
    request, pricing, rules = marking.request, marking.pricing, marking.pricing.rules
    key = key_for(request, rules)
    # OpenAI's client reaches another maker's model only through a server that the environment names.
    is_seen = request.platform is not None and (request.platform != "openai" or rules.platform == "openai")
    is_placed = rules.platform_known and (is_seen or request.api.converts_markers)
    # Every model behind Anthropic's own API takes its marker.
    is_named = rules.known and (not pricing.origin or request.platform == "anthropic")
    is_safe = is_placed and is_named and _has_room(marking, opening + conversation - moves)
    if key is None or key not in request.api.marker_keys or not is_safe:
        return None
    # A new marker does not mend a request that is rejected, and a fix adds a `cachePoint` only as an item.
    is_rejected = any(misuse.is_rejected for misuse in request.misuses)
    if is_rejected or (key == "cachePoint" and request.api.inlines_cache_points):
        return None
    is_in_a_message = conversation or marking.pieces[marking.opening - 1].part != "system"
    if rules.marks_only_system and is_in_a_message:
        return None
    if conversation and (marking.obstacles or marking.stored < len(marking.pieces)):
        return None
    last: Literal["request", "block"] = "request" if _on_the_request(marking) else "block"
    splits = opening and marking.opening_ends_in_a_block
    return MarkerEdit(key, opening, splits, last if conversation else None, _later_ttl(marking))


def _changes_in_a_user_message(marking: Marking) -> bool:
    return marking.first_change is not None and marking.first_change.part == "user"


def _on_the_request(marking: Marking) -> bool:
    """Whether a marker on the request itself is accepted, and would land on a message that is stored."""
    request, rules = marking.request, marking.pricing.rules
    # OpenAI's client has no such argument.
    has_argument = request.api.marker_keys == ("cache_control",) or (
        request.api.converts_markers and bool(request.api.marker_keys) and rules.platform == "anthropic"
    )
    is_sure = rules.known and (not marking.pricing.origin or rules.platform == "anthropic")
    return (
        has_argument
        and is_sure
        and rules.top_level_marker == "honoured"
        and marking.stored == len(marking.pieces)
    )


def _later_ttl(marking: Marking) -> str:
    """`1h` if a marker on the opening must have that TTL because a later marker does, or else empty."""
    later = (marking.pieces[at].text for at in marking.markers if at > marking.opening)
    return "1h" if marking.pricing.rules.longer_ttl_first and "1h" in later else ""


def _has_room(marking: Marking, more: int) -> bool:
    most = marking.pricing.rules.max_markers
    return most is None or len(markers_of(marking.taken)) + more <= most
