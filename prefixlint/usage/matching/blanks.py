"""A rebuilt request with a blank for each part that the source does not show.

A framework adds tools and history, and a text that was found by its name is only a section of what is sent.
What changes there is put down to the call, and never to source text that merely stands next to it.
"""

from msgspec.structs import replace

from prefixlint.model.request import JSON_PARTS, Anchor, Part, Piece, Request
from prefixlint.model.site import Site
from prefixlint.usage.bodies.blocks import Body

_BLANK = "a part that only the log shows"


def is_blank(piece: Piece) -> bool:
    return piece.text == _BLANK


def blank_request(call: Site) -> Request:
    """A request of unknown text, for a recorded call of which the source shows nothing."""
    return Request(
        call, Anchor.CALL, (Piece("unknown", "system", 0, 0, _BLANK, call),), sent=(call,), may_be_marked=True
    )


def completed(request: Request, body: Body, call: Site) -> Request:
    """The request with a blank for each part that it lacks. `body` is one that it sent."""
    pieces = _as_placed(request, body)

    def blank(part: Part, site: Site = call) -> Piece:
        return Piece("history" if part == "history" else "unknown", part, -1, -1, _BLANK, site)

    shared = [piece for piece in pieces if piece.part in JSON_PARTS]
    messages = [piece for piece in pieces if piece.part not in JSON_PARTS]
    head = next((at for at, piece in enumerate(messages) if piece.part != "system"), len(messages))
    system, turns = messages[:head], messages[head:]
    parts = {piece.part for piece in pieces}
    if not system and turns and turns[0].kind == "history":
        # Messages that are not seen can open with a system message.
        system = [blank("system", turns[0].site)]
    elif not system or request.anchor < Anchor.MESSAGES:
        system = [blank("system"), *system, *[blank("system")] * bool(system)]
    if not turns:
        turns = [blank("history"), blank("user")]
    elif "history" not in parts:
        turns.append(replace(blank("history"), grows_here=True))
    missing = [blank(part) for part in ("tools", "schema") if part not in parts]
    return replace(request, pieces=(*shared, *missing, *system, *turns))


def _as_placed(request: Request, body: Body) -> tuple[Piece, ...]:
    """The pieces, moved to the user's message if the body shows a guessed system text to be there."""
    lines = [line for piece in request.pieces if piece.kind == "text" for line in piece.text.splitlines()]
    if request.anchor > Anchor.NAME or not lines or any(piece.part != "system" for piece in request.pieces):
        return request.pieces
    longest = max(lines, key=len).strip()
    if next((block.part for block in body.blocks if longest in block.text), "system") != "user":
        return request.pieces
    return tuple(replace(piece, part="user") for piece in request.pieces)
