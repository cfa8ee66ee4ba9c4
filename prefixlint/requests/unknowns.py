"""Writing a value that is not seen: as fixed text, as a hole that its name suggests, or as unknown."""

from __future__ import annotations

from msgspec.structs import replace

from prefixlint.interpreter.values import Placed, ReasonCode, Unknown, Value
from prefixlint.model.request import INPUT_RULE, JSON_PARTS, SHARED_PARTS, STATE_RULE, Hole, HoleKind, Piece
from prefixlint.requests.name_hints import hole_by_name, input_hole, steers, the_input
from prefixlint.requests.piece_list import PieceList
from prefixlint.requests.variability import Variability
from prefixlint.semantics import dumps


def write_unknown(w: PieceList, value: Unknown) -> None:
    """Write the holes that go into an unread value, then the value as fixed, as the input or as unknown."""
    variability = w.variability.of(value)
    if (order := value.shape.cause) and (order.rule != dumps.RULE or _is_from_outside(w, variability)):
        w.add_hole(order)
    is_asked = variability.holes or variability.asked not in (None, value)
    is_looked_up = is_asked and all(hole.rule == "retrieval-in-prefix" for hole in variability.holes)
    if is_looked_up and _add_guess(w, value, variability, unless=(INPUT_RULE, "retrieval-in-prefix")):
        return  # It is made from the question, and its name says which kind of value it is.
    for hole in variability.holes:
        # In a user message, what an earlier step has produced is the input of this one.
        is_input = hole.rule == STATE_RULE and w.part == "user"
        if is_input and hole.kind is HoleKind.REPLY:
            w.add_hole(replace(hole, rule=INPUT_RULE, what="the input", kind=HoleKind.PLAIN))
        elif w.part == "tools" and hole.rule == "retrieval-in-prefix" and not w.label():
            w.add_hole(replace(hole, what="the choice of tools"), hole.made)
        else:
            w.add_hole(replace(hole, slot=_slot_of(w, value, hole)))
    is_cut_short = value.reason is ReasonCode.OUT_OF_BUDGET
    if variability.is_fixed or (not variability.holes and _is_shared_by_the_loop(w, value, variability)):
        w.add("fixed", f"{w.label()}: {value.reason}".lstrip(": "), is_cut_short=is_cut_short)
    elif variability.holes or not (_add_question(w, value, variability) or _add_guess(w, value, variability)):
        name = w.label() or value.name
        w.add("unknown", f"{name}: {value.reason}".lstrip(": "), is_cut_short=is_cut_short)
        if value.reason in (ReasonCode.ARGUMENT, ReasonCode.HANDLER_ARGUMENT):
            w.arguments.add(name)
    if w.part == "system" and is_cut_short and w.pieces[-1].kind in ("unknown", "fixed"):
        w.pieces[-1] = replace(w.pieces[-1], likely_length=w.carried().length)


def _is_from_outside(w: PieceList, variability: Variability) -> bool:
    """Whether a dumped dict opens the request, and is neither fixed, the question nor a schema."""
    is_open = w.part in SHARED_PARTS and not variability.is_fixed and variability.asked is None
    return is_open and not any("schema" in placed.label.lower() for placed in w.trail)


def _slot_of(w: PieceList, template: Unknown, hole: Hole) -> str:
    """The name of the slot through which a hole enters a template that is not seen."""
    slots = (one for one in template.inputs if isinstance(one, Placed) and template.origin == "computed")
    named = (one.label for one in slots if any(own.made == hole.made for own in w.variability.of(one).holes))
    return next(named, hole.slot)


def pieces_for_members(w: PieceList, source: Value | None) -> list[Piece]:
    """The holes of a list whose members are known only by their class, and not by where they are from."""
    if not isinstance(source, Unknown):
        return []
    start = len(w.pieces)
    for hole in w.variability.quickly(source).holes:
        if hole.rule in ("retrieval-in-prefix", STATE_RULE):
            w.add_hole(hole)
    added, w.pieces[start:] = w.pieces[start:], []
    return added


def _add_question(w: PieceList, value: Unknown, variability: Variability) -> bool:
    """Add a hole if the value is made from the question or the sending loop's item. True if it is added."""
    if variability.asked is None or w.part in JSON_PARTS:
        return False
    if variability.asked.origin == "loop":
        w.item_site = variability.asked.site
    hole = the_input(
        variability.asked.site, "high" if variability.asked is value else "medium", guessed=False
    )
    if value.base is not None and steers(value.name.rpartition(".")[2]):
        hole = replace(hole, confidence="low", guessed=True)  # Such a field is often the same in each item.
    w.add("hole", w.label() or hole.what, None, hole)
    return True


def _is_shared_by_the_loop(w: PieceList, value: Unknown, variability: Variability) -> bool:
    """Whether it was made ahead of the loop whose item stands earlier in the request."""
    item = w.item_site
    return (
        item is not None and variability.asked is None and value.site.path == item.path and value.site < item
    )


def _add_guess(w: PieceList, value: Unknown, variability: Variability, unless: tuple[str, ...] = ()) -> bool:
    """Add the hole that a value's name or origin suggests, unless its rule is in `unless`. True if added."""
    if w.part in JSON_PARTS:
        return False
    # A list of records is one value, which is placed where the whole list is.
    trail = [placed for placed in w.trail[-w.outside_list :] if placed.site.path]
    slot = next((index for index, placed in enumerate(trail) if placed.among_words), 0)
    site = trail[slot].site if trail else w.site
    labels = [placed.label for placed in trail]
    own, outer = labels[: slot + 1], labels[slot + 1 :]
    hole = hole_by_name(w.m, value, own, outer, site)
    if hole is not None and hole.rule == INPUT_RULE and any(map(steers, own)):
        return False
    # Inside a list, an id or a time belongs to a record and not to the request.
    if hole is None or (w.repeated and hole.rule not in ("retrieval-in-prefix", INPUT_RULE)):
        is_list = w.repeated and any(own) and w.frame.module is not None
        hole = input_hole(
            value, own, site, is_input=variability.is_input, is_list=is_list, is_user=w.part == "user"
        )
    if hole is None or hole.rule in unless:
        return False
    # In a system prompt, a name that only ends in `text` does not mark the input.
    is_any_text = any(name.lower().endswith("text") for name in (*own, value.name))
    if hole.rule == INPUT_RULE and w.part == "system" and is_any_text:
        return False
    # The argument that fills a template's slot is as near to the value's origin as is seen.
    made = trail[slot - 1].site if slot else site
    w.add("hole", next(filter(None, own), hole.what), site, replace(hole, made=made))
    return True


def with_repeated_inputs(w: PieceList, pieces: tuple[Piece, ...]) -> tuple[Piece, ...]:
    """The pieces, with unread slots of the system text turned into holes where they must be the input.

    That is so if the user message holds the same variable, or is all literal and the slot is an argument.
    """
    if any(piece.is_earlier_turns for piece in pieces):
        return pieces
    asked = {_label(one) for one in pieces if one.part == "user" and one.kind in ("unknown", "hole")}
    question = [one for one in pieces if one.part not in SHARED_PARTS and one.kind != "breakpoint"]
    if question and all(one.kind == "text" for one in question):
        asked = w.arguments
    inputs = {label for label in asked if label and not steers(label)}

    def judged(piece: Piece) -> Piece:
        if (piece.part, piece.kind) != ("system", "unknown") or piece.repeated or _label(piece) not in inputs:
            return piece
        hole = the_input(piece.site, "medium")
        return replace(piece, kind="hole", text=_label(piece), hole=hole, is_cut_short=False)

    return tuple(map(judged, pieces))


def _label(piece: Piece) -> str:
    """The variable or field that a piece is read from. Empty if it has none."""
    name = piece.name
    return name if (name != piece.text or piece.hole) and name.replace(".", "_").isidentifier() else ""
