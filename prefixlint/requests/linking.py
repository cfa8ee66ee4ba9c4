"""Tying a rebuilt request to the calls that can send it: how well that is known, and how often they run."""

from __future__ import annotations

from collections.abc import Set

from msgspec.structs import replace

from prefixlint.index.queries import Index, Reach
from prefixlint.index.routes import SYSTEM, TOOLS
from prefixlint.interpreter.provenance import A_PARAGRAPH
from prefixlint.interpreter.world import World
from prefixlint.model.evidence import Evidence, Reuse
from prefixlint.model.lifetime import Scope
from prefixlint.model.request import JSON_PARTS, SHARED_PARTS, Anchor, Piece, Request, has_kind, text_length
from prefixlint.model.site import Site


def linked(world: World, request: Request, root: Site, hand_offs: Set[Site]) -> Request:
    """The request with `sent`, `link`, `reuse` and `is_served` filled in.

    `root` is the definition that it was rebuilt from, and `hand_offs` are the hand-offs in that.
    """
    index, site = world.index, request.site
    if request.anchor is Anchor.CALL or (request.sent and request.link is Evidence.NAME):
        request = replace(request, sent=request.sent or (site,), link=Evidence.TRACED)
    elif not request.sent:
        request = _by_its_route(index, request, is_a_hand_off=site in hand_offs)
    request = replace(request, reuse=_reuse(index, request, root), is_served=_is_served(index, request))
    return as_built_once(request) if _is_stray(index, request) else request


def _is_stray(index: Index, request: Request) -> bool:
    """Whether the project's calls are seen, and neither a route nor a loop ties the request to one."""
    return (
        request.link is Evidence.NAME and index.has_sends() and not index.is_in_a_sending_loop(request.site)
    )


def as_built_once(request: Request) -> Request:
    """The request with the values in its tools and system text kept for a conversation.

    That is the weakest claim, for a text whose use is not seen.
    """

    def kept(piece: Piece) -> Piece:
        hole = piece.hole
        if hole is None or hole.lifetime.scope or piece.kind != "hole" or piece.part not in SHARED_PARTS:
            return piece
        return replace(piece, hole=hole.kept_for(Scope.CONVERSATION))

    return replace(request, pieces=tuple(map(kept, request.pieces)))


def _by_its_route(index: Index, request: Request, *, is_a_hand_off: bool) -> Request:
    reach = index.reach(request.site)
    link = Evidence.INFERRED if _is_placed(request, reach, has_sends=index.has_sends()) else Evidence.NAME
    if reach is None:
        return replace(request, link=link)
    pieces = request.pieces
    if reach.takes_tools and _opens(request) and request.anchor is Anchor.MESSAGES and not is_a_hand_off:
        pieces = (Piece("fixed", "tools", 0, 0, "tools that may be added on the way", request.site), *pieces)
    return replace(request, pieces=pieces, sent=reach.sends, link=link, is_single_turn=reach.is_single_turn)


def _opens(request: Request) -> bool:
    return any(piece.part == "system" for piece in request.pieces[:1])


def _is_placed(request: Request, reach: Reach | None, *, has_sends: bool) -> bool:
    """Whether more than a name says that the pieces stand in the parts of a request that they are written as.

    The shape of a message says so, unless the project's calls are seen and no way leads to them.
    """
    if request.anchor >= Anchor.MESSAGES or (request.anchor is Anchor.PART and not has_sends):
        return True
    if reach is None or (has_sends and not reach.sends):
        return False
    if all(one.part in JSON_PARTS for one in request.pieces):
        # A description may also be sent in a system text that lists the tools.
        return not set(reach.sorts).isdisjoint(
            ("tools",) if request.anchor is Anchor.NAME else TOOLS + SYSTEM
        )
    return reach.is_system or not _opens(request) or "content" in reach.sorts


def _is_served(index: Index, request: Request) -> bool:
    if not any(piece.hole and piece.hole.lifetime.cadence == "process" for piece in request.pieces):
        return False
    sent = request.sent if request.anchor < Anchor.MESSAGES else ()
    return any(map(index.is_served, (request.caller or request.site, *sent)))


def _reuse(index: Index, request: Request, root: Site) -> Reuse:
    is_a_part = request.anchor < Anchor.MESSAGES
    # Only what a function gives back or stores needs a caller. It may send the rest by an unknown client.
    if is_a_part and request.site == root and index.is_unused(root):
        return Reuse.NEVER
    reuse = index.reuse(request.caller or request.site)
    if reuse is Reuse.NEVER:
        return reuse
    is_a_schema = all(one.part in JSON_PARTS for one in request.pieces)  # It is written only for a model.
    has_instructions = text_length(request.pieces) >= A_PARAGRAPH  # A notice or a greeting is shorter.
    if not (is_a_schema or has_instructions) and _is_stray(index, request):
        return Reuse.UNSEEN
    if has_kind(request.pieces, "history") or index.is_in_a_sending_loop(request.site):
        return Reuse.REPEATED
    # A text that is built once is sent as often as the calls that it is kept for.
    return min([reuse, *map(index.reuse, request.sent if is_a_part else ())])
