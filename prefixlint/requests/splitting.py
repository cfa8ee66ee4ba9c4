"""Making one request for each caller that supplies its own text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import starmap, takewhile

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.interpreter import limits
from prefixlint.interpreter.values import Fork
from prefixlint.model.forks import agrees
from prefixlint.model.lifetime import Scope
from prefixlint.model.request import Anchor, Piece, Request, has_content, has_kind, is_input, text_length
from prefixlint.model.site import Site
from prefixlint.requests import arms
from prefixlint.requests.defaults import default_arms
from prefixlint.requests.piece_writer import PieceWriter

SHORTEST_PROMPT = 200
"""Characters. Less text, with no call in sight, is more often a label, a question or a part of a prompt."""


class _Variant(Struct, frozen=True):
    pieces: tuple[Piece, ...]
    models: tuple[Piece, ...]
    """The text of the model's name."""
    cache_key: tuple[Piece, ...]
    caller: Site | None = None


def split(w: PieceWriter, request: Request, models: tuple[Piece, ...] = ()) -> list[Request]:
    """A request for each caller that supplies its own text or model. `models` spell the model's name."""
    callers = {number: fork for fork, number in w.forks.items() if fork.kind == "caller"}
    done: list[_Variant] = []
    pending = [_Variant(request.pieces, models, request.cache_key)]
    while pending:
        variant = pending.pop(0)
        number = next(_supplying(variant, callers), None) if callers else None
        if number is None or len(done) + len(pending) + w.arm_counts[number] > limits.REQUESTS_PER_ANCHOR:
            done.append(variant)
        else:
            parts = (variant.pieces, variant.models, variant.cache_key)
            each = (map(tuple, arms.by_arm(part, {number}, w.arm_counts[number])) for part in parts)
            pending += map(_Variant, *each, callers[number].callers)
    request = replace(request, forks=tuple(w.arm_counts))
    request = replace(request, defaults=default_arms(w.m, w.forks, request))
    return [
        replace(
            request,
            pieces=_with_runs_as_turns(_with_steps(one.pieces), request.anchor),
            cache_key=one.cache_key,
            caller=one.caller,
            model=_model(w, one),
            model_is_default=any(piece.path for piece in one.models),
        )
        for one in done
    ]


def as_prompts(requests: Iterable[Request], *, are_parts: bool = False) -> list[Request]:
    """The requests that hold anything, with those marked that are too little to count as prompts."""

    def is_slight(request: Request) -> bool:
        has_system = any(piece.part == "system" and piece.kind == "text" for piece in request.pieces)
        is_short = text_length(request.pieces) < SHORTEST_PROMPT
        return is_short and (request.anchor is Anchor.NAME or not has_system)

    return [
        replace(one, is_fragment=are_parts or is_slight(one)) for one in requests if has_content(one.pieces)
    ]


def _with_steps(pieces: tuple[Piece, ...]) -> tuple[Piece, ...]:
    """The pieces, with `grows_here` set on a history right behind the question: it is a tool loop's steps."""
    if not any(map(is_input, pieces)):
        return pieces

    def follows_the_question(index: int, history: Piece) -> bool:
        meets = cache(partial(agrees, dict(history.path)))
        before = (one for one in reversed(pieces[:index]) if one.kind not in ("history", "fork"))
        opening = takewhile(lambda one: one.part == "user", (one for one in before if meets(one.path)))
        later = (one for one in pieces[index:] if one.part == "user" and one.kind in ("hole", "unknown"))
        return any(map(is_input, opening)) and not any(meets(one.path) for one in later)

    return tuple(
        replace(piece, grows_here=True)
        if piece.is_earlier_turns and follows_the_question(index, piece)
        else piece
        for index, piece in enumerate(pieces)
    )


def _with_runs_as_turns(pieces: tuple[Piece, ...], anchor: Anchor) -> tuple[Piece, ...]:
    """The pieces, where a value that lasts for one run and stands ahead of a history is per turn.

    A loop that is handed earlier turns runs once for each turn, and so does the code before it. A run that
    is seen to take no steps is one request.
    """
    is_one_request = anchor is Anchor.CALL and not has_kind(pieces, "history")
    turns = [(index, piece) for index, piece in enumerate(pieces) if piece.is_earlier_turns]

    def as_seen(index: int, piece: Piece) -> Piece:
        hole = piece.hole
        if hole is None or hole.lifetime.scope is not Scope.RUN:
            return piece
        if not is_one_request and not any(index < at and piece.meets(history) for at, history in turns):
            return piece
        sure = hole.confidence if is_one_request else "medium"
        return replace(piece, hole=replace(hole.kept_for(Scope.SHARED), confidence=sure))

    return tuple(starmap(as_seen, enumerate(pieces)))


def _supplying(variant: _Variant, callers: dict[int, Fork]) -> Iterator[int]:
    """The numbers of the forks over callers that supply more than the newest message."""
    last = variant.pieces[-1].message if variant.pieces else 0

    def weight(piece: Piece) -> int:
        # The first split is between the direct callers, for whom any system text or model is their own.
        is_newest = piece.part == "user" and piece.message == last
        return len(piece.text) if is_newest or variant.caller else limits.OWN_PROMPT_LENGTH

    texts = (one for one in (*variant.pieces, *variant.models) if one.kind == "text" and not one.repeated)
    lengths = arms.lengths_by_fork((piece.path, weight(piece)) for piece in texts if piece.path)
    return (one for one, length in lengths.items() if one in callers and length >= limits.OWN_PROMPT_LENGTH)


def _model(w: PieceWriter, variant: _Variant) -> str | None:
    """The first name that is spelt out in full, preferring one that the catalog knows."""
    pieces = [piece for piece in variant.models if piece.kind != "fork"][: limits.CHOICE_ARMS * 2]
    names: list[str] = []
    for piece in pieces:
        taken = dict(piece.path)
        together = [
            one for one in pieces if all(taken.setdefault(fork, arm) == arm for fork, arm in one.path)
        ]
        if all(one.kind == "text" for one in together):
            names.append("".join(one.text for one in together))
    return next((name for name in names if w.m.world.providers.is_model(name)), names[0] if names else None)
