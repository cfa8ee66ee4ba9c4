"""What the turns of a replay say about one place: a window, an edit, markers that pile up, or nothing."""

from __future__ import annotations

from itertools import pairwise

from msgspec import Struct

from prefixlint.index.routes import MESSAGES
from prefixlint.interpreter.replay import conversation
from prefixlint.interpreter.replay.conversation import FEWEST_MESSAGES, Change, SentMessage
from prefixlint.interpreter.replay.sites import PointKind, places_in
from prefixlint.interpreter.replay.turns import FEWEST_TURNS, TURNS, Replay
from prefixlint.interpreter.replay.values import ContextSize, Guess, GuessedSize, Size
from prefixlint.model.site import Site
from prefixlint.source import ir

_MOST_MARKERS = 4
"""Anthropic and Bedrock take no more. The check of markers compares the count with the provider's rules."""

_ALIGNMENT = 4
"""Messages. A cut that drops no more only moves the start of another window to the start of a turn."""


class Fault(Struct, frozen=True):
    change: Change
    site: Site
    messages: int = 0
    """What a window holds, where a count that is seen decides that."""
    is_seldom: bool = False
    """An ordinary turn of an ordinary conversation does not get there."""
    is_inferred: bool = False
    """It rests on a budget that is not seen."""
    reads_roles: bool = False
    """The code treats the members as messages."""
    stays_a_list: bool = True
    """What is kept is handed on or stored as a list. The end of a text or a path is cut in the same way."""
    is_guessed: bool = False
    """It rests on a count or a position that is not seen."""


def fault_in(replay: Replay) -> Fault | None:
    if len(replay.turns) < FEWEST_TURNS:
        return None
    return (_window(replay) if replay.place.is_window else _markers(replay)) or _edit(replay)


def _change(turns: list[list[SentMessage]]) -> Change | None:
    return conversation.change_in(turns, TURNS)


def _dropped(replay: Replay, node: ir.Node) -> int:
    return max((turn.cuts[node][0] for turn in replay.turns if node in turn.cuts), default=0)


def _window(replay: Replay) -> Fault | None:
    place, kept = replay.place, replay.kept_by(replay.place.node)
    if _change(kept) is not Change.SLIDES or not (dropped := _dropped(replay, place.node)):
        return None
    size = max(map(len, kept))
    nodes = dict.fromkeys(node for turn in replay.turns for node in turn.cuts if node is not place.node)
    others = [node for node in nodes if _change(replay.kept_by(node)) is Change.SLIDES]
    if place.kind is PointKind.SELECTION:
        is_explained = any(len(replay.kept_by(node)[-1]) <= size + _ALIGNMENT for node in others)
    else:
        wider = (node for node in others if len(replay.kept_by(node)[-1]) >= size - _ALIGNMENT)
        is_explained = dropped <= _ALIGNMENT and any(_dropped(replay, node) > dropped for node in wider)
    stored, *outlets = replay.series()
    is_stored = _change(stored) is Change.SLIDES
    # The tail of a history may be cut off only to be put back behind the rest.
    wholes = [turns for turns in outlets if len(turns[-1]) > size + _ALIGNMENT]
    is_put_back = bool(wholes) and not any(_change(turns) is Change.SLIDES for turns in outlets)
    # A slice from the last question on holds the newest turn, and no history.
    is_newest = size < FEWEST_MESSAGES or (size <= _ALIGNMENT and not place.has_own_limit)
    if is_newest or is_explained or (is_put_back and not is_stored):
        return None
    # A cut by a share, or by a fixed count, lets the list grow. Its caller decides when it is due.
    sizes = [len(turn) for turn in kept[-TURNS:]]
    is_unbounded = replay.loop is None and all(less < more for less, more in pairwise(sizes))
    is_seldom = is_unbounded or ContextSize in replay.limits or _is_seldom(replay, is_stored=is_stored)
    return Fault(
        Change.SLIDES,
        place.site,
        messages=0 if any(issubclass(kind, Size | Guess) for kind in replay.limits) else size,
        is_seldom=is_seldom or _is_summarised(replay, kept[-1]),
        is_inferred=GuessedSize in replay.limits,
        reads_roles=replay.reads_roles,
        stays_a_list=is_stored or place.is_queue or replay.hands_on or replay.leaves_a_list,
        is_guessed=Guess in replay.limits,
    )


def _is_summarised(replay: Replay, kept: list[SentMessage]) -> bool:
    """Whether the dropped messages go to a call or a text of their own, as they do in compaction."""
    start = min((entry.number for entry in kept[len(kept) // 2 :] if entry.number is not None), default=0)
    held = {entry.number for entry in kept}
    handed = (entries for site, entries in replay.turns[-1].outlets.items() if site is not None)
    for entries in (*handed, *(conversation.entries(one, lambda _: None) for one in replay.digested)):
        numbers = {entry.number for entry in entries if entry.number is not None}
        if numbers - held and max(numbers) < start:
            return True
    return False


def _is_seldom(replay: Replay, *, is_stored: bool) -> bool:
    """Whether the place waits for a limit that few conversations reach, or for a count or a reply."""
    # Once a stored history is cut, whatever asked for the cut is satisfied for a while.
    return replay.outside.is_stretched or replay.awaits_event or (is_stored and replay.awaits_count)


def _markers(replay: Replay) -> Fault | None:
    for turns in replay.series() if _marks_turns(replay) else ():
        counts = [sum(entry.markers for entry in turn) for turn in turns]
        stamps = [entry.stamp for entry in turns[-1] if entry.markers and entry.stamp]
        if counts[-1] > max(counts[0], _MOST_MARKERS) and stamps and _is_an_edit(replay, stamps[-1].outer):
            return Fault(Change.PILES_UP, stamps[-1].outer, reads_roles=True)
    return None


def _marks_turns(replay: Replay) -> bool:
    """Whether the list is seen to be the conversation. System blocks and tools are marked in the same way."""
    index, name = replay.outside.m.world.index, str((replay.source or ("",))[-1])
    if replay.reads_roles or replay.reads_content:
        return True
    return any(sort in MESSAGES for sort in (*index.sorts(replay.place.site, name), *index.field_sorts(name)))


def _is_an_edit(replay: Replay, statement: Site) -> bool:
    """True if a statement is itself an edit, so that markers are reported in a helper and not at its call."""
    calls = replay.route.calls
    places = places_in(calls[0][2] if calls else replay.outside.definition)
    return any(place.kind is PointKind.EDIT and place.statement.site == statement for place in places)


def _edit(replay: Replay) -> Fault | None:
    for index, turns in enumerate(replay.series()):
        if _change(turns) is not Change.REWRITES:
            continue
        found = conversation.differences(turns)
        if not any(entry.texts for entry in turns[-1]):
            continue  # All of the conversation is in one text, so it was no list of messages.
        # An edit in one place differs from turn to turn only if the code runs on each turn.
        if found[-1].position - found[0].position < len(found) - 1 and not replay.adds_turns:
            continue
        stamp = found[-1].stamp
        is_own = stamp is not None and not found[-1].is_drop
        if replay.place.is_window and (is_own or not _dropped(replay, replay.place.node)):
            continue
        if replay.place.is_window and Guess in replay.limits:
            continue  # Positions that are not seen may be anywhere, and say nothing of a message's age.
        site = stamp.site if stamp is not None and is_own else replay.place.site
        is_seldom = _is_seldom(replay, is_stored=index == 0)
        return Fault(Change.REWRITES, site, is_seldom=is_seldom, reads_roles=replay.reads_roles)
    return None
